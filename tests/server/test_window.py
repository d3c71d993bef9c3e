from pathlib import Path
from threading import Event

import pytest
from tokenizers import Tokenizer

from greenroom.core.errors import ContextOverflowError
from greenroom.core.models.base import Sampling
from greenroom.core.models.server import ServerModel
from greenroom.core.models.wire.window import estimate_tokens
from tests.fake_server import FakeServer, Raw, refusal
from tests.server.calls import LLAMA, OLLAMA, ask, in_turn, recorded

QWEN_TOKENIZER = Path(__file__).parents[3] / "shared/data/qwen/tokenizer/tokenizer.json"
ONE_MODEL = {"/v1/models": {"data": [{"id": "m"}]}}


def running(size):
    return {"/api/ps": {"models": [{"name": "m:latest", "context_length": size}]}}


@pytest.mark.parametrize(
    ("pages", "name", "window"),
    [
        ({"/v1/models": {"data": [{"id": "m", "max_model_len": 3000}]}}, "m", 3000),
        ({"/v1/models": {"data": [{"id": "m", "meta": {"n_ctx": 512}}]}}, "m", 512),
        (ONE_MODEL | {"/props": {"default_generation_settings": {"n_ctx": 2048}}}, "m", 2048),
        (ONE_MODEL | running(16384), "m:latest", 16384),
        (ONE_MODEL | {"/api/ps": {"models": []}}, "m", 8192),
        ({"/v1/models": Raw(["<html>"]), "/props": [1]}, "default", 8192),
        ({}, "default", 8192),
    ],
)
def test_the_name_and_window_are_discovered_where_the_server_tells(pages, name, window):
    with FakeServer(in_turn("ok"), pages=pages) as server:
        model = ServerModel(server.url)
        assert ask(model).text == "ok"
    assert (model.status.name, model.status.state, model.window) == (name, "ready", window)


def test_a_pick_among_several_models_is_announced():
    pages = {"/v1/models": {"data": [{"id": "text-embed"}, {"id": "a"}, {"id": "b"}]}}
    with FakeServer(in_turn("ok"), pages=pages) as server:
        model = ServerModel(server.url)
        model.load(Event())
    assert model.status.notice.startswith("Using a, the first of the server's 2 models")


def test_the_users_window_holds_until_the_server_refuses_it():
    with FakeServer(in_turn("ok"), window=2000) as server:
        model = ServerModel(server.url, window=9000)
        ask(model)
        assert model.window == 9000
        with pytest.raises(ContextOverflowError, match="2,000"):
            ask(model, "word " * 3000)
    assert model.window == 2000


def test_an_overflow_corrects_the_window_and_the_count():
    text = "word " * 1500
    with FakeServer(in_turn(recorded(LLAMA, "overflow_stream"))) as server:
        model = ServerModel(server.url)
        with pytest.raises(ContextOverflowError):
            ask(model, text)
    assert (model.window, len(server.requests)) == (512, 1)
    assert model.count(text) >= 3012


def test_an_overflow_without_figures_still_shrinks_the_window():
    text = "word " * 3000
    with FakeServer(in_turn(refusal(400, "Too long", code="context_length_exceeded"))) as server:
        model = ServerModel(server.url)
        with pytest.raises(ContextOverflowError):
            ask(model, text, sampling=Sampling(max_tokens=100))
    assert model.window < model.count(text)


@pytest.mark.parametrize(
    ("case", "pages", "window"),
    [
        ("overflow_one_message", {}, 512),
        ("overflow_history", {}, 472),
        ("overflow_history", running(512), 512),
    ],
)
def test_ollamas_silent_cut_is_an_overflow(case, pages, window):
    with FakeServer(in_turn(recorded(OLLAMA, case)), pages=pages) as server:
        model = ServerModel(server.url, "m", window=8000)
        with pytest.raises(ContextOverflowError):
            ask(model, "word " * 3000)
    assert model.window == window


def test_ollamas_window_is_learnt_once_the_model_is_loaded():
    with FakeServer(in_turn(recorded(OLLAMA, "no_name")), pages={"/api/ps": {"models": []}}) as server:
        model = ServerModel(server.url, "m")
        model.load(Event())
        server.pages = running(32768)
        ask(model)
    assert model.window == 32768


@pytest.mark.skipif(not QWEN_TOKENIZER.exists(), reason="needs shared/data/qwen/tokenizer/tokenizer.json")
def test_the_estimate_errs_high():
    tokenizer = Tokenizer.from_file(str(QWEN_TOKENIZER))
    for text in (
        Path(__file__).read_text(encoding="utf-8"),
        "Write a function that merges overlapping intervals and returns them in order.",
        "编写一个函数，合并所有重叠的区间，并按顺序返回。",
        "Напишите функцию 😀🎉",
        str(list(range(1000, 1100))),
    ):
        actual = len(tokenizer.encode(text).ids)
        assert actual <= estimate_tokens(text) < 4 * actual
