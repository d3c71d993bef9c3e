"""Reads a list of MCP servers, in the forms in which desktop assistants and editors keep it."""

import json
import os
import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct, field

from ...errors import InputError
from ...json_files import read_json
from ...shape_errors import in_plain_words

_VARIABLE = re.compile(r"\$\{(?:env:)?([^}:]+(?::[^-}][^}]*)?)(?::-([^}]*))?\}|\$([A-Za-z_]\w*)")
_MAX_SECONDS = 3600  # Roo Code's limit. Gemini CLI and Copilot write milliseconds under the same key

Scalar = str | int | float | bool


class Server(Struct, frozen=True, rename="camel"):
    command: str = ""
    args: tuple[Scalar, ...] = ()
    env: dict[str, Scalar] = {}
    cwd: str = ""
    url: str = ""
    type: str = ""
    headers: dict[str, Scalar] = {}
    timeout: Annotated[float, Meta(gt=0, le=10**9)] = 60
    trust: bool = False  # none of its tools asks first
    auto_approve: tuple[str, ...] = ()
    always_allow: tuple[str, ...] = ()
    include_tools: tuple[str, ...] = ("*",)
    tools: tuple[str, ...] = ("*",)  # Copilot's name for the same
    exclude_tools: tuple[str, ...] = ()
    disabled_tools: tuple[str, ...] = ()
    workspace: str = ""  # the value of ${workspaceFolder}
    problem: str = ""  # why its entry could not be read

    def __post_init__(self) -> None:
        if not self.problem and bool(self.command) == bool(self.url):
            raise ValueError("it needs either a `command` or a `url`")

    @property
    def seconds(self) -> float:
        """The time allowed for its start, and for each call."""
        return self.timeout / 1000 if self.timeout > _MAX_SECONDS else self.timeout

    def offers(self, tool: str) -> bool:
        is_included = _matches(tool, self.include_tools) and _matches(tool, self.tools)
        return is_included and not _matches(tool, (*self.exclude_tools, *self.disabled_tools))

    def asks_first(self, tool: str) -> bool:
        return not (self.trust or tool in (*self.auto_approve, *self.always_allow))

    def expand(self, setting: Scalar) -> str:
        """Fill in ${NAME}, ${NAME:-default} and $NAME. Raises LookupError for a ${NAME} that is not set."""
        known = {"workspaceFolder": self.workspace, "userHome": str(Path.home()), **os.environ}

        def value(variable: re.Match[str]) -> str:
            braced, default, bare = variable.groups()
            # A bare $ may be part of a password.
            if (found := known.get(bare, variable[0]) if bare else known.get(braced, default)) is None:
                raise LookupError(f"the variable {braced} is not set")
            return found

        return _VARIABLE.sub(value, setting if isinstance(setting, str) else json.dumps(setting))


class _Section(Struct):
    """The `mcp` key of VS Code's and Gemini CLI's settings."""

    servers: dict[str, Any] | None = None
    allowed: tuple[str, ...] = ("*",)
    excluded: tuple[str, ...] = ()


class _ToolSettings(Struct):
    exclude: tuple[str, ...] = ()


class _File(Struct, rename="camel"):
    mcp_servers: dict[str, Any] | None = None
    servers: dict[str, Any] | None = None
    dotted: dict[str, Any] | None = field(default=None, name="mcp.servers")
    mcp: _Section = field(default_factory=_Section)
    exclude_tools: tuple[str, ...] = ()  # Gemini CLI's, for all servers; newer versions have `tools.exclude`
    tools: _ToolSettings = field(default_factory=_ToolSettings)


def read_servers(name: str, data: bytes) -> dict[str, Server]:
    """Return the servers that are switched on. A bad entry refuses the file only if no other is usable."""
    document = read_json(name, data)
    try:
        file = msgspec.convert(document if isinstance(document, dict) else {}, _File)
    except msgspec.ValidationError as error:
        raise InputError(f"{name} cannot be read: {in_plain_words(error)}.") from error
    lists = [x for x in (file.mcp_servers, file.servers, file.dotted, file.mcp.servers) if x is not None]
    if not lists:
        raise InputError(
            f'{name} lists no servers. Write {{"mcpServers": {{"NAME": {{"command": "..."}}}}}}.'
        )
    servers = {
        label: _server(label, entry, file, Path(name).expanduser().absolute())
        for label, entry in lists[0].items()
        if _matches(label, file.mcp.allowed) and not _matches(label, file.mcp.excluded) and not _is_off(entry)
    }
    if servers and all(server.problem for server in servers.values()):
        label = next(iter(servers))
        raise InputError(f"{name}, server {label}: {servers[label].problem}")
    return servers


def _is_off(entry: object) -> bool:
    return isinstance(entry, dict) and bool(entry.get("disabled") or entry.get("enabled") is False)


def _server(label: str, entry: object, file: _File, path: Path) -> Server:
    try:
        given = {k: v for k, v in msgspec.convert(entry, dict[str, Any]).items() if v is not None}
        given["url"] = given.get("httpUrl") or given.get("serverUrl") or given.get("url", "")
        server = msgspec.convert(given, Server, strict=False)
    except msgspec.ValidationError as error:
        return Server(problem=in_plain_words(error))
    own_prefix = re.compile(rf"^(mcp_+)?{re.escape(label)}_+")
    for_all = (*file.exclude_tools, *file.tools.exclude)
    excluded = (*server.exclude_tools, *for_all, *(own_prefix.sub("", tool) for tool in for_all))
    # A project keeps the file in a folder such as .vscode, and a user keeps it under the home folder.
    is_in_project = path.parent.name.startswith(".") and path.parent.parent != Path.home()
    workspace = path.parent.parent if is_in_project else Path.cwd()
    return msgspec.structs.replace(server, exclude_tools=excluded, workspace=str(workspace))


def _matches(name: str, patterns: Iterable[str]) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns)
