"""Picks the next token from the logits."""

import random

import numpy as np
import torch
from torch import Tensor

from ..base import Sampling


class Sampler:
    """Draws one random number for each token, so a seed fixes the reply however it was scheduled."""

    def __init__(self, sampling: Sampling, seed: int | None) -> None:
        self._sampling = sampling
        self._random = random.Random(seed)
        self._used: set[int] = set()

    def pick(self, logits: Tensor) -> int:
        """May overwrite the logits."""
        if self._sampling.presence_penalty and self._used:
            logits[list(self._used)] -= self._sampling.presence_penalty
        token = self._draw(logits) if self._sampling.temperature else int(logits.numpy().argmax())
        self._used.add(token)
        return token

    def _draw(self, logits: Tensor) -> int:
        sampling = self._sampling
        best, tokens = torch.topk(logits, min(sampling.top_k or len(logits), len(logits)))
        scores = best.numpy().astype(np.float64)
        cumulative = np.exp((scores - scores[0]) / sampling.temperature).cumsum()
        nucleus = cumulative[cumulative.searchsorted(sampling.top_p * cumulative[-1])]
        return int(tokens[cumulative.searchsorted(self._random.random() * nucleus)])
