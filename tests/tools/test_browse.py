import gzip
import re
import socket

import pytest
import urllib3

from greenroom.core.tools import addresses
from greenroom.core.tools.base import Context
from greenroom.core.tools.browse import browse_tool
from greenroom.core.tools.toolbox import Toolbox

PUBLIC = "93.184.216.34"
HTML = {"Content-Type": "text/html"}
PAGE = """<html><head><title>蜜蜂</title><script>track()</script></head><body>
<nav><a href="/">Home</a> <a href="/shop">Shop</a></nav>
<article><h1>Bees</h1>{}</article><footer>All rights reserved</footer></body></html>""".format(
    "".join(f"<p>Hive {n} has one queen, and she lays up to two thousand eggs a day.</p>" for n in range(12))
)


def browse(url, allow_private=True):
    return Toolbox([browse_tool(allow_private)]).run("browse", {"url": url}, Context())


@pytest.fixture
def offline(monkeypatch):
    """No name is looked up and no socket is opened. Gives the names to fill in and the attempts made."""
    names, attempts, real = {}, [], socket.getaddrinfo

    def resolve(host, port, **options):
        numbers = names[host].pop(0) if host in names else [host]
        return [
            row for number in numbers for row in real(number, port, flags=socket.AI_NUMERICHOST, **options)
        ]

    def connect(address, *_, **__):
        attempts.append(address)
        raise ConnectionRefusedError

    monkeypatch.setattr(socket, "getaddrinfo", resolve)
    monkeypatch.setattr(urllib3.util.connection, "create_connection", connect)
    monkeypatch.setattr(socket.socket, "connect", lambda _, address: connect(address))
    return names, attempts


@pytest.mark.parametrize(
    "host",
    re.split(
        r"\s+",
        """127.0.0.1 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 0.0.0.0 224.0.0.1 192.0.0.100
    2130706433 0x7f.1 0177.0.0.1 127.1 0 [::1] [::] [fe80::1] [fd00::1] [fec0::1] [ff0e::1] [::127.0.0.1]
    [::ffff:127.0.0.1] [::ffff:a00:1] [64:ff9b::a00:1] [2002:7f00:1::]
    inside.example mixed.example""",
    ),
)
def test_an_address_that_is_not_public_is_refused_before_any_connection(offline, host):
    names, attempts = offline
    names.update({"inside.example": [["10.0.0.1"]], "mixed.example": [[PUBLIC, "::1"]]})
    output = browse(f"http://{host}/", allow_private=False)
    assert output.failed and "private or local" in output.text and attempts == []


@pytest.mark.parametrize(("scheme", "port"), [("http", 80), ("https", 443)])
def test_the_checked_addresses_are_the_ones_tried_whatever_the_proxy(offline, monkeypatch, scheme, port):
    names, attempts = offline
    names["shifty.example"] = [["2606:2800::1", PUBLIC], ["127.0.0.1"]]
    for variable in ("http_proxy", "https_proxy", "all_proxy"):
        monkeypatch.setenv(variable, "http://proxy.example:3128")
    assert "could not be reached" in browse(f"{scheme}://shifty.example/", allow_private=False).text
    assert attempts == [("2606:2800::1", port), (PUBLIC, port)]


@pytest.mark.parametrize(
    "url",
    ["file:///a.txt", "ftp://a.example", "a.example", "", "http://", "http://[", "http://a:b@a.example"],
)
def test_only_plain_web_addresses_are_opened(offline, url):
    output = browse(url)
    assert output.failed and "address" in output.text and offline[1] == []


def test_a_redirect_is_checked_like_the_first_address(site, monkeypatch):
    verdicts = iter([True, False])
    monkeypatch.setattr(addresses, "_is_public", lambda address: next(verdicts))
    site.pages.update({"/": (302, {"Location": f"{site.url}/inner"}, ""), "/inner": (200, HTML, PAGE)})
    assert "private or local" in browse(site.url, allow_private=False).text
    assert [request.path for request in site.seen] == ["/"]


def test_a_page_gives_its_main_text_under_its_final_address(site):
    site.pages.update({"/": (301, {"Location": "bees?a=1"}, ""), "/bees": (200, HTML, PAGE)})
    output = browse(site.url)
    assert "Hive 11 has one queen" in output.text
    assert not any(clutter in output.text for clutter in ("track()", "Shop", "All rights"))
    (source,) = output.sources
    assert (source.title, source.address, len(source.excerpt)) == ("蜜蜂", f"{site.url}/bees?a=1", 500)


def test_the_site_is_asked_for_by_name(site, monkeypatch):
    real = socket.getaddrinfo
    monkeypatch.setattr(
        socket, "getaddrinfo", lambda _, *rest, **options: real("127.0.0.1", *rest, **options)
    )
    site.pages["/"] = 200, {"Content-Type": "text/plain; charset=gbk"}, "你好".encode("gbk")
    assert browse(f"http://bees.example:{site.server_port}").text.endswith("你好")
    assert site.seen[0].headers["Host"] == f"bees.example:{site.server_port}"


@pytest.mark.parametrize(
    ("page", "words"),
    [
        ((404, HTML, PAGE), "HTTP 404"),
        ((302, {"Location": "/"}, ""), "more than 5 times"),
        ((302, {"Location": "file:///a.txt"}, ""), "not a web address"),
        ((200, {"Content-Type": "application/pdf"}, "%PDF"), "application/pdf"),
        ((200, HTML, "<html><body><script>draw()</script></body></html>"), "no readable text"),
        ((200, HTML | {"Content-Encoding": "gzip"}, gzip.compress(bytes(9_000_000))), "3,000,000 bytes"),
        ((200, HTML | {"Content-Length": "9999"}, "<p>"), "broke off"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_page_that_cannot_be_read_says_why(site, page, words):
    site.pages["/"] = page
    output = browse(site.url)
    assert output.failed and words in output.text and not output.sources
