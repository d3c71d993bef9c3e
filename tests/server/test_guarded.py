from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from threading import Event

import pytest

from greenroom.core.breaker import Breaker
from greenroom.core.errors import ModelError
from greenroom.core.models.retry import Retrying
from greenroom.core.models.server import ServerModel
from tests.fake_server import FakeServer, Raw, event, refusal
from tests.server.calls import LLAMA, ask, in_turn, recorded

DOWN = refusal(503, "Down")


def guarded(server, **options):
    model = ServerModel(server.url)
    breaker = Breaker(model.address, **options)
    return Retrying(model, breaker, attempts=2, first_wait=0.001), breaker


def fail(model):
    with pytest.raises(ModelError, match="Gave up"):
        ask(model)


def test_an_endpoint_that_keeps_failing_is_left_alone():
    with FakeServer(in_turn(DOWN)) as server:
        model, _ = guarded(server, failures=2)
        fail(model)
        fail(model)
        with pytest.raises(ModelError, match=f"{server.url} keeps failing.*again in"):
            ask(model)
    assert len(server.requests) == 4


@pytest.mark.parametrize("reply", [refusal(403, "Not that"), recorded(LLAMA, "overflow_stream")])
def test_a_refused_request_is_not_held_against_the_endpoint(reply):
    with FakeServer(in_turn(reply, "ok")) as server:
        model, _ = guarded(server, failures=1)
        with suppress(ModelError):
            ask(model)
        assert ask(model).text == "ok"


def test_a_cancelled_trial_keeps_its_text_and_decides_nothing():
    with FakeServer(in_turn(DOWN, DOWN, Raw([event(content="so far"), 100]))) as server:
        model, breaker = guarded(server, failures=1, cooldown=0)
        fail(model)
        cancel = Event()
        completion = ask(model, on_text=lambda _: cancel.set(), cancel=cancel)
    assert (completion.text, completion.finish, breaker.state) == ("so far", "cancelled", "half-open")


def test_parallel_speakers_all_get_through_once_the_server_is_back():
    with FakeServer(in_turn(DOWN, DOWN, "ok"), delay=0.1) as server, ThreadPoolExecutor(3) as pool:
        model, breaker = guarded(server, failures=1, cooldown=0)
        fail(model)
        assert list(pool.map(lambda _: ask(model).text, range(3))) == ["ok"] * 3
    assert breaker.state == "closed"
