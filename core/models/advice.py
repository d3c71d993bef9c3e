"""Sampling that a model's makers advise, for what a team leaves at the default."""

import re

from msgspec.structs import replace

from .base import Sampling
from .size import is_small, parameters_in


def as_advised(sampling: Sampling, model: str) -> Sampling:
    """Lower top_p to the 0.8 that Qwen advises for its models that do not think."""
    thinks = not (is_small(parameters_in(model)) or re.search("coder|instruct", model, re.IGNORECASE))
    if re.search("qwen-?3", model, re.IGNORECASE) and not thinks and sampling.top_p == Sampling().top_p:
        return replace(sampling, top_p=0.8)
    return sampling
