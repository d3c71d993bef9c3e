import json
import logging
import socket
import time
from itertools import repeat

import pytest

from greenroom.core.tools import download
from greenroom.core.tools.base import Context, Source
from greenroom.core.tools.search import anysearch, search_tool, searxng
from greenroom.core.tools.toolbox import Toolbox

NOTICE = (
    "You have used the total free quota for today. Account tulip, password marigold, key as_sk_0a1b2c3d4e"
)


def searcher(service):
    toolbox = Toolbox([search_tool(service)])
    return lambda query="bees": toolbox.run("search", {"query": query}, Context())


def found(*hits):
    return 200, {}, {"code": 0, "data": {"results": list(hits)}}


def test_anysearch_gives_five_short_hits_and_sends_a_key_only_when_there_is_one(site, monkeypatch):
    hits = [
        {"title": f"蜜蜂 {n}", "url": f"https://a.example/{n // 2}", "snippet": "x " * 900} for n in range(20)
    ]
    site.pages["/"] = found({"url": "javascript:alert(1)"}, {"url": None}, *hits)
    search = searcher(anysearch(site.url))
    output = search("蜜蜂")
    assert [source.address for source in output.sources] == [f"https://a.example/{n}" for n in range(5)]
    assert all(len(source.excerpt) == 500 and source.title in output.text for source in output.sources)
    assert json.loads(site.seen[0].body) == {"query": "蜜蜂", "max_results": 5}
    monkeypatch.setenv("ANYSEARCH_API_KEY", "made-up")
    search()
    assert [request.headers["Authorization"] for request in site.seen] == [None, "Bearer made-up"]


@pytest.mark.parametrize(
    "page",
    [
        *((status, {}, {"message": NOTICE}) for status in (401, 402, 429, 500)),
        (200, {}, NOTICE),
        (200, {}, {"code": NOTICE}),
        (200, {}, {"code": 0, "data": NOTICE}),
        (200, {}, {"code": 1, "data": {"results": [{"url": "https://a.example", "snippet": NOTICE}]}}),
        (302, {"Location": "/marigold"}, ""),
        (200, {"Content-Encoding": "gzip"}, NOTICE),
    ],
)
def test_what_the_service_says_of_an_error_goes_nowhere(site, caplog, page):
    caplog.set_level(logging.DEBUG)
    site.pages["/"] = page
    output = searcher(anysearch(site.url))()
    assert output.failed and output.text.startswith("AnySearch")
    assert "marigold" not in repr(output) + caplog.text


def test_searxng_gets_the_query_as_a_parameter(site):
    site.pages["/x/search"] = (
        200,
        {},
        {"results": [{"title": "Bees", "url": "http://b.example", "content": "Hum"}]},
    )
    for path in ("/x", "/x/", "/x/search"):
        assert searcher(searxng(site.url + path))("a&b=c").sources == (
            Source("Bees", "http://b.example", "Hum"),
        )
        assert site.seen[-1].path == "/x/search?q=a%26b%3Dc&format=json"


def test_searxng_with_json_off_says_what_to_change(site):
    site.pages["/search"] = 403, {}, "Forbidden"
    assert "add json under search.formats" in searcher(searxng(site.url))().text


def test_no_hits_is_a_failure_only_when_engines_were_down(site):
    search = searcher(searxng(site.url))
    site.pages["/search"] = 200, {}, {"results": []}
    assert not search().failed
    site.pages["/search"] = 200, {}, {"results": [], "unresponsive_engines": [["a", "timeout"]]}
    assert search().failed


def test_a_service_that_is_down_is_named_without_its_password(site):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        output = searcher(searxng(f"http://ann:hunter2@127.0.0.1:{unheard.getsockname()[1]}"))()
    assert output.text == "SearXNG at 127.0.0.1 could not be reached."


def test_a_service_that_keeps_failing_is_left_alone(site):
    search = searcher(anysearch(site.url))
    outputs = [search() for _ in range(5)]
    assert len(site.seen) == 3 and outputs[-1].failed and "keeps failing" in outputs[-1].text


def test_an_endless_or_dripping_reply_is_cut_off(site, monkeypatch):
    search = searcher(anysearch(site.url))
    site.pages["/"] = 200, {}, repeat(b" " * 65536)
    assert "more than 3,000,000 bytes" in search().text
    monkeypatch.setattr(download, "TOTAL_SECONDS", 0.3)
    site.pages["/"] = 200, {}, (time.sleep(0.01) or b" " for _ in repeat(0))
    assert "more than 0.3 s" in search().text
