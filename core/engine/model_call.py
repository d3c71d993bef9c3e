"""Carrying out one ask: fit the prompt, call the model, read the reply."""

import time
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import takewhile
from operator import eq
from threading import Event as Flag

from msgspec.structs import replace

from ..errors import ContextOverflowError, TooLongError
from ..log.events import Answered, Ask, Called, Event, Failed
from ..log.functions import Filter
from ..log.run import Run
from ..log.team import USER
from ..models.base import Completion, Message, Model, Request, Sampling
from ..models.calls import read_reply
from ..models.profile import as_advised
from ..models.retry import RESTART
from ..phrases import phrase
from ..prose import own_words, split_reasoning
from .prompt import FRAMING, View, fit

STOPPED = phrase("run.stopped")  # why a reply broke off when nothing went wrong
TRIES = 3  # after an empty or cut-off reply, and after a prompt that the server found too long
GROWTH = 16  # of a reply's limit, which costs nothing until it is reached; each try that reaches it is lost


@dataclass
class Live:
    """A reply as it streams. It is never stored."""

    ask: Ask
    clean: Filter
    pieces: list[str] = field(default_factory=list)
    first_at: float = 0.0
    last_at: float = 0.0

    def add(self, piece: str) -> None:
        self.last_at = time.monotonic()
        self.first_at = self.first_at or self.last_at
        if piece == RESTART:
            self.pieces.clear()
        else:
            self.pieces.append(piece)

    @property
    def text(self) -> str:
        return self.clean("".join(self.pieces).removeprefix(f"{self.ask.agent}: "))

    @property
    def tokens_per_second(self) -> float:
        """The rate up to the last piece, each of which is taken for a token."""
        seconds = self.last_at - self.first_at
        return (len(self.pieces) - 1) / seconds if seconds and len(self.pieces) > 2 else 0.0

    def interrupted(self, error: str) -> Failed:
        return Failed(self.ask.key, self.ask.agent, error, self.text)


@dataclass(frozen=True)
class Room:
    """How long a reply may be. An agent's limit is where it starts; a model that needs more gets more."""

    small_model: bool
    longest_reply: int  # of the run so far
    most: int | None = None  # the operator's limit

    def first(self, ask: Ask, own: int) -> int:
        wanted = own if self.small_model else max(own, 2 * self.longest_reply)
        if self.most:
            return min(wanted, self.most) if self.small_model and ask.sampling else self.most
        return wanted

    def after_cut(self, ask: Ask, answered: Answered, had: int) -> int | None:
        """Return a higher limit for a reply that was cut off, or None if it is not worth a try."""
        if not self.small_model or not answered.text:
            return min(GROWTH * had, self.most or GROWTH * had)
        is_first_program = ask.produces and not ask.sampling and not self.most
        return 4 * had if is_first_program else None


def answer(
    run: Run, view: View, model: Model, room: Room, live: Live, cancel: Flag, record: Callable[[Called], None]
) -> Event:
    """Call the model, and return the event that closes the ask. Raises ModelError."""
    ask = view.ask
    sampling = as_advised(ask.sampling or view.agent.sampling, model.status.name)
    wanted: int | None = room.first(ask, sampling.max_tokens)
    for attempt in range(TRIES):
        seed = zlib.crc32(f"{run.started.seed}/{ask.key}/{attempt}".encode()) >> 1
        sampling = replace(sampling, max_tokens=wanted or sampling.max_tokens)
        called = _call(view, model, sampling, seed, live, cancel)
        record(called)
        if called.completion.finish == "cancelled":
            return live.interrupted(STOPPED)
        answered, had = _read(run, ask, called.completion), called.request.sampling.max_tokens
        if answered.finish == "length":
            wanted = room.after_cut(ask, answered, had)
            if not (wanted and _fitted(view, model, wanted)[2] > had):
                break
        elif answered.text or answered.transfer:
            break
    return answered


def _call(
    view: View, model: Model, sampling: Sampling, seed: int, live: Live, cancel: Flag, tries: int = TRIES
) -> Called:
    ask = view.ask
    messages, dropped, longest = _fitted(view, model, sampling.max_tokens)
    request = Request(
        messages, replace(sampling, max_tokens=longest), seed, ask.schema, ask.opening, ask.stop, ask.tools
    )
    live.pieces.clear()
    began = time.monotonic()
    try:
        completion = model.complete(request, live.add, cancel)
    except ContextOverflowError:
        if tries == 1:
            raise
        return _call(view, model, sampling, seed, live, cancel, tries - 1)
    seconds, clean = time.monotonic() - began, replace(completion, text=live.clean(completion.text))
    repeats = sum(takewhile(bool, map(eq, view.earlier, messages)))
    stored = replace(request, messages=messages[repeats:])
    return Called(ask.key, model.status.name, stored, clean, seconds, dropped, clean != completion, repeats)


def _fitted(view: View, model: Model, wanted: int) -> tuple[tuple[Message, ...], int, int]:
    """Return the prompt, how many messages it leaves out, and the limit of the reply."""
    reserved = min(wanted, model.window // 4)
    try:
        messages, dropped = fit(view, model.count, model.window - reserved)
    except TooLongError:
        reserved = min(wanted, model.window // 16)
        messages, dropped = fit(view, model.count, model.window - reserved)
    free = model.window - sum(model.count(message.content) + 2 * FRAMING for message in messages)
    return messages, dropped, reserved if view.ask.tools else min(wanted, max(reserved, free))


def _read(run: Run, ask: Ask, completion: Completion) -> Answered:
    reasoning, text = split_reasoning(completion.text)
    transfer = ""
    if ask.tools:
        action = read_reply(text, ask.tools)
        if action.tool in ask.transfers:
            text, transfer = action.thought, str(action.tool)
        elif action.answer:
            text = action.answer
        else:  # a call is neither a message nor a program
            return Answered(ask.key, text, reasoning, completion.finish)
    if ask.opening and text.startswith(ask.opening) and text.count("```") % 2:
        text += "\n```"  # the reply was ended for the model before it could close its fence
    if len(run.team.agents) == 1:  # alone, "user: Yes." is a way to address the user
        text = text.removeprefix(f"{USER}:").lstrip()
    text = own_words(text, ask.agent, [name for name in (USER, *run.team.names) if name != ask.agent])
    work = run.registry.domain.read(run, ask, text, completion.finish) if ask.produces else None
    return Answered(ask.key, text, reasoning, completion.finish, work, transfer)
