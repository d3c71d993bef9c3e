"""What stands between the network and Gradio."""

import re

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_REQUEST_BYTES = 100 * 2**20  # a suite of 64 MB, in base64

# Gradio evaluates its components' scripts, so this cannot forbid scripts; it does forbid every other host.
POLICY = (
    "default-src 'self'; script-src 'self' 'unsafe-inline' 'unsafe-eval'; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data:; object-src 'none'; frame-src 'none'; form-action 'none'; base-uri 'self'"
)
# Gradio's other routes would let anyone store files here, and fetch them.
USED_API = re.compile(r"/gradio_api/(component_server/?|startup-events|info/?|app_id/?|heartbeat/\w+)")


class Guard:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers["Content-Security-Policy"] = POLICY
                headers["X-Content-Type-Options"] = "nosniff"
            await send(message)

        refusal = _refusal(scope) if scope["type"] == "http" else None
        await (refusal or self._app)(scope, receive, send_with_policy)


def _refusal(scope: Scope) -> PlainTextResponse | None:
    headers = Headers(scope=scope)
    _, api, route = scope["path"].partition("/gradio_api/")
    if api and not USED_API.fullmatch(api + route):
        return PlainTextResponse("Greenroom does not use this route.", 404)
    if scope["method"] != "POST":
        return None
    if headers.get("sec-fetch-site", "same-origin") != "same-origin":
        return PlainTextResponse("Only Greenroom's own page may call it.", 403)
    if "content-length" not in headers:
        return PlainTextResponse("A request must state its length.", 411)
    if int(headers["content-length"]) > MAX_REQUEST_BYTES:
        return PlainTextResponse(f"A request may have {MAX_REQUEST_BYTES >> 20} MB.", 413)
    if not headers.get("content-type", "").startswith("application/json"):
        return PlainTextResponse("A request must be JSON.", 415)
    return None
