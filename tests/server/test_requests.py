import json
import traceback
from base64 import b64encode
from threading import Event

import pytest

from greenroom.core.errors import InputError, ModelError
from greenroom.core.models.base import Sampling
from greenroom.core.models.server import ServerModel
from tests.fake_server import FakeServer, Raw, refusal
from tests.server.calls import OLLAMA, ask, in_turn, recorded

SCHEMA = {"type": "object", "properties": {"verdict": {"enum": ["approve"]}}}


def test_a_request_carries_sampling_schema_and_key_but_no_opening_or_stop():
    with FakeServer(in_turn("ok")) as server:
        model = ServerModel(server.url, "mine", api_key="secret-key\n")
        ask(model, sampling=Sampling(0, max_tokens=9), seed=0, schema=SCHEMA, opening="```", stop=("```",))
    [body] = server.requests
    assert (body["model"], body["temperature"], body["max_tokens"], body["seed"]) == ("mine", 0, 9, 0)
    assert body["messages"] == [{"role": "user", "content": "hi"}]
    assert body["response_format"]["json_schema"]["schema"] == SCHEMA
    assert (body["chat_template_kwargs"], body["reasoning_effort"]) == ({"enable_thinking": False}, "none")
    assert "stop" not in body
    assert server.headers[0]["Authorization"] == "Bearer secret-key"


def named(field, body):
    return refusal(400, f"Unsupported parameter: '{field}'.")


def nameless(field, body):
    return refusal(400, "Bad request")


def echoing(field, body):
    return Raw([json.dumps({"detail": [{"loc": ["body", field], "msg": "Forbidden", "input": body}]})], 422)


@pytest.mark.parametrize("complain", [named, nameless, echoing])
@pytest.mark.parametrize("field", ["top_k", "reasoning_effort", "stream_options", "response_format"])
def test_a_refused_field_is_dropped_and_remembered(field, complain):
    with FakeServer(lambda body: complain(field, body) if field in body else "ok") as server:
        model = ServerModel(server.url)
        assert ask(model, schema=SCHEMA).text == "ok"
        server.requests.clear()
        ask(model, schema=SCHEMA)
    [body] = server.requests
    assert {"stream", "max_tokens", "temperature"} <= body.keys()


def test_a_refused_cap_is_renamed():
    complaint = refusal(400, "'max_tokens' is not supported. Use 'max_completion_tokens' instead.")
    with FakeServer(lambda body: complaint if "max_tokens" in body else "ok") as server:
        ask(ServerModel(server.url))
    assert server.requests[-1]["max_completion_tokens"] == 1024


def test_a_refusal_for_another_reason_is_reported_and_costs_no_field():
    with FakeServer(in_turn("ok")) as server:
        model = ServerModel(server.url)
        with pytest.raises(ModelError, match="400: A message is empty"):
            ask(model, " ")
        ask(model)
    assert "top_k" in server.requests[-1]


def test_an_unknown_model_is_named():
    with FakeServer(in_turn(recorded(OLLAMA, "unknown_model"))) as server:
        model = ServerModel(server.url.removesuffix("/v1"), "nope")
        with pytest.raises(ModelError, match=r"model 'nope' not found.*--model"):
            ask(model)


@pytest.mark.parametrize("path", ["", "/", "/v1/", "/v1/chat/completions", "/v1?api-version=1"])
def test_the_base_url_may_be_written_in_the_usual_ways(path):
    with FakeServer(in_turn("ok")) as server:
        assert ask(ServerModel(server.url.removesuffix("/v1") + path)).text == "ok"


@pytest.mark.parametrize(
    "url", ["", "localhost:80", "ftp://h", "http://", "http://u:hunter2@h:port", "http://[::1", "http://a b"]
)
def test_a_malformed_base_url_is_bad_input(url):
    with pytest.raises(InputError, match="base URL") as caught:
        ServerModel(url)
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize("options", [{"api_key": "a\r\nX: b"}, {"api_key": "密钥"}, {"window": 0}])
def test_an_unusable_key_or_window_is_bad_input(options):
    with pytest.raises(InputError, match=r"key|window"):
        ServerModel("http://127.0.0.1/v1", **options)


@pytest.mark.parametrize("status", [400, 401, 403, 500])
def test_secrets_that_a_server_repeats_stay_out_of_errors(status):
    login = b64encode(b"ann:p@ss").decode()
    with FakeServer(in_turn(refusal(status, f"sk-0123456789 p@ss {login} q-secret"))) as server:
        url = server.url.replace("//", "//ann:p%40ss@") + "?key=q-secret"
        model = ServerModel(url, api_key="sk-0123456789")
        with pytest.raises(ModelError, match=str(status)) as caught:
            ask(model)
    assert server.headers[0]["Authorization"] == f"Basic {login}"
    shown = f"{caught.value} {model.status}"
    assert not any(secret in shown for secret in ("sk-0123", "p@ss", "p%40ss", login, "q-secret"))


def test_a_dead_server_is_one_clear_error_without_credentials(dead_address):
    model = ServerModel(f"http://ann:hunter2@{dead_address}/v1?key=hunter2")
    with pytest.raises(
        ModelError, match=f"Cannot reach the model server at http://{dead_address}/v1"
    ) as caught:
        model.load(Event())
    assert model.status.state == "failed"
    assert "hunter2" not in f"{traceback.format_exception(caught.value)} {model.status}"
