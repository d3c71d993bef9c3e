"""Qwen3.5's recurrent layer, the gated delta rule, over a packed batch."""

from itertools import pairwise
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import silu, softplus

from .attention import Batch, Span
from .norm import Norm
from .weights import Weights

_CHUNK = 128


class GatedDelta:
    def __init__(self, config: Any, weights: Weights, index: int) -> None:
        name = f"layers.{index}.linear_attn"
        self._index = index
        # Only token by token do the bits not depend on the cut into passes, which int8 needs.
        self._chunk = 1 if weights.precision.int8 else _CHUNK
        self._key_heads, self._key_size = config.linear_num_key_heads, config.linear_key_head_dim
        self._heads, self._value_size = config.linear_num_value_heads, config.linear_value_head_dim
        self._project = weights.linear(f"{name}.in_proj_qkv", f"{name}.in_proj_z")
        # Two numbers a head decide what it forgets and learns: too few and too sensitive to quantise.
        self._rates = torch.cat([weights.tensor(f"{name}.in_proj_{x}.weight", torch.float32) for x in "ab"])
        self._taps = weights.tensor(f"{name}.conv1d.weight")[:, 0].T.contiguous()
        self._decay = -weights.tensor(f"{name}.A_log", torch.float32).exp()[:, None, None]
        self._decay_bias = weights.tensor(f"{name}.dt_bias", torch.float32)[:, None, None]
        self._norm = Norm(config, weights, f"{name}.norm")
        self._output = weights.linear(f"{name}.out_proj")

    def blank(self) -> tuple[Tensor, Tensor]:
        """The layer's snapshot before any token."""
        return torch.zeros_like(self._taps[1:]), self._rates.new_zeros(
            self._heads, self._key_size, self._value_size
        )

    def __call__(self, x: Tensor, batch: Batch) -> Tensor:
        qkv, gates = self._project(x).tensor_split([self._taps.shape[1]], -1)
        mixed = torch.cat([self._scan(x[span.rows].float(), qkv[span.rows], span) for span in batch.spans])
        return self._output(self._norm(mixed).to(x.dtype).flatten(1) * silu(gates))

    def _scan(self, x: Tensor, qkv: Tensor, span: Span) -> Tensor:
        """Run one sequence through the rule, in chunks that end wherever a snapshot is wanted."""
        snapshots, start = span.state.snapshots, span.positions.start
        earlier, matrix = snapshots[start][self._index]
        inputs = torch.cat((earlier, qkv))
        parts = x, *self._convolve(inputs, len(x))
        ends = {at - start for at in snapshots if at > start} | set(range(0, len(x), self._chunk))
        outputs = []
        for first, end in pairwise(sorted(ends)):
            advance = self._step if end - first == 1 else self._leap
            output, matrix = advance(matrix, *(part[first:end] for part in parts))
            outputs.append(output)
            if start + end in snapshots:
                snapshots[start + end][self._index] = inputs[end : end + len(earlier)].clone(), matrix
        return torch.cat(outputs)

    def _step(self, matrix: Tensor, x: Tensor, *qkv: Tensor) -> tuple[Tensor, Tensor]:
        """Apply the rule to one token. Return its output and the new matrix."""
        query, key, value = (part.transpose(0, 1) for part in qkv)
        log_kept, learn = self._gates(x)
        matrix = matrix * log_kept.exp()
        matrix.addcmul_(key.mT, (value - key @ matrix) * learn)
        return (query @ matrix).transpose(0, 1), matrix

    def _leap(self, matrix: Tensor, x: Tensor, *qkv: Tensor) -> tuple[Tensor, Tensor]:
        """Apply the rule to many tokens at once, by solving a triangular system."""
        queries, keys, values = (part.transpose(0, 1) for part in qkv)
        log_kept, learn = self._gates(x)
        log_kept = log_kept.cumsum(1)
        kept, fading = log_kept.exp(), (log_kept - log_kept.mT).exp().tril()
        written = torch.linalg.solve_triangular(
            keys @ keys.mT * fading * learn,
            (values - keys @ matrix * kept) * learn,
            upper=False,
            unitriangular=True,
        )
        outputs = queries @ matrix * kept + (queries @ keys.mT * fading) @ written
        return outputs.transpose(0, 1), matrix * kept[:, -1:] + (keys.mT * fading[:, -1:]) @ written

    def _gates(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """The logarithm of what a head keeps, and how much it learns, each as [heads, tokens, 1]."""
        forget, learn = (self._rates @ x.T)[..., None].chunk(2)
        return self._decay * softplus(forget + self._decay_bias), learn.sigmoid()

    def _convolve(self, inputs: Tensor, count: int) -> tuple[Tensor, Tensor, Tensor]:
        """Queries, keys and values, each as [tokens, heads, size]."""
        terms = [inputs[lag : lag + count] * tap for lag, tap in enumerate(self._taps)]
        qkv = silu(sum(terms[1:], terms[0])).float()
        pairs, values = qkv.tensor_split([2 * self._key_heads * self._key_size], -1)
        pairs = pairs.view(count, -1, self._key_size)
        pairs = pairs * (pairs.square().sum(-1, keepdim=True) + 1e-6).rsqrt()
        queries, keys = pairs.repeat_interleave(self._heads // self._key_heads, 1).chunk(2, 1)
        return queries * self._key_size**-0.5, keys, values.view(count, self._heads, -1)
