"""One reply as it grows: picks its tokens, turns them into text, and knows when it is over."""

from queue import SimpleQueue

import torch
from tokenizers.decoders import DecodeStream
from torch import Tensor

from ..base import Finish, Request
from ..loops import is_looping
from .grammar import Grammar
from .prompter import Prompt, Prompter
from .sampler import Sampler


class Reply:
    """Written by the scheduler's thread. The caller's thread reads `updates`, and may set `abandoned`."""

    def __init__(
        self, request: Request, prompt: Prompt, prompter: Prompter, grammar: Grammar | None, window: int
    ) -> None:
        self.prompt = prompt
        self.tokens = list(prompt.tokens)
        self.room = min(request.sampling.max_tokens, window - len(prompt.tokens))
        self.generated = 0
        self.cached = 0
        self.finish: Finish | None = None
        self.abandoned = False
        self.updates: SimpleQueue[str | Exception | None] = SimpleQueue()  # None is the end
        self._prompter = prompter
        self._grammar = grammar
        self._sampler = Sampler(request.sampling, request.seed)
        self._stops = [stop for stop in request.stop if stop] if prompt.opening and not grammar else []
        self._decoder = DecodeStream(self.tokens[-4:] if prompt.opening else [], skip_special_tokens=True)
        self._overlap = len(prompt.overlap)
        self._text = ""
        self._sent = 0
        self._add_forced()

    def advance(self, logits: Tensor) -> None:
        """Add the token that these logits lead to, and any that the grammar forces after it."""
        logits = logits[: self._prompter.vocab_size]  # rows beyond it are padding and have no text
        if self._grammar:
            self._grammar.restrict(logits)
        elif not self.generated and (allowed := list(self.prompt.first_tokens)):
            logits = torch.full_like(logits, -torch.inf).index_put_((torch.tensor(allowed),), logits[allowed])
        self._add(self._sampler.pick(logits))
        self._add_forced()

    def _add_forced(self) -> None:
        for token in self._grammar.forced() if self._grammar and not self.finish else ():
            if not self.finish:
                self._add(token)

    def _add(self, token: int) -> None:
        self.tokens.append(token)
        self.generated += 1
        if token in self._prompter.end_tokens:
            return self._end("stop")
        if self._grammar:
            self._grammar.accept(token)
        piece = self._decoder.step(self._prompter.backend, token) or ""
        self._text += piece[self._overlap :]
        self._overlap = max(0, self._overlap - len(piece))
        if stops := [at for stop in self._stops if (at := self._text.find(stop, self._sent)) >= 0]:
            self._text = self._text[: min(stops)]
            return self._end("stop")
        if self._grammar and self._grammar.complete:
            return self._end("stop")
        if self.generated >= self.room:
            return self._end("length")
        if is_looping(self._text):
            return self._end("loop")
        return self._send(len(self._text) - self._undecided())

    def _undecided(self) -> int:
        """How many of the last characters may yet turn out to begin a stop string."""
        sizes = (n for stop in self._stops for n in range(1, len(stop)) if self._text.endswith(stop[:n]))
        return max(sizes, default=0)

    def _send(self, end: int) -> None:
        if end > self._sent:
            self.updates.put(self._text[self._sent : end])
            self._sent = end

    def _end(self, finish: Finish) -> None:
        self._send(len(self._text))
        self.finish = finish
        self.updates.put(None)
