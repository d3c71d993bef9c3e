"""From the last hidden state to a score for every token."""

from functools import partial
from typing import Any

import torch
from torch import Tensor

from .norm import Norm
from .weights import Linear, Weights

_RESCORED = 24


class Head:
    """With int8 weights, the rough scores only pick the likeliest tokens, which are scored exactly."""

    def __init__(self, config: Any, weights: Weights, embeddings: Tensor) -> None:
        self._norm = Norm(config, weights, "norm")
        self._exact = embeddings
        if "lm_head.weight" in weights and not config.tie_word_embeddings:
            self._exact = weights.tensor("lm_head.weight", embeddings.dtype)
        self._rough = weights.precision.int8
        self._score: Linear
        if self._rough:
            self._score = weights.int8_linear("lm_head", lambda: self._exact, None)
        else:
            self._score = partial(torch.nn.functional.linear, weight=self._exact)

    def __call__(self, x: Tensor) -> Tensor:
        x = self._norm(x)
        logits = self._score(x)
        if self._rough:
            likeliest = logits.topk(_RESCORED, sorted=False).indices
            logits.scatter_(1, likeliest, self._exact[likeliest].float().mul_(x[:, None]).sum(-1))
        return logits
