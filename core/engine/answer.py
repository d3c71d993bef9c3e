"""Carrying out one ask: fit the prompt, call the model, read the reply."""

import time
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from threading import Event as Flag

from msgspec.structs import replace

from ..checks.code import extract_code, mend_imports
from ..checks.parse import called_names
from ..errors import ContextOverflowError
from ..models.base import Completion, Model, Request
from ..models.retry import RESTART
from .events import Answered, Ask, Called, Event, Failed
from .prompt import View, fit
from .run import Run
from .team import USER
from .wording import own_words, split_reasoning

TRIES = 3  # after an empty reply, and after a prompt that the server found too long


@dataclass
class Live:
    """A reply as it streams. It is never stored."""

    ask: Ask
    pieces: list[str] = field(default_factory=list)
    first_at: float = 0.0

    def add(self, piece: str) -> None:
        self.first_at = self.first_at or time.monotonic()
        if piece == RESTART:
            self.pieces.clear()
        else:
            self.pieces.append(piece)

    @property
    def text(self) -> str:
        return "".join(self.pieces)

    @property
    def tokens_per_second(self) -> float:
        """Taking each streamed piece for a token."""
        seconds = time.monotonic() - self.first_at
        return (len(self.pieces) - 1) / seconds if len(self.pieces) > 2 else 0.0

    def interrupted(self, error: str) -> Failed:
        return Failed(self.ask.key, self.ask.agent, error, self.text)


def answer(
    run: Run, view: View, model: Model, live: Live, cancel: Flag, record: Callable[[Called], None]
) -> Event:
    """The event that closes the ask. Raises ModelError."""
    for attempt in range(TRIES):
        live.pieces.clear()
        called = _call(view, model, live, cancel, seed=f"{run.started.seed}/{view.ask.key}/{attempt}")
        record(called)
        if called.completion.finish == "cancelled":
            return live.interrupted("Stopped")
        answered = _read(run, view.ask, called.completion)
        if answered.text:
            break
    return answered


def _call(view: View, model: Model, live: Live, cancel: Flag, seed: str, tries: int = TRIES) -> Called:
    ask = view.ask
    sampling = ask.sampling or view.agent.sampling
    reserved = min(sampling.max_tokens, model.window // 4)
    messages, dropped = fit(view, model.count, model.window - reserved)
    free = model.window - sum(model.count(message.content) + 16 for message in messages)
    sampling = replace(sampling, max_tokens=min(sampling.max_tokens, max(reserved, free)))
    request = Request(messages, sampling, zlib.crc32(seed.encode()) >> 1, ask.schema, ask.opening, ask.stop)
    began = time.monotonic()
    try:
        completion = model.complete(request, live.add, cancel)
    except ContextOverflowError:
        live.pieces.clear()
        if tries == 1:
            raise
        return _call(view, model, live, cancel, seed, tries - 1)
    return Called(ask.key, model.status.name, request, completion, time.monotonic() - began, dropped)


def _read(run: Run, ask: Ask, completion: Completion) -> Answered:
    reasoning, text = split_reasoning(completion.text)
    if ask.opening and text.startswith(ask.opening) and text.count("```") == 1:
        text += "\n```"  # the reply was ended for the model before it could close its fence
    text = own_words(text, ask.agent, [name for name in (USER, *run.team.names) if name != ask.agent])
    code = extract_code(text, called_names(run.checks)) if ask.writes_code else None
    code, imports = mend_imports(code) if code else (None, ())
    return Answered(ask.key, text, reasoning, completion.finish, code, imports)
