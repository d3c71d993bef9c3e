"""Which local model suits this machine."""

import os
import platform
import re
import shutil
from importlib.util import find_spec

from ...phrases import phrase

DEFAULT_MODEL = "Qwen/Qwen3-1.7B"
# Each default, and what stands in when it cannot be downloaded.
_FOR_TORCH = DEFAULT_MODEL, "HuggingFaceTB/SmolLM2-1.7B-Instruct"
_FOR_LLAMA_CPP = "ggml-org/Qwen3-1.7B-GGUF:Q4_K_M", "HuggingFaceTB/SmolLM2-1.7B-Instruct-GGUF:Q4_K_M"
# By the gigabytes of memory that leave room for a browser and an editor beside it.
# docs/models.md has the published results that these rest on.
_BY_MEMORY = {
    30: "unsloth/Qwen3.6-35B-A3B-GGUF:UD-Q4_K_M",
    14: "unsloth/Qwen3.5-9B-GGUF:Q4_K_M",
    7: "unsloth/Qwen3.5-4B-GGUF:Q4_K_M",
    0: _FOR_LLAMA_CPP[0],
}
INSTALL_GGUF = 'pip install ".[gguf]"'


def is_gguf(name: str) -> bool:
    return name.lower().endswith(".gguf") or bool(re.fullmatch(r"[\w.-]+/[\w.-]+:[\w.-]+", name))


def has_llama_cpp() -> bool:
    return find_spec("xllamacpp") is not None


def gpu_advice() -> str:
    """Tell the owner of an NVIDIA GPU if llama.cpp would not use it, as its usual build cannot."""
    if not shutil.which("nvidia-smi"):
        return ""
    if has_llama_cpp():
        import xllamacpp  # type: ignore[import-untyped,unused-ignore]

        if any("GPU" in device["type"].name for device in xllamacpp.get_device_info()):
            return ""
    return phrase("model.no_gpu_build")


def defaults(precision: str) -> tuple[str, str]:
    """Return the default model and its stand-in. Off x86, where torch's int8 is slow, they are GGUF."""
    is_fast = find_spec("torch") and (platform.machine() in ("x86_64", "AMD64") or shutil.which("nvidia-smi"))
    return _FOR_LLAMA_CPP if precision == "auto" and not is_fast and has_llama_cpp() else _FOR_TORCH


def memory_gigabytes() -> float:
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30


def advised(gigabytes: float) -> str:
    return next(model for least, model in _BY_MEMORY.items() if gigabytes >= least)
