"""Web search through AnySearch or SearXNG.

AnySearch's errors can hold a newly made password and key. So every message here is our own, and no
exception that saw a reply is chained to it.
"""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import msgspec
import requests
import urllib3
from msgspec import Struct

from ..breaker import Breaker, OpenBreakerError
from ..errors import InputError
from ..filters import mask_credentials
from ..phrases import phrase
from ..text import gist
from .base import Context, Output, Source, Tool, ToolError
from .define import tool
from .download import Download
from .text import MAX_HITS, listing, source

ANYSEARCH_URL = "https://api.anysearch.com/v1/search"
QUERY_CHARACTERS = 500

_LINK = re.compile(r"https?://\S{1,1000}")


class Hit(Struct):
    url: str | None = None
    title: str | None = None
    snippet: str | None = None
    content: str | None = None


class Reply(Struct):
    """What either service answers. AnySearch puts the results under `data`."""

    results: list[Hit] | None = None
    unresponsive_engines: list[Any] = []
    code: int = 0
    data: "Reply | None" = None


class Service(NamedTuple):
    name: str
    request: Callable[[str], dict[str, Any]]  # the arguments of `requests.request` for a query
    advice: dict[int, str]  # by HTTP status


def anysearch(url: str = ANYSEARCH_URL) -> Service:
    def request(query: str) -> dict[str, Any]:
        key = os.environ.get("ANYSEARCH_API_KEY", "").strip()
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        body = {"query": query, "max_results": MAX_HITS}
        return {"method": "POST", "url": url, "json": body, "headers": headers}

    check_key = phrase("search.check_key")
    return Service("AnySearch", request, {401: check_key, 402: phrase("search.quota_spent"), 403: check_key})


def searxng(address: str) -> Service:
    parts = urlsplit(address)
    url = parts._replace(path=parts.path.rstrip("/").removesuffix("/search") + "/search").geturl()
    return Service(
        f"SearXNG at {parts.hostname}",
        lambda query: {"method": "GET", "url": url, "params": {"q": query, "format": "json"}},
        {403: phrase("search.json_off")},
    )


def search_service(setting: str) -> Service:
    if setting == "anysearch":
        return anysearch()
    with suppress(ValueError):
        address = urllib3.util.parse_url(setting)
        if address.scheme in ("http", "https") and address.host:
            return searxng(setting)
    raise InputError(phrase("search.bad_setting"))  # it is not quoted, as an address may hold a password


def search_tool(service: Service) -> Tool:
    breaker = Breaker(service.name)

    @tool(repeatable=True, alternative="search_files", sends_to=service.name)
    def search(query: str, context: Context) -> Output:
        """Search the web."""
        if not query.strip():
            raise ToolError(phrase("search.empty_query"))
        try:
            with breaker.guard(ToolError):
                hits = _find(service, gist(query, QUERY_CHARACTERS), Download(context.cancel))
        except OpenBreakerError as error:
            raise ToolError(str(error)) from None
        return listing(_sources(hits))

    return search


def _sources(hits: list[Hit]) -> list[Source]:
    found: dict[str, Source] = {}
    for hit in hits:
        if hit.url and _LINK.fullmatch(hit.url) and hit.url not in found:
            fields = (hit.title or "", hit.url, hit.snippet or hit.content or "")
            found[hit.url] = source(*map(mask_credentials, fields))  # before a cut can disguise a key
    return list(found.values())


def _find(service: Service, query: str, download: Download) -> list[Hit]:
    try:
        # Without redirects, the query goes to the service that the page names and no further.
        with requests.request(
            **service.request(query), timeout=download.patience(), stream=True, allow_redirects=False
        ) as response:
            if (status := response.status_code) != 200:
                usual = phrase("search.final_address" if 300 <= status < 400 else "limit.try_later")
                advice = service.advice.get(status, usual)
                raise ToolError(phrase("search.status", name=service.name, status=status, advice=advice))
            reply = msgspec.json.decode(download.body(response.raw), type=Reply)
    except msgspec.DecodeError:
        trouble = "search.no_results_sent"
    except (requests.Timeout, urllib3.exceptions.ReadTimeoutError):
        trouble = "search.too_slow"
    except (OSError, ValueError, urllib3.exceptions.HTTPError):
        trouble = "search.unreachable"
    else:
        hits = (reply.data or reply).results
        if reply.code or hits is None:
            trouble = "search.refused" if reply.code else "search.no_results_sent"
        elif reply.unresponsive_engines and not hits:
            trouble = "search.engines_silent"
        else:
            return hits
    raise ToolError(phrase(trouble, name=service.name))
