"""Any other architecture, run by transformers' own code, one sequence at a time."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from transformers import AutoModelForCausalLM, DynamicCache, DynamicLayer
from transformers.utils import logging

from .network import Feed
from .weights import Weights


@dataclass(eq=False)
class GenericState:
    cache: Any
    network: "GenericNetwork"
    tokens: list[int] = field(default_factory=list)

    @property
    def nbytes(self) -> int:
        return self.network.bytes_for(len(self.tokens))

    def reusable(self, length: int) -> int:
        return length if self.network.can_rewind or length == len(self.tokens) else 0

    def rewind(self, length: int) -> None:
        if length < len(self.tokens):
            self.cache.crop(length - len(self.tokens))
            del self.tokens[length:]

    def fork(self, length: int) -> "GenericState":
        twin = GenericState(deepcopy(self.cache), self.network, list(self.tokens))
        twin.rewind(length)
        return twin


class GenericNetwork:
    def __init__(self, folder: Path, weights: Weights, on_progress: Callable[[float], None]) -> None:
        precision = weights.precision
        logging.disable_progress_bar()
        # By default, transformers may download compiled kernels from the hub, and run them.
        dtype = precision.storage_dtype
        model: Any = AutoModelForCausalLM.from_pretrained(folder, dtype=dtype, use_kernels=False)
        if precision.int8:
            _quantise_layers(model, weights, on_progress)
            model.float()
        self._model = model.to(precision.device)
        config = model.config.get_text_config()
        self.vocab_size: int = config.vocab_size
        # Cutting a sliding window or a recurrent state short gives wrong answers, at times silently.
        self.can_rewind = all(type(layer) is DynamicLayer for layer in self.new_state().cache.layers)
        heads = config.num_attention_heads
        head_size = getattr(config, "head_dim", None) or config.hidden_size // heads
        width = 2 * (getattr(config, "num_key_value_heads", None) or heads) * head_size
        self._bytes_per_token: int = config.num_hidden_layers * width * precision.dtype.itemsize

    def new_state(self) -> GenericState:
        return GenericState(DynamicCache(config=self._model.config), self)

    def bytes_for(self, length: int) -> int:
        return length * self._bytes_per_token

    def forward(self, feeds: Sequence[Feed[GenericState]]) -> Tensor:
        logits = []
        for feed in feeds:
            tokens = torch.tensor([feed.tokens], device=self._model.device)
            output = self._model(
                tokens, cache=feed.state.cache, use_cache=True, logits_to_keep=feed.outputs or 1
            )
            feed.state.tokens += feed.tokens
            logits.append(output.logits[0, output.logits.shape[1] - feed.outputs :])
        return torch.cat(logits).float().cpu()


def _quantise_layers(model: Any, weights: Weights, on_progress: Callable[[float], None]) -> None:
    """Quantise each linear layer but the output's, whose rounding would change the token chosen."""
    names = [
        name
        for name, module in model.named_modules()
        if type(module) is torch.nn.Linear and module is not model.get_output_embeddings()
    ]
    for done, name in enumerate(names, 1):
        linear = model.get_submodule(name)
        bias = None if linear.bias is None else linear.bias.detach().float()
        model.set_submodule(name, weights.int8_linear(name, linear.weight.detach, bias))
        on_progress(done / len(names))
