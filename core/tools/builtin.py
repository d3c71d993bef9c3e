"""The tools that come with Greenroom."""

from ..sandbox.sandbox import Sandbox
from .base import Tool
from .calculator import calculate
from .execute import execute_tool
from .files import list_files, read_file, search_files, write_file

ONLINE = "search", "browse"
LOCAL_TOOLS = "execute_code", "read_file", "write_file", "list_files", "calculate", "search_files"


def builtin_tools(sandbox: Sandbox, search: str, *, allow_private: bool) -> list[Tool]:
    """Return the built-in tools. `search` is "off", "anysearch" or a SearXNG address."""
    local = [execute_tool(sandbox), read_file, write_file, list_files, calculate, search_files]
    if search == "off":
        return local
    from .browse import browse_tool  # only a server that searches pays for these imports
    from .search import search_service, search_tool

    return [*local, search_tool(search_service(search)), browse_tool(allow_private)]
