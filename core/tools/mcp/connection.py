"""One server, called from plain threads. The SDK is asynchronous, so it lives on a portal's loop."""

import tempfile
from concurrent.futures import Future, wait
from contextlib import AsyncExitStack
from threading import Event, Lock
from typing import IO, Any

import anyio
import httpx2
from anyio.from_thread import BlockingPortal
from mcp import Client, ConnectionClosedError, MCPError, SessionNotFoundError, StdioServerParameters
from mcp.client.sse import sse_client
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.types import CallToolResult, Tool

from ...errors import cause_of
from ...loopback import is_loopback
from ...phrases import phrase
from ...text import gist
from ..base import ToolError
from .config import Server

MAX_TOOLS = 500
_POLL_SECONDS = 0.05


class Connection:
    def __init__(self, name: str, server: Server, portal: BlockingPortal) -> None:
        self.name, self.server, self._portal = name, server, portal
        self._lock = Lock()
        self._open()

    def tools(self) -> list[Tool]:
        """Return the tools that the user's settings allow. Raises ToolError."""
        return [tool for tool in self._ready()[1] if self.server.offers(tool.name)]

    def call(self, tool: str, arguments: dict[str, Any], cancel: Event, renew: bool = True) -> CallToolResult:
        """Raises ToolError. A server that has gone is started again for the next call."""
        with self._lock:
            if self._held.done():
                self._open()
            held, (client, _) = self._held, self._ready()
        job: Future[CallToolResult] = self._portal.start_task_soon(client.call_tool, tool, arguments)
        while wait([job], _POLL_SECONDS).not_done and not held.done():
            if cancel.is_set():
                job.cancel()
                raise ToolError(phrase("tools.cancelled"))
        error = job.exception() if job.done() else None
        if job.done() and not error:
            return job.result()
        if isinstance(error, SessionNotFoundError) and renew:  # so the call was not carried out
            held.cancel()
            return self.call(tool, arguments, cancel, renew=False)
        if isinstance(error, MCPError) and not isinstance(error, ConnectionClosedError):
            raise ToolError(phrase("mcp.refused", server=self.name, cause=cause_of(error)))
        job.cancel()
        held.cancel()
        raise ToolError(phrase("mcp.gone", server=self.name))

    def _open(self) -> None:
        self._started: Future[tuple[Client, list[Tool]]] = Future()
        self._held = self._portal.start_task_soon(self._hold, self._started)

    def _ready(self) -> tuple[Client, list[Tool]]:
        if wait([self._started], self.server.seconds).not_done:
            self._held.cancel()
            raise ToolError(phrase("mcp.slow", server=self.name))
        return self._started.result()

    async def _hold(self, started: Future[tuple[Client, list[Tool]]]) -> None:
        with tempfile.TemporaryFile("w+", errors="replace") as complaints:
            try:
                async with AsyncExitStack() as stack:
                    client = await stack.enter_async_context(Client(await self._transport(stack, complaints)))
                    started.set_result((client, await _all_tools(client)))
                    await anyio.sleep_forever()
            except Exception as error:  # a transport may raise anything, and mostly a group of errors
                if not started.done():
                    complaints.seek(0)
                    cause = gist(complaints.read().strip().rpartition("\n")[2] or _innermost(error), 200)
                    started.set_exception(ToolError(phrase("mcp.no_start", server=self.name, cause=cause)))

    async def _transport(self, stack: AsyncExitStack, complaints: IO[str]) -> Any:
        server, expanded = self.server, self.server.expand
        if server.problem:
            raise ValueError(server.problem)
        if server.command:
            parameters = StdioServerParameters(
                command=expanded(server.command),
                args=list(map(expanded, server.args)),
                env={name: expanded(value) for name, value in server.env.items()},
                cwd=expanded(server.cwd) or None,
            )
            return stdio_client(parameters, complaints)  # type: ignore[arg-type]
        url, headers = expanded(server.url), {name: expanded(value) for name, value in server.headers.items()}
        if server.type == "sse" or (not server.type and httpx2.URL(url).path.endswith("/sse")):
            return sse_client(url, headers)
        timeout, is_here = httpx2.Timeout(server.seconds, read=None), is_loopback(httpx2.URL(url).host)
        http = httpx2.AsyncClient(headers=headers, timeout=timeout, trust_env=not is_here)
        return streamable_http_client(url, http_client=await stack.enter_async_context(http))


async def _all_tools(client: Client) -> list[Tool]:
    page = await client.list_tools()
    tools = list(page.tools)
    while page.next_cursor and page.tools and len(tools) < MAX_TOOLS:
        page = await client.list_tools(cursor=page.next_cursor)
        tools += page.tools
    return tools


def _innermost(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, httpx2.HTTPStatusError):  # its own words hold the address, which may hold a key
        return f"HTTP {error.response.status_code}"
    return cause_of(error)
