"""Holds a reply to a JSON Schema, with llguidance."""

import torch
from llguidance import LLMatcher, LLTokenizer
from torch import Tensor

from ...errors import ModelError
from ..base import Schema
from .prompter import Prompter


class Grammar:
    def __init__(self, matcher: LLMatcher) -> None:
        self._matcher = matcher
        self._check()

    @property
    def complete(self) -> bool:
        return self._matcher.is_stopped()

    def restrict(self, logits: Tensor) -> None:
        allowed = torch.frombuffer(bytearray(self._matcher.compute_logit_bias()), dtype=torch.uint8)
        self._check()
        logits.masked_fill_(allowed[: len(logits)] == 0, -torch.inf)

    def accept(self, token: int) -> None:
        self._matcher.consume_token(token)
        self._check()

    def forced(self) -> list[int]:
        """Return the tokens that have to come next, so that the model need not be asked for them."""
        return self._matcher.compute_ff_tokens()

    def _check(self) -> None:
        if self._matcher.is_error():
            cause = self._matcher.get_error().partition("\n")[0]
            raise ModelError(f"The answer's schema cannot be enforced: {cause}")


class Grammars:
    def __init__(self, prompter: Prompter, vocab_size: int) -> None:
        self._prompter = prompter
        self._vocab_size = vocab_size
        self._vocabulary: LLTokenizer | None = None

    def compile(self, schema: Schema) -> Grammar:
        # Free whitespace lets a small model write nothing else. One space is what it has seen most.
        source = LLMatcher.grammar_from_json_schema(
            schema, overrides={"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}
        )
        return Grammar(LLMatcher(self.prepare(), source, log_level=0))

    def prepare(self) -> LLTokenizer:
        """Index the vocabulary on first use, which is slow."""
        if self._vocabulary is None:
            backend, ends = self._prompter.backend, sorted(self._prompter.end_tokens)
            size = max(self._vocab_size, backend.get_vocab_size())
            self._vocabulary = LLTokenizer(backend.to_str(), n_vocab=size, eos_token=ends)
        return self._vocabulary
