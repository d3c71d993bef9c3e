"""The tools that come with Greenroom."""

from ..checks.run import Checker
from .base import Tool
from .browse import browse_tool
from .calculator import calculate
from .execute import execute_tool
from .passages import search_files
from .search import search_service, search_tool
from .workspace import list_files, read_file, write_file

NAMES = (
    "execute_code",
    "read_file",
    "write_file",
    "list_files",
    "calculate",
    "search_files",
    "search",
    "browse",
)


def builtin_tools(checker: Checker, search: str, *, allow_private: bool) -> list[Tool]:
    """`search` is "off", "anysearch" or a SearXNG address. When it is off, no tool uses the network."""
    local = [execute_tool(checker), read_file, write_file, list_files, calculate, search_files]
    if search == "off":
        return local
    return [*local, search_tool(search_service(search)), browse_tool(allow_private)]
