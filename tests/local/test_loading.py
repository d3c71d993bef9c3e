import json
import shutil
import subprocess
import sys
from pathlib import Path
from threading import Event
from types import SimpleNamespace

import pytest
import torch
import transformers

from greenroom.core.errors import ModelError
from greenroom.core.models.local import DEFAULT_MODEL, LocalModel, download, int8, loading, weights

from .tiny import FAMILIES, SHAPE, ask, byte_tokenizer, complete, complete_together, reference_reply, whole

pytestmark = pytest.mark.slow

STAND_IN = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
needs_int8 = pytest.mark.skipif(not int8.kernel(), reason="torch has no 8-bit kernel for this CPU")


@pytest.fixture
def hub(monkeypatch, folder_of):
    """A hub that has only the stand-in, and calls `midway` during each download."""
    hub = SimpleNamespace(listings=[], midway=lambda: None)

    def list_files(name, **_):
        hub.listings.append(name)
        if name != STAND_IN:
            raise OSError("403 Forbidden")
        return [SimpleNamespace(filename="model.safetensors", file_size=4 * 10**9, will_download=True)]

    def fetch_weights(_, file, progress):
        with progress(total=4 * 10**9, initial=10**9):
            hub.midway()

    monkeypatch.setattr(download, "try_to_load_from_cache", lambda *_: None)
    monkeypatch.setattr(download, "snapshot_download", list_files)
    monkeypatch.setattr(download, "_download_resumably", fetch_weights)
    monkeypatch.setattr(download, "hf_hub_download", lambda _, name, **options: folder_of("llama") / name)
    return hub


def test_making_a_model_imports_neither_torch_nor_transformers():
    code = (
        "import sys; from greenroom.core.models.local import LocalModel; m = LocalModel(cache_dir=None);"
        "print(m.status.state, m.window > m.count('hi'), {'torch', 'transformers'} & set(sys.modules))"
    )
    output = subprocess.check_output([sys.executable, "-c", code], cwd=Path(__file__).parents[2], text=True)
    assert output == "idle True set()\n"


def test_the_default_falls_back_and_says_so_after_one_load_for_all_callers(hub, tmp_path):
    model = LocalModel(cache_dir=tmp_path)
    complete_together(model, [ask("Hi")] * 3)
    assert (model.status.name, model.status.state) == (STAND_IN, "ready")
    assert DEFAULT_MODEL in model.status.notice
    assert hub.listings == [DEFAULT_MODEL, STAND_IN]


def test_a_model_asked_for_by_name_has_no_stand_in_and_is_tried_again(hub, tmp_path):
    model = LocalModel(DEFAULT_MODEL, cache_dir=tmp_path)
    for _ in range(2):
        with pytest.raises(ModelError, match=f"{DEFAULT_MODEL}.*403 Forbidden"):
            model.load(Event())
    assert (model.status.state, hub.listings) == ("failed", [DEFAULT_MODEL] * 2)


def test_a_download_shows_progress_and_outlives_a_cancel(hub, tmp_path):
    model, cancel, go_on = LocalModel(STAND_IN, cache_dir=tmp_path), Event(), Event()
    hub.midway = lambda: (cancel.set(), go_on.wait(20))
    assert model.complete(ask("Hi"), print, cancel).finish == "cancelled"
    status = model.status
    assert (status.state, status.detail, status.progress) == ("downloading", "1.0 of 4.0 GB", 0.25)
    go_on.set()
    model.load(Event())
    assert (model.status.state, hub.listings) == ("ready", [STAND_IN])


@pytest.mark.parametrize("seconds", [0, 1])
def test_a_program_that_ends_while_its_model_loads_keeps_its_exit_status(seconds, folder_of, tmp_path):
    code = f"""
import pathlib, sys, threading, time
from greenroom.core.models.local import LocalModel
model = LocalModel(sys.argv[1], cache_dir=pathlib.Path(sys.argv[2]))
(no_wait := threading.Event()).set()
model.load(no_wait)
while not model.status.detail:
    time.sleep(0.01)
time.sleep({seconds})
sys.exit(2)
"""
    command = [sys.executable, "-c", code, folder_of("llama"), tmp_path]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (2, "")


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (shutil.rmtree, "no such folder"),
        (lambda folder: (folder / "model.safetensors").unlink(), "safetensors"),
        (lambda folder: (folder / "model.safetensors").write_text("cut short"), "header"),
        (lambda folder: (folder / "chat_template.jinja").unlink(), "no chat template"),
    ],
)
def test_a_bad_folder_gets_one_line_that_names_the_cause(damage, cause, folder_of, tmp_path):
    folder = shutil.copytree(folder_of("llama"), tmp_path / "model")
    damage(folder)
    with pytest.raises(ModelError, match=f"^Could not load the model {folder}: .*{cause}.*$"):
        LocalModel(str(folder), cache_dir=tmp_path).load(Event())


def test_without_the_kernel_the_model_runs_unquantised_and_says_so(folder_of, tmp_path, monkeypatch):
    monkeypatch.setattr(int8, "kernel", lambda: None)
    model = LocalModel(str(folder_of("llama")), precision="int8", cache_dir=tmp_path)
    model.load(Event())
    assert model.status.detail == "fp32 on cpu"
    assert "unquantised" in model.status.notice


@needs_int8
def test_quantised_weights_are_kept_and_a_damaged_or_unwritable_copy_does_no_harm(
    folder_of, tmp_path, monkeypatch
):
    def reply(cache_dir):
        return complete(LocalModel(str(folder_of("llama")), precision="int8", cache_dir=cache_dir), ask("Hi"))

    first = reply(tmp_path)
    damaged = next(tmp_path.rglob("*.safetensors"))
    damaged.write_text("cut short")
    assert reply(damaged / "not a folder") == first
    assert reply(tmp_path) == first
    monkeypatch.setattr(weights, "quantise", None)
    assert reply(tmp_path) == first


@needs_int8
def test_the_int8_product_does_not_overflow_on_the_largest_weights_and_inputs():
    spike = torch.eye(128)[:1]  # turns into a row of equal values
    assert int8.int8_layer(*int8.quantise(spike))(spike).item() == pytest.approx(1, abs=0.02)


def test_a_sharded_vision_language_checkpoint_loads_as_its_text_model(tmp_path):
    tokenizer = byte_tokenizer()
    config = transformers.Qwen3_5Config(
        text_config=SHAPE | FAMILIES["qwen3_5_text"] | {"vocab_size": len(tokenizer)},
        vision_config={"depth": 1, "hidden_size": 16, "intermediate_size": 16, "num_heads": 2},
    )
    transformers.set_seed(0)
    transformers.Qwen3_5ForConditionalGeneration(config).save_pretrained(tmp_path, max_shard_size="300KB")
    tokenizer.save_pretrained(tmp_path)
    model = LocalModel(str(tmp_path), precision="fp32", cache_dir=tmp_path)
    assert whole(complete(model, ask("Hi")).text) == reference_reply(tmp_path, model.generator, ask("Hi"))


def test_a_real_model_writes_code_and_a_verdict(tmp_path):
    model = LocalModel("HuggingFaceTB/SmolLM2-135M-Instruct", cache_dir=tmp_path)
    task = "Write a Python function that returns the sum of a and b."
    code = complete(model, ask(task, opening="```python\ndef add(a, b):", stop=("```",), max_tokens=40))
    assert "return a + b" in code.text
    verdict = complete(model, ask(task, code.text, "Is it right?", schema={"enum": ["yes", "no"]}))
    assert json.loads(verdict.text) in ("yes", "no")
    assert (model.status.parameters, model.status.small) == (134_515_008, True)
    assert verdict.usage.cached_tokens >= code.usage.prompt_tokens


@pytest.mark.parametrize("rows", [1, 40])
def test_int8_works_without_the_deprecated_operator(rows):
    weight, x = torch.randn(96, 256), torch.randn(rows, 256)
    error = int8.WeightsOnly(*int8.quantise(weight))(x) - x @ weight.T
    assert error.norm() < 0.03 * (x @ weight.T).norm()


def test_a_gpu_that_cannot_hold_the_model_gives_way_to_the_cpu(folder_of, tmp_path, monkeypatch):
    choose, load = loading._choose, loading._load

    def full(folder, device, *rest):
        if device.type == "cuda":
            raise torch.OutOfMemoryError("CUDA out of memory")
        return load(folder, device, *rest)

    monkeypatch.setattr(loading, "_load", full)
    monkeypatch.setattr(
        loading, "_choose", lambda p: (torch.device("cuda"), "bf16", "") if p == "auto" else choose(p)
    )
    (model := LocalModel(str(folder_of("llama")), cache_dir=tmp_path)).load(Event())
    assert model.status.detail == "int8 on cpu"
    assert "out of memory" in model.status.notice
