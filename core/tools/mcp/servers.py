"""The tools of all the servers, as Greenroom's own."""

import json
import logging
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from anyio.from_thread import start_blocking_portal
from mcp import types

from ...models.base import Signature
from ...phrases import phrase
from ..base import Context, Output, Tool, ToolError, ToolSpec
from .config import Server
from .connection import Connection

DESCRIPTION = 1000  # characters


@contextmanager
def connected(
    servers: Mapping[str, Server], taken: Collection[str], comes_with: tuple[str, ...]
) -> Iterator[tuple[list[Tool], list[str]]]:
    """Yield the tools, and a notice for each server that is left out. A shared name gets its server's."""
    logging.getLogger("mcp").addHandler(logging.NullHandler())  # its failures reach the user as ours
    with ExitStack() as stack:
        portal = stack.enter_context(start_blocking_portal())
        stack.callback(portal.call, portal.stop, True)  # which ends the servers' processes
        found, notices = [], []
        for connection in [Connection(name, server, portal) for name, server in servers.items()]:
            try:
                found += [(connection, tool) for tool in connection.tools()]
            except ToolError as error:
                notices.append(phrase("mcp.left_out", why=error))
        uses = Counter([*taken, *(_name(tool.name) for _, tool in found)])
        tools = {}
        for connection, tool in found:
            name = _name(tool.name if uses[_name(tool.name)] == 1 else f"{connection.name}_{tool.name}")
            tools[name] = _as_tool(name, connection, tool, comes_with)
        yield list(tools.values()), notices


def _name(text: str) -> str:
    """Make a name that chat servers accept."""
    return re.sub(r"[^A-Za-z0-9_-]", "_", text)[-64:]


def _as_tool(name: str, connection: Connection, tool: types.Tool, comes_with: tuple[str, ...]) -> Tool:
    def run(arguments: dict[str, Any], context: Context) -> Output:
        result = connection.call(tool.name, arguments, context.cancel)
        texts = list(map(_text, result.content))
        if result.structured_content is not None and not _repeats(result.structured_content, texts):
            texts.append(json.dumps(result.structured_content, ensure_ascii=False))
        return Output("\n".join(texts), failed=bool(result.is_error))

    signature = Signature(name, (tool.description or "")[:DESCRIPTION], tool.input_schema)
    server = connection.server
    spec = ToolSpec(signature, server.asks_first(tool.name), sends_to=connection.name, comes_with=comes_with)
    return Tool(spec, run, server.seconds)


def _repeats(structured: object, texts: list[str]) -> bool:
    """Whether the structured result only says again what the text parts say, as the SDKs make it do."""
    forms: list[object] = [texts, *texts]
    with suppress(ValueError):
        values = list(map(json.loads, texts))
        forms += [values, *values]
    return any(structured in (form, {"result": form}) for form in forms)


def _text(part: types.ContentBlock) -> str:
    match part:
        case types.TextContent(text=text):
            return text
        case types.EmbeddedResource(resource=types.TextResourceContents(text=text)):
            return text
        case types.ResourceLink(uri=uri):
            return str(uri)
    return f"[{part.type}, left out]"
