"""A loopback server that answers like SearXNG, from pages.toml."""

import json
import re
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from urllib.parse import parse_qs, urlsplit

from greenroom.core.memory.words import keywords

PAGES: dict[str, str] = tomllib.loads(Path(__file__).with_name("pages.toml").read_text(encoding="utf-8"))


def hits(query: str) -> list[dict[str, str]]:
    shared = {title: len(keywords(query) & keywords(f"{title} {text}")) for title, text in PAGES.items()}
    return [
        {
            "title": title,
            "url": "https://pages.test/" + re.sub(r"\W+", "-", title.lower()),
            "content": PAGES[title],
        }
        for title in sorted(PAGES, key=lambda title: -shared[title])[:3]
        if shared[title]
    ]


@contextmanager
def serving(*, down: bool) -> Iterator[str]:
    """Yields its address."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            self.send_response(503 if down else 200)
            self.end_headers()
            self.wfile.write(
                json.dumps({"results": hits(parse_qs(urlsplit(self.path).query)["q"][0])}).encode()
            )

        def log_message(self, *_: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()
