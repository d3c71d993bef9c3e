"""What Ollama and LM Studio tell of a model, in the shapes of their documents, and what follows from it."""

from threading import Event

import pytest

from greenroom.core.models.profile import parameters_in
from greenroom.core.models.server import ServerModel
from greenroom.core.models.wire.providers import SWITCHES
from tests.fake_server import FakeServer
from tests.server.calls import ask, in_turn


def loaded(pages, name=None):
    with FakeServer(in_turn("ok"), pages=pages) as server:
        (model := ServerModel(server.url, name)).load(Event())
    return model


def ollama(running, **shown):
    def load(body):
        assert body["messages"] == []
        running.append({"name": f"{body['model']}:latest", "context_length": 32768})
        return {"done_reason": "load"}

    about = {"details": {"parameter_size": "4.0B"}, "model_info": {"qwen3.context_length": 262144}}
    return {
        "/v1/models": {"data": [{"id": "idle:latest"}, {"id": "busy:latest"}]},
        "/api/ps": {"models": running},
        "/api/show": about | {"capabilities": ["completion", "tools"]} | shown,
        "/api/chat": load,
    }


def test_an_idle_ollama_model_is_loaded_to_learn_its_window():
    model = loaded(ollama([]), "idle")
    assert (model.window, model.status.parameters, model.status.small) == (32768, 4 * 10**9, True)


def test_an_ollama_cloud_model_has_its_whole_window():
    running = []
    model = loaded(ollama(running, details={"parameter_size": "480000000000"}), "coder:480b-cloud")
    assert (model.window, model.status.parameters, running) == (262144, 480 * 10**9, [])


def test_ollamas_loaded_model_is_preferred_and_its_lack_of_tools_is_known():
    model = loaded(ollama([{"name": "busy:latest", "context_length": 4096}], capabilities=["completion"]))
    assert (model.status.name, model.window, model.status.calls_tools) == ("busy:latest", 4096, False)


@pytest.mark.parametrize(
    ("name", "expected"), [(None, ("second", 65536, 26 * 10**9)), ("first", ("first", 8192, 7 * 10**9))]
)
def test_lm_studios_loaded_model_is_chosen_with_its_window(name, expected):
    def entry(key, kind, size, *windows):
        instances = [{"id": key, "config": {"context_length": window}} for window in windows]
        return {"key": key, "type": kind, "params_string": size, "loaded_instances": instances}

    models = [
        entry("vectors", "embedding", None, 512),
        entry("first", "llm", "7B"),
        entry("second", "llm", "26B-A4B", 65536),
    ]
    pages = {
        "/v1/models": {"data": [{"id": "first"}, {"id": "second"}]},
        "/api/ps": {"error": "Unexpected endpoint or method."},
        "/api/v1/models": {"models": models},
    }
    model = loaded(pages, name)
    assert (model.status.name, model.window, model.status.parameters) == expected
    assert not model.status.notice


@pytest.mark.parametrize(
    ("name", "billions"),
    [
        ("Qwen/Qwen3-1.7B", 1.7),
        ("Qwen3-Coder-30B-A3B-Instruct", 30),
        ("Qwen2.5-7B-Instruct-1M", 7),
        ("mixtral:8x7b", 56),
        ("SmolLM2-135M", 0.135),
        ("Hunyuan-A13B", None),
        ("claude-sonnet-1m", None),
        ("gpt-4o-mini", None),
        ("coder-4bit", None),
    ],
)
def test_a_size_is_read_from_a_name(name, billions):
    assert parameters_in(name) == (billions and round(billions * 10**9))


@pytest.mark.parametrize(("name", "is_told"), [("qwen3:1.7b", True), ("qwen3:32b", False), ("gpt-5", False)])
def test_only_a_small_model_is_told_not_to_reason(name, is_told):
    with FakeServer(in_turn("ok")) as server:
        ask(ServerModel(server.url, name, reasoning="auto"))
    assert bool(server.requests[0].keys() & SWITCHES) == is_told
