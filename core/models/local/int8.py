"""Linear layers with 8-bit weights and inputs. All that depends on torch's 8-bit operators is here.

A few channels of a language model's activations are far larger than the rest, and would use up the
8-bit range. So weights and inputs are both turned by one orthogonal matrix, which leaves their
product as it was and spreads those channels over their neighbours.
"""

import math
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import cache

import torch
from torch import Tensor
from torch.nn.functional import pad

_BLOCK = 128
_LEVELS = 127
_ROW_MULTIPLE = 4  # BLAS rounds left-over rows differently, and a row's result must not depend on the batch
_FEW_ROWS = 16
_ROWS_AT_ONCE = 512  # keeps the float copies made while quantising small

warnings.filterwarnings("ignore", message=".*quantized tensor creation functions.*")


class Int8Linear(torch.nn.Module):
    bias: Tensor | None = None

    def forward(self, x: Tensor) -> Tensor:
        y = self.product(_rotate(x))
        return y if self.bias is None else y.add_(self.bias)

    def product(self, x: Tensor) -> Tensor:
        raise NotImplementedError


class Fbgemm(Int8Linear):
    """The fastest, but only for x86, and torch has deprecated its tensors."""

    def __init__(self, levels: Tensor, scales: Tensor) -> None:
        super().__init__()
        torch.backends.quantized.engine = "fbgemm"
        zero_points = torch.zeros(len(scales), dtype=torch.long)
        weight = torch._empty_per_channel_affine_quantized(
            levels.shape, scales=scales.double(), zero_points=zero_points, axis=0, dtype=torch.qint8
        )
        # The weight takes over the levels' memory, so nothing is copied.
        weight.set_(levels.untyped_storage(), levels.storage_offset(), levels.shape, levels.stride())
        self._packed = torch.ops.quantized.linear_prepack(weight, None)
        self._product = torch.ops.quantized.linear_with_input_q_dq_qweight_dq_output_fp32.default

    def product(self, x: Tensor) -> Tensor:
        # Each row has its own scale and the operator's range is fixed, so no row affects another.
        peak = x.abs().amax(-1, keepdim=True).clamp_min_(1e-30)
        y: Tensor = self._product(x.div_(peak), 1 / _LEVELS, 128, self._packed).mul_(peak)
        return y


class WeightsOnly(Int8Linear):
    """For any CPU. It reads as few bytes, but its arithmetic is in floats."""

    def __init__(self, levels: Tensor, scales: Tensor) -> None:
        super().__init__()
        self._levels, self._scales = levels.clone(), scales  # the kernel needs aligned memory
        self._ones = torch.ones(len(scales), dtype=torch.bfloat16)  # scales would lose digits in 16 bits

    def product(self, x: Tensor) -> Tensor:
        if x.ndim == 2 and len(x) <= _FEW_ROWS and not x.shape[1] % 16:
            y = torch._weight_int8pack_mm(x.bfloat16(), self._levels, self._ones).float()
        else:
            y = torch.cat([x @ part.float().T for part in self._levels.split(_ROWS_AT_ONCE)], -1)
        return y.mul_(self._scales)


def quantise(weight: Tensor) -> tuple[Tensor, Tensor]:
    """Rotate a weight, and return it as int8 levels with one scale for each output."""
    levels = torch.empty(weight.shape, dtype=torch.int8)
    scales = torch.empty(len(weight))
    for start in range(0, len(weight), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        turned = _rotate(weight[rows].float())
        # AVX2 adds the products of two neighbours in 16 bits. While their weights sum to at most
        # 128 that cannot overflow, and the inputs may use all 8 bits instead of the usual 7.
        pairs = turned[:, :-1:2] + turned[:, 1::2]
        peak = torch.maximum(turned.abs().amax(1), pairs.abs().amax(1))
        scales[rows] = peak.clamp_min(1e-30) / _LEVELS
        levels[rows] = turned.div_(scales[rows, None]).round_()
    return levels, scales


@cache
def kernel() -> Callable[[Tensor, Tensor], Int8Linear] | None:
    """Return the first kernel that this torch has, and that gives the right product on this CPU."""
    weight, x = torch.randn(2, 16, _BLOCK, generator=torch.Generator().manual_seed(0))
    for kind in Fbgemm, WeightsOnly:
        with suppress(RuntimeError, AttributeError):
            if (kind(*quantise(weight))(x) - x @ weight.T).norm() < 0.05 * (x @ weight.T).norm():
                return kind
    return None


def int8_layer(levels: Tensor, scales: Tensor) -> Int8Linear:
    return (kernel() or WeightsOnly)(levels, scales)


def _rotate(x: Tensor) -> Tensor:
    block = math.gcd(x.shape[-1], _BLOCK)
    blocks = x.reshape(-1, block)
    if missing := -len(blocks) % _ROW_MULTIPLE:
        return torch.mm(pad(blocks, (0, 0, 0, missing)), _hadamard(block))[:-missing].view(x.shape)
    return torch.mm(blocks, _hadamard(block)).view(x.shape)


@cache
def _hadamard(size: int) -> Tensor:
    if size == 1:
        return torch.ones(1, 1)
    return torch.kron(_hadamard(size // 2), torch.tensor([[1.0, 1.0], [1.0, -1.0]]) / math.sqrt(2))
