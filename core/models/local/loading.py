"""Puts a generator together from a model's folder, on the best device there is."""

import json
import math
import re
from collections.abc import Callable
from pathlib import Path
from threading import Thread
from typing import Any

import torch
from safetensors import safe_open

from ...errors import ModelError, cause_of
from ...phrases import phrase
from . import architectures, decoder, int8
from .generator import Generator
from .network import Network
from .pages import use_large_pages
from .prompter import Prompter
from .scheduler import Limits
from .weights import Precision, Weights

_DTYPES = {"bf16": torch.bfloat16, "fp16": torch.float16, "fp32": torch.float32}
_STATE_BYTES = 3 * 2**29  # 1.5 GiB: 8,192 tokens of SmolLM2-1.7B, or 14,336 of Qwen3-1.7B


def load_generator(
    folder: Path, precision: str, cache_dir: Path, on_progress: Callable[[float], None]
) -> tuple[Generator, str, str]:
    """Return the generator, how it runs ("int8 on cpu"), and a notice if that was not asked for."""
    device, name, notice = _choose(precision)
    try:
        return *_load(folder, device, name, cache_dir, on_progress), notice
    except RuntimeError as error:  # such as too little memory
        if device.type == "cpu" or precision != "auto":
            raise
        notice = phrase("model.back_to_cpu", cause=cause_of(error))
    device, name, _ = _choose("int8")
    return *_load(folder, device, name, cache_dir, on_progress), notice


def count_parameters(folder: Path) -> int:
    total = 0
    for file in folder.glob("model*.safetensors"):
        with safe_open(file, "pt") as tensors:
            total += sum(math.prod(tensors.get_slice(name).get_shape()) for name in tensors.keys())  # noqa: SIM118
    return total


def _load(
    folder: Path, device: torch.device, name: str, cache_dir: Path, on_progress: Callable[[float], None]
) -> tuple[Generator, str]:
    if device.type == "cuda" and _is_too_old():
        raise RuntimeError("it is too old for this build of torch")
    weights = Weights(folder, Precision(device, _DTYPES.get(name, torch.float32), name == "int8"), cache_dir)
    with weights.packing_ahead():
        config, prompter = _describe(folder)
    network: Network[Any]
    if architectures.suits(config):
        network = decoder.Decoder(config, weights, on_progress)
    else:
        from .generic import GenericNetwork  # transformers' model classes take seconds to import

        network = GenericNetwork(folder, weights, on_progress)
    if name == "int8":
        Thread(target=use_large_pages, daemon=True).start()
    return Generator(network, prompter, _limits(config, network, device)), f"{name} on {device.type}"


def _is_too_old() -> bool:
    """Whether torch has no code for this GPU, which would load the weights and then fail."""
    built = [int(number) // 10 for arch in torch.cuda.get_arch_list() for number in re.findall(r"\d+", arch)]
    return bool(built) and not torch.version.hip and torch.cuda.get_device_capability()[0] < min(built)


def _describe(folder: Path) -> tuple[Any, Prompter]:
    from transformers import AutoConfig, AutoTokenizer  # takes seconds

    config = AutoConfig.from_pretrained(folder, trust_remote_code=False).get_text_config()
    if getattr(config, "quantization_config", None):
        raise ModelError("its weights are already quantised. Use the original model.")
    tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
    return config, Prompter(tokenizer, _end_tokens(folder))


def _choose(precision: str) -> tuple[torch.device, str, str]:
    cpu = torch.device("cpu")
    if precision != "int8" and torch.cuda.is_available():
        # cuDNN's attention builds a plan for each new shape, and ours change every few tokens.
        torch.backends.cuda.enable_cudnn_sdp(False)
        native = "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "fp16"
        return torch.device("cuda"), native if precision == "auto" else precision, ""
    if precision != "int8" and torch.backends.mps.is_available():
        return torch.device("mps"), "fp16" if precision == "auto" else precision, ""
    if precision in _DTYPES:
        return cpu, precision, ""
    if int8.kernel():
        return cpu, "int8", ""
    return cpu, "fp32", phrase("model.no_int8")


def _limits(config: Any, network: Network[Any], device: torch.device) -> Limits:
    state_bytes = torch.cuda.mem_get_info()[0] // 2 if device.type == "cuda" else _STATE_BYTES
    affordable = next((n for n in range(32768, 4096, -1024) if network.bytes_for(n) <= state_bytes), 4096)
    is_avx2 = device.type == "cpu" and torch.backends.cpu.get_cpu_capability() == "AVX2"
    return Limits(
        window=min(getattr(config, "max_position_embeddings", affordable), affordable),
        state_bytes=state_bytes,
        step_tokens=72 if device.type == "cpu" else 1024,
        least_chance=0.25 if is_avx2 else Limits.least_chance,  # each further row adds a third to a pass
    )


def _end_tokens(folder: Path) -> set[int]:
    files = [file for file in (folder / "config.json", folder / "generation_config.json") if file.exists()]
    stated = [json.loads(file.read_bytes()).get("eos_token_id") for file in files]
    return {token for ids in stated if ids is not None for token in (ids if isinstance(ids, list) else [ids])}
