"""A web made of pages.toml: a loopback server that answers like SearXNG, and a `browse` for it."""

import dataclasses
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
from greenroom.core.tools.base import Context, Output, Source, Tool, ToolError
from greenroom.core.tools.browse import browse_tool

PAGES: dict[str, str] = tomllib.loads(Path(__file__).with_name("pages.toml").read_text(encoding="utf-8"))


def address(title: str) -> str:
    return "https://pages.test/" + re.sub(r"\W+", "-", title.lower())


def local_browse() -> Tool:
    """A model makes up addresses of real sites, and a measurement must not reach for them."""

    def read(arguments: dict[str, str], _: Context) -> Output:
        url = arguments["url"]
        for title, text in PAGES.items():
            if url == address(title):
                return Output(f"{title} ({url})\n\n{text}", sources=(Source(title, url, text),))
        raise ToolError(f"The host {urlsplit(url).hostname} was not found.")

    return dataclasses.replace(browse_tool(allow_private=False), run=read)


def hits(query: str) -> list[dict[str, str]]:
    shared = {title: len(keywords(query) & keywords(f"{title} {text}")) for title, text in PAGES.items()}
    return [
        {
            "title": title,
            "url": address(title),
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
