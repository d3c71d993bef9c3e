"""A web page's main text.

This uses urllib3 directly: it reads no proxy or password from the environment, and it can connect to
the very address that was checked while it asks for, and verifies, the name.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from email.message import Message
from urllib.parse import urljoin

import certifi
import urllib3
from urllib3.exceptions import ConnectTimeoutError, HTTPError, ReadTimeoutError, SSLError
from urllib3.util import Url, parse_url

from ..phrases import phrase
from .addresses import resolve
from .base import Context, Output, Tool, ToolError
from .define import tool
from .download import Download
from .text import source

MAX_REDIRECTS = 5
URL_CHARACTERS = 2000

_PORTS = {"http": 80, "https": 443}
_HTML = ("text/html", "application/xhtml+xml")


def browse_tool(allow_private: bool) -> Tool:
    @tool(repeatable=True, sends_to="the sites it opens")
    def browse(url: str, context: Context) -> Output:
        """Read the text of a web page."""
        try:
            address, kind, body = _fetch(url.strip(), allow_private, Download(context.cancel))
        except ReadTimeoutError as error:
            raise ToolError(phrase("browse.site_did_not_answer")) from error
        except SSLError as error:
            raise ToolError(phrase("browse.bad_certificate")) from error
        except (HTTPError, OSError) as error:
            raise ToolError(phrase("browse.broke_off")) from error
        title, text = _read(kind, body)
        if not text.strip():
            raise ToolError(phrase("browse.page_no_readable_text"))
        page = source(title, address, text)
        return Output(f"{page.title} ({address})\n\n{text}", sources=(page,))

    return browse


def _fetch(link: str, allow_private: bool, download: Download) -> tuple[str, Message, bytes]:
    """Follow redirects, and return the final address, its content type and its content."""
    address = ""
    for _ in range(MAX_REDIRECTS + 1):
        url = _parse(address, link)
        address = url.url
        with _get(url, allow_private, download) as response:
            if link := response.get_redirect_location() or "":
                continue
            if response.status != 200:
                raise ToolError(phrase("browse.site_answered_http", status=response.status))
            kind = Message()
            kind["Content-Type"] = response.headers.get("Content-Type", "text/html")
            if not re.fullmatch("text/.*|.*json|.*xml", kind.get_content_type()):
                raise ToolError(phrase("browse.not_a_page", kind=kind.get_content_type()[:60]))
            return address, kind, download.body(response)
    raise ToolError(phrase("browse.redirects", limit=MAX_REDIRECTS))


def _parse(base: str, link: str) -> Url:
    try:
        url = parse_url(urljoin(base, link))
    except ValueError:
        url = Url()
    if url.scheme not in _PORTS or not url.host or len(url.url) > URL_CHARACTERS:
        subject = "The site redirected to something that" if base else "That"
        raise ToolError(phrase("browse.not_an_address", subject=subject))
    if url.auth:
        raise ToolError(phrase("browse.has_login"))
    return url


@contextmanager
def _get(url: Url, allow_private: bool, download: Download) -> Iterator[urllib3.BaseHTTPResponse]:
    assert url.scheme and url.host
    host, port = url.host.strip("[]"), url.port or _PORTS[url.scheme]
    headers = {"Host": url.netloc or host, "User-Agent": "Greenroom", "Accept-Encoding": "gzip"}
    for address in resolve(host, port, allow_private):
        pool = (
            urllib3.HTTPSConnectionPool(address, port, server_hostname=host, ca_certs=certifi.where())
            if url.scheme == "https"
            else urllib3.HTTPConnectionPool(address, port)
        )
        with pool:
            try:
                response = pool.urlopen(
                    "GET",
                    url.request_uri,
                    headers=headers,
                    timeout=download.patience(),
                    retries=False,
                    redirect=False,
                    preload_content=False,
                )
            except ConnectTimeoutError:  # a refused connection is one too
                continue
            with response:
                yield response
            return
    raise ToolError(phrase("browse.unreachable", host=host))


def _read(kind: Message, body: bytes) -> tuple[str, str]:
    """Return the page's title and main text."""
    import trafilatura  # slow to import

    try:
        content: str | bytes = body.decode(kind.get_content_charset(""), "replace")
    except (LookupError, ValueError):  # no charset was named, or an unknown one: the library finds it
        content = body
    if kind.get_content_type() not in _HTML:
        return "", content if isinstance(content, str) else body.decode(errors="replace")
    tree = trafilatura.load_html(content)
    if tree is None:
        return "", ""
    return tree.findtext(".//title") or "", trafilatura.extract(tree, include_comments=False) or ""
