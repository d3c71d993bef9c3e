import time
from email.utils import formatdate
from threading import Event, Timer

import pytest

from greenroom.core.breaker import Breaker
from greenroom.core.errors import ContextOverflowError, ModelError
from greenroom.core.models.retry import RESTART, Retrying
from greenroom.core.models.server import ServerModel
from tests.fake_server import FakeServer, Raw, event, refusal
from tests.server.calls import LLAMA, ask, in_turn, recorded

CUT = Raw([event(content="def f(")])


def retrying(url):
    return Retrying(ServerModel(url), Breaker(url), first_wait=0.001)


def cancel_soon():
    cancel = Event()
    Timer(0.3, cancel.set).start()
    return cancel


@pytest.mark.parametrize("status", [408, 429, 500, 503])
def test_a_passing_failure_is_tried_again(status):
    with FakeServer(in_turn(refusal(status, "Busy"), "ok")) as server:
        assert ask(retrying(server.url)).text == "ok"


@pytest.mark.parametrize(
    ("reply", "error"),
    [
        (refusal(401, "No"), ModelError),
        (refusal(429, "No", type="insufficient_quota"), ModelError),
        (refusal(500, "No", {"x-should-retry": "false"}), ModelError),
        (refusal(429, "No", {"Retry-After": "3600"}), ModelError),
        (refusal(429, "No", {"Retry-After": formatdate(time.time() + 86400, usegmt=True)}), ModelError),
        (recorded(LLAMA, "overflow_stream"), ContextOverflowError),
    ],
)
def test_a_lasting_failure_is_not(reply, error):
    with FakeServer(in_turn(reply, "ok")) as server, pytest.raises(error):
        ask(retrying(server.url))
    assert len(server.requests) == 1


def test_tries_are_bounded():
    with FakeServer(in_turn(CUT)) as server, pytest.raises(ModelError, match=r"cut off.*4 tries"):
        ask(retrying(server.url))
    assert len(server.requests) == 4


@pytest.mark.parametrize("header", [{"Retry-After": "0.2"}, {"retry-after-ms": "200"}])
def test_retry_after_is_obeyed(header):
    with FakeServer(in_turn(refusal(429, "Slow down", header), "ok")) as server:
        start = time.monotonic()
        ask(retrying(server.url))
        assert time.monotonic() - start >= 0.2


def test_a_reply_that_starts_over_says_so_and_is_not_doubled():
    pieces = []
    with FakeServer(in_turn(CUT, refusal(503, "Busy", {"Retry-After": "soon"}), "def f(): pass")) as server:
        completion = ask(retrying(server.url), on_text=pieces.append)
    assert completion.text == "def f(): pass"
    assert pieces == ["def f(", RESTART, "def", " f():", " pass"]


def test_cancel_ends_a_wait_and_keeps_what_was_shown():
    with FakeServer(in_turn(CUT, refusal(429, "Later", {"Retry-After": "100"}))) as server:
        cancel = Event()
        completion = ask(
            retrying(server.url), on_text=lambda _: Timer(0.3, cancel.set).start(), cancel=cancel
        )
    assert (completion.text, completion.finish) == ("def f(", "cancelled")


@pytest.mark.parametrize(
    ("silent", "text"), [(Raw([], wait=100), ""), (Raw([event(content="so far"), 100]), "so far")]
)
def test_cancel_hangs_up_on_a_silent_server(silent, text):
    with FakeServer(in_turn(silent)) as server:
        model = retrying(server.url)
        model.load(Event())
        completion = ask(model, cancel=cancel_soon())
        assert (completion.text, completion.finish) == (text, "cancelled")
        assert server.hung_up.wait(5)


def test_cancel_ends_a_load():
    with FakeServer(in_turn("ok"), pages={"/v1/models": Raw([], wait=100)}) as server:
        model = retrying(server.url)
        model.load(cancel_soon())
    assert model.status.state == "idle"
