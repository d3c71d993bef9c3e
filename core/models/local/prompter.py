"""Turns a request into tokens with the model's chat template."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from jinja2 import TemplateError

from ...errors import ModelError
from ...text import storable
from ..base import Message, Reasoning, Request

_SEAM = "\ufdd0"  # a noncharacter, which Unicode keeps for internal use; no token spans one
_THINK = "<think>"
_LANDMARK_SPACING = 256


@dataclass(frozen=True)
class Prompt:
    tokens: list[int]
    landmarks: frozenset[int]  # lengths at which later prompts are likely to part from this one
    opening: str  # the start of the reply, which is not generated
    # A word cut short is tokenised as the model never saw it. So the opening's last token is left
    # out, and the reply has to begin with one of the tokens that start with the same text.
    overlap: str = ""
    first_tokens: tuple[int, ...] = ()


class Prompter:
    def __init__(self, tokenizer: Any, end_tokens: set[int]) -> None:
        if not tokenizer.chat_template:
            raise ModelError("it has no chat template. Use the chat or instruct version of the model.")
        self.tokenizer = tokenizer
        self.reasoning: Reasoning = "off"
        self.backend = tokenizer.backend_tokenizer
        self.backend.no_truncation()
        self.backend.no_padding()
        self.vocab_size: int = self.backend.get_vocab_size()
        added = self.backend.get_added_tokens_decoder()
        # Qwen3.5's files name only one of its two ends.
        by_name = {i for i, token in added.items() if token.content in ("<|im_end|>", "<|endoftext|>")}
        self.end_tokens = (end_tokens | by_name | {tokenizer.eos_token_id}) - {None}
        controls = {token.content for token in added.values() if token.special} | {_THINK, "</think>"}
        self._controls = re.compile("|".join(map(re.escape, sorted(controls))))
        self._completions = lru_cache(256)(self._tokens_starting_like)

    def count(self, text: str) -> int:
        return len(self._encode(self._defuse(text)))

    def prompt(self, request: Request) -> Prompt:
        thinks = self.reasoning != "off" and request.schema is None  # a grammar leaves no place for it
        opening = "" if thinks or request.schema is not None else request.opening
        history = self._render(request.messages, thinks)
        if opening and history.rstrip().endswith(_THINK):  # a begun answer must not land in the reasoning
            history += "\n</think>\n\n"
        tokens = self._encode(history + self._defuse(opening))
        overlap = ""
        first_tokens: tuple[int, ...] = ()
        if opening and opening.endswith(last := self.backend.decode(tokens[-1:])):
            overlap, first_tokens = last, self._completions(tokens.pop())
        if history.rstrip().endswith(_THINK):  # some templates begin the model's reasoning for it
            opening = f"{_THINK}\n{opening}"
        turns = [at for at, token in enumerate(tokens, 1) if token in self.end_tokens]
        spaced = range(_LANDMARK_SPACING, len(tokens), _LANDMARK_SPACING)
        landmarks = frozenset({*turns[:1], *turns[-2:], *spaced[-2:], len(tokens) - 1})
        return Prompt(tokens, landmarks, opening, overlap, first_tokens)

    def _render(self, messages: tuple[Message, ...], thinks: bool) -> str:
        chat = [{"role": message.role, "content": self._defuse(message.content)} for message in messages]
        switch = {} if thinks and self.reasoning == "auto" else {"enable_thinking": thinks}
        try:
            text: str = self.tokenizer.apply_chat_template(
                chat, tokenize=False, add_generation_prompt=True, **switch
            )
        except TemplateError as error:
            if len(messages) < 2 or messages[0].role != "system":
                raise ModelError(f"The model's chat template refused the prompt: {error}") from error
            system, first, *rest = messages  # some templates, such as Gemma's, have no system role
            return self._render((Message("user", f"{system.content}\n\n{first.content}"), *rest), thinks)
        return text

    def _defuse(self, text: str) -> str:
        """Cut each control token in two, so that the model reads its characters as plain text."""
        return self._controls.sub(lambda found: found[0][0] + _SEAM + found[0][1:], storable(text))

    def _encode(self, text: str) -> list[int]:
        pieces = (self.backend.encode(piece, add_special_tokens=False) for piece in text.split(_SEAM))
        return [token for piece in pieces for token in piece.ids]

    def _tokens_starting_like(self, token: int) -> tuple[int, ...]:
        start = self.backend.id_to_token(token)
        vocabulary = self.backend.get_vocab(with_added_tokens=False)
        return tuple({token, *(other for text, other in vocabulary.items() if text.startswith(start))})
