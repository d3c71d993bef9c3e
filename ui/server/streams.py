"""Gradio gives a stream of API replies to whoever names its session. This ties the name to the caller."""

import hashlib
from urllib.parse import urlencode

import msgspec
from msgspec import Struct
from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

TOKEN_HEADER = "X-Greenroom-Token"


class Joining(Struct):
    data: list[object]  # Page.preprocess_data checks it
    fn_index: int
    session_hash: str


class OwnStreams:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app, path = self._app, scope.get("path", "")
        if path.endswith("/gradio_api/queue/data"):
            request = Request(scope)
            session = _own(request.query_params.get("session_hash", ""), request)
            scope["query_string"] = urlencode({"session_hash": session}).encode()
        elif path.endswith("/gradio_api/queue/join") and scope["method"] == "POST":
            request = Request(scope, receive)
            try:
                joining = msgspec.json.decode(await request.body(), type=Joining)
                joining.session_hash = _own(joining.session_hash, request)
                receive = _beginning_with(msgspec.json.encode(joining), receive)
            except (msgspec.DecodeError, RecursionError) as error:
                app = PlainTextResponse(f"That is not a call: {error}", 400)
        await app(scope, receive, send)


def _own(session: str, request: Request) -> str:
    logins = sorted(value for name, value in request.cookies.items() if name.startswith("access-token"))
    secrets = [session, request.headers.get(TOKEN_HEADER, ""), *logins]
    return hashlib.sha256(msgspec.json.encode(secrets)).hexdigest()


def _beginning_with(body: bytes, receive: Receive) -> Receive:
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return unread.pop() if unread else await receive()

    return replay
