"""The Memory tab. With `cli`, an action concerns the command line's lessons and not the browser's."""

from typing import Annotated, cast

from msgspec import Meta

from ...core.engine.store import LOCAL
from ...core.errors import InputError
from ...core.memory.memory import MAX_LESSONS, MAX_NOTES, Memory
from ...core.phrases import phrase
from ..render.markup import render
from ..server.actions import Position, Reply, download
from .tab import Tab

SHOWN = 100
EVERY = MAX_LESSONS + MAX_NOTES

Shown = Annotated[list[Position], Meta(max_length=SHOWN)]


class MemoryTab(Tab):
    def search(self, query: str = "", cli: bool = False) -> Reply:
        found = self._memory.search(self._owner(cli), query, SHOWN + 1 if query.strip() else EVERY)
        html = render("memory.listing", found[:SHOWN], query, len(found) > SHOWN, self._memory.notice)
        forget = render("memory.forget", found[:SHOWN] if query.strip() else found, query.strip())
        return {"html": html, "forget": forget, "local": self._visitor.local}

    def note(self, text: str, cli: bool = False) -> None:
        self._memory.note(self._owner(cli), text)

    def edit(self, id: Position, text: str, was: str | None = None, cli: bool = False) -> None:
        """`was` is the wording that the page showed. A later edit is not overwritten."""
        owner = self._owner(cli)
        now = next((each.text for each in self._memory.search(owner, "", EVERY) if each.id == id), None)
        if now and was and now.split() != was.split():
            raise InputError(phrase("memory.changed_elsewhere", text=now))
        self._memory.edit(owner, id, text)

    def delete(self, id: Position, cli: bool = False) -> None:
        self._memory.delete(self._owner(cli), id)

    def forget(self, ids: Shown | None = None, cli: bool = False) -> None:
        """Delete the lessons and notes with these ids, or without `ids` all of them."""
        if ids is None:
            self._memory.forget(self._owner(cli))
        for id in ids or ():
            self.delete(id, cli)

    def export(self, cli: bool = False) -> Reply:
        return download("greenroom-memory.json", self._memory.export(self._owner(cli)))

    @property
    def _memory(self) -> Memory:
        return cast(Memory, self._service.resources.memory)  # a server without one has no such tab

    def _owner(self, cli: bool) -> str:
        if cli and not self._visitor.local:
            raise InputError(phrase("memory.command_line_memory"))
        return LOCAL if cli else self._visitor.owner
