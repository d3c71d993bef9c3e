"""RMS normalisation."""

from typing import Any

import torch
from torch import Tensor

from .weights import Weights


class Norm:
    def __init__(self, config: Any, weights: Weights, name: str) -> None:
        gain = weights.tensor(f"{name}.weight", torch.float32)
        if config.model_type == "qwen3_5_text" and "linear_attn" not in name:
            gain += 1  # these are stored as offsets from one
        # x / sqrt(mean(x²) + eps) is x * sqrt(n) / hypot(|x|, sqrt(n * eps)), in half the operations.
        self._gain = gain * len(gain) ** 0.5
        self._floor = gain.new_tensor((len(gain) * config.rms_norm_eps) ** 0.5)

    def __call__(self, x: Tensor) -> Tensor:
        length = torch.linalg.vector_norm(x, dim=-1, keepdim=True, dtype=torch.float32)
        return (x * self._gain).div_(length.hypot_(self._floor)).to(x.dtype)
