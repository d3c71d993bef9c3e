"""Changing the past. A log only grows, so a fork is a new chat that begins with a copy of its start."""

import re
import secrets
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count, takewhile
from typing import Any, cast

from msgspec.structs import replace

from ..errors import GreenroomError, InputError
from ..log.events import Ask, Asked, Event, Noted, Routed, Said, Started, Stopped
from ..log.log import last_run, positions_by_run
from ..log.run import Run
from ..log.secrets import Secrets
from ..log.team import USER, Team
from ..phrases import phrase
from ..policies.roles.verdicts import read_verdict
from .chat import Chat
from .runner import NEXT
from .service import Service
from .user_message import as_title, filtered, user_message

MARKED = re.compile(r"^↳\d* ")
EDITED = phrase("chat.edited_message")
REGENERATED = phrase("chat.regenerated")
WARM = 0.7  # a greedy agent would only say the same again


def editable_text(chat: Chat, position: int) -> str:
    """Return a message as the user edits it, with its verdict in words so that it can be changed too."""
    said = _message_at(chat, position)
    return f"{said.verdict.upper()}\n\n{said.text}" if said.verdict else said.text


def edit(
    service: Service,
    chat: Chat,
    position: int,
    text: str,
    owner: str,
    model: str | None = None,
    **changes: Any,
) -> Chat:
    """Return a fork in which this message has other words. `changes` are to what came with a task."""
    model = chat.model if model is None else model
    said, before = _message_at(chat, position), chat.log.events[:position]
    started, registry = before[-1], service.resources.registry
    if isinstance(started, Started):
        title = "" if before[:-1] else text.strip().partition("\n")[0]
        with _fork(service, chat, before[:-1], owner, title) as fork:
            given = {**registry.domain.given(said, started, fork.log.last), **changes}
            fork.send(text, team=started.team, step=_was_stepped(chat, position), model=model, **given)
    elif said.source == USER or isinstance(started, Stopped):  # or the user, speaking as an agent
        with _fork(service, chat, before, owner) as fork:
            fork.join(text, registry.domain.given(said, None, fork.log.run), model)
    else:
        registry.domain.learn_secrets(chat.log.run)
        reworded = _reworded(said, text, last_run(before, registry), chat.log.secrets)
        with _fork(service, chat, [*before, reworded], owner) as fork:
            fork.resume(step=_was_stepped(chat, position), model=model)
    return fork


def run_again(
    service: Service, chat: Chat, position: int, owner: str, model: str | None = None, **changes: Any
) -> Chat:
    """Return a fork that begins the run of this event again, with all that the user said in it."""
    events, run = chat.log.events, chat.log.run
    if not (own := next((each for each in positions_by_run(events) if position in each), None)):
        raise InputError(phrase("chat.no_such_message"))
    task, *later = _users_messages(events, own)
    given = run.registry.domain.given
    joined_by = [(said.text, {**given(said, None, run), **changes}) for said in later if not said.stop]
    return edit(service, chat, own[0] + 1, task.text, owner, model, joined_by=joined_by, **changes)


def regenerate(service: Service, chat: Chat, position: int, owner: str, model: str | None = None) -> Chat:
    """Return a fork in which the turn that ended in this message is taken again, with another seed."""
    said, events = _message_at(chat, position), chat.log.events[:position]
    own = next(run for run in positions_by_run(chat.log.events) if position in run)
    model = chat.model if model is None else model
    started = cast(Started, events[own[0]])
    team = started.team
    for at in own[: own.index(position)]:
        event = events[at]
        team = event.team if isinstance(event, Routed) else team
        if isinstance(event, Asked) and said.key and any(ask.turn == said.key for ask in event.asks):
            events[own[0]] = replace(started, seed=secrets.randbits(32))
            asks = tuple(_warmed(ask, team) if ask.turn == said.key else ask for ask in event.asks)
            again = Noted(REGENERATED, at=event.at), replace(event, asks=asks)
            joined = _users_messages(events, (each for each in own if at < each < position))
            with _fork(service, chat, [*events[:at], *again, *joined], owner) as fork:
                fork.resume(step=_was_stepped(chat, position), model=model)
            return fork
    raise InputError(phrase("chat.cannot_regenerate"))


@contextmanager
def _fork(
    service: Service, chat: Chat, events: Sequence[Event], owner: str, title: str = ""
) -> Iterator[Chat]:
    """Yield a new chat that begins with the events, and delete it if what follows is refused."""
    words = chat.log.run.input_filter(title) if title else MARKED.sub("", chat.title)
    taken = {each.title for each in service.store.recent([owner])}
    titles = (f"↳{number if number > 1 else ''} {words}" for number in count(1))
    free = next(each for each in titles if as_title(each) not in taken)
    fork = service.copy_of(events, free, owner, chat.id)
    fork.log.secrets.values |= chat.log.secrets.values
    try:
        yield fork
    except GreenroomError:
        if events:
            service.delete(fork.id)
        raise


def _was_stepped(chat: Chat, position: int) -> bool:
    """Whether the run of this message waited for the user after it."""
    later = takewhile(lambda event: not isinstance(event, Started), chat.log.events[position:])
    return any(isinstance(event, Stopped) and event.question == NEXT for event in later)


def _users_messages(events: Sequence[Event], positions: Iterable[int]) -> list[Said]:
    return [said for at in positions if isinstance(said := events[at], Said) and said.source == USER]


def _message_at(chat: Chat, position: int) -> Said:
    match chat.log.events[position : position + 1]:
        case [Said() as said]:
            return said
    raise InputError(phrase("chat.no_such_message"))


def _reworded(said: Said, text: str, run: Run, secrets: Secrets) -> Said:
    """Return an agent's message with the user's words. Its evidence goes, and its work is checked afresh."""
    text = filtered(user_message(text, run.team), secrets.masking(run.input_filter, keep=False)).text
    verdict = (read_verdict(text)[0] or "revise") if said.verdict else None
    if verdict:
        text = text.removeprefix(verdict.upper()).strip() or text
    unproven = replace(said, reasoning="", model="", finish="stop", failure="", notes=(EDITED,))
    return run.registry.domain.reword(run, replace(unproven, text=text, verdict=verdict))


def _warmed(ask: Ask, team: Team) -> Ask:
    sampling = ask.sampling or team.agent(ask.agent).sampling
    return replace(ask, sampling=replace(sampling, temperature=max(WARM, sampling.temperature)))
