"""A model's size, and what follows from it: whether it reasons, gets tools, and how it samples."""

import re
from typing import Literal

from msgspec.structs import replace

from .base import Model, Reasoning, Sampling

Style = Literal["auto", "tools", "drafts"]

TOOLS_WINDOW = 16_000  # tokens. In fewer, the files that an agent reads push out its earlier steps
SMALL_PARAMETERS = 5 * 10**9
# "7B", "135M", "8x7B" or Gemma's "E4B", but not the "A3B" that counts a mixture's active part.
_SIZE = re.compile(r"(?<![a-z\d.])e?(?:(\d+)x)?(\d+(?:\.\d+)?)([mbt])(?![a-z\d])", re.IGNORECASE)
_UNITS = {"m": 10**6, "b": 10**9, "t": 10**12}


def parameters_in(label: str) -> int | None:
    """Read the size from a name such as `qwen3:1.7b`. The largest figure counts, as "1M" may be a window."""
    sizes = [int(n or 1) * float(size) * _UNITS[unit.lower()] for n, size, unit in _SIZE.findall(label)]
    return round(max(sizes)) if sizes and max(sizes) >= 10**8 else None


def is_small(parameters: int | None) -> bool:
    return parameters is not None and parameters < SMALL_PARAMETERS


def reasoning_for(chosen: Reasoning, parameters: int | None) -> Reasoning:
    """Switch reasoning off for a small model, which loops when it thinks. Others keep their own default."""
    return "off" if chosen == "auto" and is_small(parameters) else chosen


def suits_tools(model: Model) -> bool:
    """Whether the model, once loaded, does better with tools than with drafts."""
    return model.status.calls_tools and not model.status.small and model.window >= TOOLS_WINDOW


def as_advised(sampling: Sampling, model: str) -> Sampling:
    """Lower top_p to the 0.8 that Qwen advises for its models that do not think."""
    thinks = not (is_small(parameters_in(model)) or re.search("coder|instruct", model, re.IGNORECASE))
    if re.search("qwen-?3", model, re.IGNORECASE) and not thinks and sampling.top_p == Sampling().top_p:
        return replace(sampling, top_p=0.8)
    return sampling
