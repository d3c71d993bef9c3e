"""Slows down whoever guesses at passwords."""

import time
from collections import Counter
from pathlib import Path

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ...core.phrases import phrase
from ..languages.language import reworded, speaking
from .visitor import own_address

MINUTE = 60
SCRIPT = Path(__file__).parents[1] / "static/login.js"


class LoginLimit:
    """Visitors whose own address is not known share one allowance. Only the event loop comes here."""

    def __init__(self, app: ASGIApp, *, allowed: int) -> None:
        self._app, self._allowed = app, allowed
        self._failed: Counter[str] = Counter()
        self._until = 0.0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        path = scope.get("path", "").removeprefix(scope.get("root_path", ""))
        if scope.get("method") == "GET" and path in ("", "/"):
            return await self._app(scope, receive, _with_login_script(send))
        if scope.get("method") != "POST" or not scope["path"].rstrip("/").endswith("/login"):
            return await self._app(scope, receive, send)
        if time.monotonic() >= self._until:
            self._failed, self._until = Counter(), time.monotonic() + MINUTE
        failed, address = self._failed, own_address(HTTPConnection(scope))
        if failed[address] >= self._allowed:
            with speaking(HTTPConnection(scope).headers.get("accept-language", "")):
                told = reworded(phrase("limit.failed_logins", count=self._allowed))
            return await PlainTextResponse(told, 429, {"Retry-After": str(MINUTE)})(scope, receive, send)

        async def forgiving(message: Message) -> None:
            if message.get("status") == 200:
                failed[address] -= 1
            await send(message)

        failed[address] += 1  # before the answer, or many guesses at once would all get in
        return await self._app(scope, receive, forgiving)


def _with_login_script(send: Send) -> Send:
    """Gradio's login form takes no script of ours, and shows nothing for a status that it does not know."""

    async def adding(message: Message) -> None:
        if message["type"] == "http.response.start":
            del MutableHeaders(scope=message)["content-length"]
        elif b'"auth_required":true' in (body := message.get("body", b"")):
            message["body"] = body.replace(b"</head>", b"<script>%b</script></head>" % SCRIPT.read_bytes(), 1)
        await send(message)

    return adding
