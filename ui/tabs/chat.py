"""The Chat tab. Runs belong to the service: a page only asks what has happened since it last looked."""

from functools import lru_cache
from typing import Literal

from msgspec import to_builtins

from ...core.checks.files import read_attachment, target_file
from ...core.checks.parse import parse_checks
from ...core.engine.events import Event, Said, Started
from ...core.engine.service import Chat, Service
from ...core.engine.store import LOCAL
from ...core.engine.team import DEFAULT_TEAM, preset
from ...core.errors import InputError
from ...storage.transcripts import describe_usage, transcript
from ..actions import Position, Reply, Upload, download
from ..events import render_events
from ..export import FORMATS
from ..live import render_live, speakers
from ..markup import render
from ..options import Options, adjusted, options_of
from ..visitor import Visitor
from .status import may_run_code

LISTED = 200
PAGE = 100  # messages loaded at a time
KEPT_OPEN = 64


class ChatTab:
    def __init__(self, service: Service) -> None:
        self._service = service
        # The service forgets a chat that nobody holds: its log would be read again at every look.
        self._keep = lru_cache(KEPT_OPEN)(lambda chat: None)

    def recent(self, visitor: Visitor) -> Reply:
        return {"html": render("chat.listing", self._service.store.recent(visitor.owners, LISTED), LOCAL)}

    def watch(self, visitor: Visitor, id: str, seen: Position | None = None) -> Reply:
        """The events after the first `seen`. At a first look: the last page of them, and the options."""
        chat = self._open(visitor, id)
        with chat.log.lock:
            run, running = chat.log.run, chat.running
            start = _last_page(chat.log.events) if seen is None else seen
            events, ended = chat.log.events[start:], run.ended
            speaking = speakers(chat) if running and not run.stopped else None
        reply = {
            "start": start,
            "seen": start + len(events),
            "events": render_events(events),
            "live": "" if speaking is None else render_live(speaking),
            "state": "ended" if ended else "running" if running else "resumable",
            "error": str(chat.error or ""),
            "usage": describe_usage(chat.log.usage),
            "filename": target_file(run.started.files),
        }
        if seen is None:
            reply |= {"title": chat.title, "options": to_builtins(options_of(run.team))}
        return reply

    def earlier(self, visitor: Visitor, id: str, before: Position) -> Reply:
        events = self._open(visitor, id).log.events[:before]
        start = _last_page(events)
        return {"start": start, "events": render_events(events[start:])}

    def send(
        self,
        visitor: Visitor,
        text: str,
        id: str = "",
        checks: str = "",
        files: tuple[Upload, ...] = (),
        options: Options | None = None,
    ) -> Reply:
        may_run_code(visitor, self._service.resources)
        title = text.strip().partition("\n")[0]
        chat = self._join(visitor, id) if id else self._service.new_chat(title, visitor.owner)
        team = chat.log.run.team if id else preset(DEFAULT_TEAM)
        if options:
            team = adjusted(team if options.team == team.name else preset(options.team), options)
        attached = [read_attachment(file.name, file.data) for file in files]
        chat.send(text, checks=checks, files=attached, team=team)
        self._keep(chat)
        return {"id": chat.id}

    def accept(self, visitor: Visitor, id: str, proposals: str) -> None:
        """Make model-written checks the user's own, and hold the result to them."""
        may_run_code(visitor, self._service.resources)
        chat = self._join(visitor, id)
        with chat.log.lock:
            run = chat.log.run
            result = run.stopped.result if run.stopped and run.ended else None
        if result is None or result.code is None:
            raise InputError("This chat has no finished result to check.")
        if not (accepted := parse_checks(proposals)):
            raise InputError("There is no check to accept. Write one such as: assert f(1) == 2")
        checks = (*run.checks, *(check for check in accepted if check not in run.checks))
        chat.send("Check the code against these.", checks=checks, code=result.code)

    def stop(self, visitor: Visitor, id: str) -> None:
        self._join(visitor, id).pause()

    def resume(self, visitor: Visitor, id: str) -> None:
        may_run_code(visitor, self._service.resources)
        self._join(visitor, id).resume()

    def export(self, visitor: Visitor, id: str, format: Literal["md", "json", "html"]) -> Reply:
        return download(f"greenroom-{id}.{format}", FORMATS[format](transcript(self._open(visitor, id))))

    def _open(self, visitor: Visitor, id: str) -> Chat:
        chat = self._service.chat(id, visitor.owners)
        self._keep(chat)
        return chat

    def _join(self, visitor: Visitor, id: str) -> Chat:
        """A word from the user in a chat that is being scored would spoil the measurement."""
        chat, info = self._open(visitor, id), self._service.store.info(id)
        if info and not info.listed:
            raise InputError("This chat belongs to a comparison or a benchmark, so it can only be read.")
        return chat


def _last_page(events: list[Event]) -> int:
    """Where the last page of messages begins."""
    messages = [position for position, event in enumerate(events) if isinstance(event, Said)]
    if len(messages) <= PAGE:
        return 0
    start = messages[-PAGE]
    return start - isinstance(events[start - 1], Started)
