import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from greenroom.core.tools.base import Context
from greenroom.core.tools.builtin import builtin_tools
from greenroom.core.tools.toolbox import Toolbox


@pytest.fixture
def call(checker):
    """Calls a built-in tool that needs no network."""
    toolbox = Toolbox(builtin_tools(checker, "off", allow_private=False))
    return lambda name, context=None, **arguments: toolbox.run(name, arguments, context or Context())


@pytest.fixture
def site(monkeypatch):
    """A loopback server. `pages` holds (status, headers, body) by path; a body may be an iterator."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("ANYSEARCH_API_KEY", raising=False)
    server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
    server.pages, server.seen, server.url = {}, [], f"http://127.0.0.1:{server.server_port}"
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.seen.append(self)
        status, headers, body = self.server.pages.get(self.path.partition("?")[0], (404, {}, ""))
        body = json.dumps(body) if isinstance(body, dict) else body
        body = body.encode() if isinstance(body, str) else body
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        with suppress(ConnectionError):
            self.end_headers()
            for piece in [body] if isinstance(body, bytes) else body:
                self.wfile.write(piece)

    do_POST = do_GET

    def log_message(self, *_):
        pass
