"""Qwen3.5's recurrent layer, the gated delta rule, over a packed batch."""

from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import silu, softplus

from .attention import Batch, Span
from .norm import Norm
from .weights import Weights


class GatedDelta:
    def __init__(self, config: Any, weights: Weights, index: int) -> None:
        name = f"layers.{index}.linear_attn"
        self._index = index
        self._key_heads, self._key_size = config.linear_num_key_heads, config.linear_key_head_dim
        self._heads, self._value_size = config.linear_num_value_heads, config.linear_value_head_dim
        self._project = weights.linear(f"{name}.in_proj_qkv", f"{name}.in_proj_z")
        # Two numbers a head decide what it forgets and learns: too few and too sensitive to quantise.
        self._rates = torch.cat([weights.tensor(f"{name}.in_proj_{x}.weight", torch.float32) for x in "ab"])
        self._taps = weights.tensor(f"{name}.conv1d.weight")[:, 0].T.contiguous()
        self._decay = -weights.tensor(f"{name}.A_log", torch.float32).exp()
        self._decay_bias = weights.tensor(f"{name}.dt_bias", torch.float32)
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
        """Token by token: any position can be a snapshot, and the cut into passes changes nothing."""
        snapshots, start = span.state.snapshots, span.positions.start
        earlier, matrix = snapshots[start][self._index]
        inputs = torch.cat((earlier, qkv))
        queries, keys, values = self._convolve(inputs, len(x))
        outputs = []
        for step, (row, query, key, value) in enumerate(zip(x, queries, keys, values, strict=True), 1):
            forget, learn = (self._rates @ row).chunk(2)
            matrix = matrix * (self._decay * softplus(forget + self._decay_bias)).exp()[:, None, None]
            surprise = (value - key @ matrix) * learn.sigmoid()[:, None, None]
            matrix.addcmul_(key.mT, surprise)
            outputs.append(query @ matrix)
            if start + step in snapshots:
                snapshots[start + step][self._index] = inputs[step : step + len(earlier)].clone(), matrix
        return torch.stack(outputs).squeeze(2)

    def _convolve(self, inputs: Tensor, count: int) -> tuple[Tensor, Tensor, Tensor]:
        """Queries, keys and values, each as [tokens, heads, 1, size]."""
        terms = [inputs[lag : lag + count] * tap for lag, tap in enumerate(self._taps)]
        qkv = silu(sum(terms[1:], terms[0])).float()
        pairs, values = qkv.tensor_split([2 * self._key_heads * self._key_size], -1)
        pairs = pairs.view(count, -1, 1, self._key_size)
        pairs = pairs * (pairs.square().sum(-1, keepdim=True) + 1e-6).rsqrt()
        queries, keys = pairs.repeat_interleave(self._heads // self._key_heads, 1).chunk(2, 1)
        return queries * self._key_size**-0.5, keys, values.view(count, self._heads, 1, -1)
