"""GGUF files through llama.cpp, with a tiny model of random weights."""

import json
from pathlib import Path
from threading import Event

import numpy as np
import pytest
import requests

from greenroom.core.errors import ModelError
from greenroom.core.models.local import LocalModel, choice, download, llama_cpp

from .tiny import CHATML, ask, byte_tokenizer, complete, complete_together

pytestmark = pytest.mark.slow

gguf = pytest.importorskip("gguf")
pytest.importorskip("xllamacpp")
WIDTH = 64


def write_model(file, window=2048):
    tokenizer = byte_tokenizer()
    tokens = tokenizer.convert_ids_to_tokens(range(len(tokenizer)))
    out = gguf.GGUFWriter(file, "llama")
    out.add_block_count(1)
    out.add_context_length(window)
    out.add_embedding_length(WIDTH)
    out.add_feed_forward_length(WIDTH)
    out.add_head_count(2)
    out.add_layer_norm_rms_eps(1e-5)
    out.add_tokenizer_model("gpt2")
    out.add_tokenizer_pre("smollm")
    out.add_token_list(tokens)
    out.add_token_types([3 if token.startswith("<|") else 1 for token in tokens])
    out.add_token_merges(["d e", "de f"])
    out.add_bos_token_id(len(tokens) - 2)
    out.add_eos_token_id(len(tokens) - 1)
    out.add_chat_template(CHATML)
    draw = np.random.default_rng(0).normal
    shapes = {"token_embd": (len(tokens), WIDTH), "output_norm": WIDTH}
    shapes |= {f"blk.0.{name}": WIDTH for name in ("attn_norm", "ffn_norm")}
    for name in "attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down":
        shapes[f"blk.0.{name}"] = WIDTH, WIDTH
    for name, shape in shapes.items():
        out.add_tensor(f"{name}.weight", draw(size=shape).astype(np.float32))
    # Only letters are ever likely: random bytes are not text.
    letters = np.array([[token.isascii() and token.isalpha()] for token in tokens])
    out.add_tensor("output.weight", (draw(size=shapes["token_embd"]) * letters).astype(np.float32))
    out.write_header_to_file()
    out.write_kv_data_to_file()
    out.write_tensors_to_file()
    out.close()


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    write_model(file := tmp_path_factory.mktemp("gguf") / "tiny.gguf")
    (model := LocalModel(str(file), cache_dir=file.parent)).load(Event())
    return model


def test_it_has_the_files_window_and_is_known_to_be_small(model):
    assert (model.window, model.status.small, model.status.detail) == (2048, True, "llama.cpp")


def test_a_begun_reply_goes_on(model):
    reply = complete(model, ask("Write f.", opening="def f(", max_tokens=6))
    assert reply.text.startswith("def f(")
    assert reply.text.count("def f(") == 1
    assert (reply.finish, reply.usage.completion_tokens) == ("length", 6)


def test_a_schema_is_kept(model):
    schema = {"type": "object", "properties": {"a": {"enum": ["x", "y"]}}, "required": ["a"]}
    reply = complete(model, ask("Pick.", schema=schema | {"additionalProperties": False}, max_tokens=200))
    assert json.loads(reply.text)["a"] in "xy"


def test_a_prefix_is_not_computed_twice(model):
    complete(model, ask("one two three " * 20))
    assert complete(model, ask("one two three " * 20 + "four")).usage.cached_tokens > 250


def test_replies_that_would_overrun_the_window_together_take_turns(model):
    replies = complete_together(model, [ask(f"{n} " + "1 2 " * 250) for n in range(4)])
    assert [reply.usage.completion_tokens for reply in replies] == [16] * 4


def test_stop_ends_a_reply(model):
    stop = Event()
    assert (
        model.complete(ask("Go.", max_tokens=1500, temperature=2), lambda _: stop.set(), stop).finish
        == "cancelled"
    )


def test_no_other_program_can_call_it(model):
    address = model._llama_cpp._server.listening_address
    assert requests.post(f"{address}/v1/chat/completions", json={}, timeout=10).status_code == 401


@pytest.mark.parametrize(
    ("data", "cause"), [(b"<html>", "not a GGUF file"), (b"GGUF\3\0\0\0", "cannot load it")]
)
def test_a_bad_file_is_named(tmp_path, data, cause):
    (file := tmp_path / "bad.gguf").write_bytes(data)
    with pytest.raises(ModelError, match=cause):
        LocalModel(str(file), cache_dir=tmp_path).load(Event())


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["m-Q4_K_M.gguf", "m-Q4_K_S.gguf", "mmproj-Q4_K_M.gguf"], ["m-Q4_K_M.gguf"]),
        (["m-q4_k_m-00001-of-00002.gguf", "m-q4_k_m-00002-of-00002.gguf"], None),
        (["m-q4_k_m-00001-of-00002.gguf"], []),
    ],
)
def test_a_repositorys_files_are_chosen_by_kind(names, expected):
    assert download._parts(names, "Q4_K_M") == (names if expected is None else expected)


def test_a_downloaded_file_costs_no_request(tmp_path, monkeypatch):
    (file := tmp_path / "models--a--b/snapshots/1/b-Q8_0.gguf").parent.mkdir(parents=True)
    file.touch()
    monkeypatch.setattr(download.constants, "HF_HUB_CACHE", str(tmp_path))
    assert download.fetch("a/b:q8_0", print) == file


@pytest.mark.parametrize(("machine", "is_gguf"), [("x86_64", False), ("arm64", True)])
def test_the_default_comes_through_llama_cpp_off_x86(monkeypatch, machine, is_gguf):
    monkeypatch.setattr(choice.platform, "machine", lambda: machine)
    monkeypatch.setattr(choice.shutil, "which", lambda name: None)
    assert choice.is_gguf(LocalModel(cache_dir=Path()).status.name) == is_gguf


def test_a_small_machine_gets_a_small_window_and_an_unused_gpu_is_mentioned(tmp_path, monkeypatch):
    monkeypatch.setattr(llama_cpp, "memory_gigabytes", lambda: 3.8)
    monkeypatch.setattr(choice.shutil, "which", lambda name: f"/usr/bin/{name}")
    write_model(file := tmp_path / "long.gguf", window=40_960)
    (model := LocalModel(str(file), cache_dir=tmp_path)).load(Event())
    assert model.window == 8192
    assert "cannot use your NVIDIA GPU" in model.status.notice
