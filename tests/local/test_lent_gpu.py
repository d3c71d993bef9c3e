"""A reply's way back from a ZeroGPU worker. Off a Space the worker is a thread; tests/zerogpu forks."""

import time
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

from greenroom import zerogpu
from greenroom.core.errors import ContextOverflowError
from greenroom.core.models.local import LocalModel
from tests.conftest import until

from .tiny import ask, complete, fresh, words

pytestmark = pytest.mark.slow

LONG = ask("Hi", temperature=2, seed=1, max_tokens=1500)


@pytest.fixture
def local(folder_of, tmp_path):
    return LocalModel(str(folder_of("qwen3")), precision="fp32", cache_dir=tmp_path)


@pytest.fixture
def lent(local):
    model = zerogpu.ZeroGpuModel(local)
    local.generator = fresh(local.generator)
    local.generator.prompter.end_tokens = set()
    return model


def test_the_relayed_reply_is_the_local_one(local, lent):
    pieces = []
    relayed = lent.complete(ask(words(1, 50)), pieces.append, Event())
    assert "".join(pieces) == relayed.text == complete(local, ask(words(1, 50))).text


def test_an_overflow_keeps_its_kind_so_that_the_prompt_is_fitted_again(lent):
    with pytest.raises(ContextOverflowError, match="window is 2,048"):
        complete(lent, ask(words(1, 3000)))


def test_a_reply_is_cut_and_kept_before_its_seconds_run_out(local, lent, monkeypatch):
    monkeypatch.setattr(zerogpu, "MAX_SECONDS", zerogpu.SECONDS_TO_START + 0.3)
    local.generator.network.before_pass = lambda _: time.sleep(0.01)
    completion = complete(lent, LONG)
    assert completion.finish == "length"
    assert completion.usage.completion_tokens < 1500


def test_stop_in_mid_reply_keeps_the_text_and_ends_the_work(local, lent):
    local.generator.network.before_pass = lambda _: time.sleep(0.01)
    stop = Event()
    completion = lent.complete(LONG, lambda _: stop.set(), stop)
    assert (completion.finish, bool(completion.text)) == ("cancelled", True)
    until(lambda: not local.generator._scheduler._running)
    assert len(local.generator.network.passes) < 1500


def test_one_runs_calls_take_turns(local, lent):
    stop = Event()
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda seed: lent.complete(ask(words(seed, 9)), lambda _: None, stop), range(3)))
    assert max(map(len, local.generator.network.passes)) == 1
