"""The tools that the settings lead to, with those of MCP servers."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from .core.coding.hands import permissions
from .core.errors import InputError
from .core.tools.base import Tool
from .core.tools.builtin import LOCAL_TOOLS, ONLINE
from .core.tools.mcp.config import read_servers
from .core.tools.mcp.sdk import sdk_problem
from .core.tools.toolbox import Toolbox
from .files import read_bytes
from .settings import Settings


@contextmanager
def open_toolbox(settings: Settings, tools: Sequence[Tool]) -> Iterator[Toolbox]:
    taken, notices = Toolbox(tools, ONLINE).names, list[str]()
    with ExitStack() as stack:
        if settings.mcp_config and (problem := sdk_problem()):
            notices = [problem]
        elif settings.mcp_config:
            servers = read_servers(settings.mcp_config, read_bytes(Path(settings.mcp_config).expanduser()))
            from .core.tools.mcp.servers import connected  # the SDK takes a second to import

            served, notices = stack.enter_context(connected(servers, taken, LOCAL_TOOLS))
            tools = [*tools, *served]
        known = dict.fromkeys([*(tool.spec.name for tool in tools), *ONLINE, *permissions.ALL])
        if (unknown := set(settings.approved) - set(known)) and not notices:
            raise InputError(f"--approve names {min(unknown)}, which is no tool. Use: {', '.join(known)}.")
        yield Toolbox(tools, ONLINE, notices)
