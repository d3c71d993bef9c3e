"""The Memory tab. With `cli`, an action concerns the command line's lessons and not the browser's."""

from typing import Annotated

from msgspec import Meta

from ...core.engine.store import LOCAL
from ...core.errors import InputError
from ...core.memory.memory import MAX_LESSONS, MAX_NOTES, Memory
from ...core.phrases import phrase
from ..hosting.visitor import Visitor
from ..render.markup import render
from ..server.actions import Position, Reply, download

SHOWN = 100
EVERY = MAX_LESSONS + MAX_NOTES

Shown = Annotated[list[Position], Meta(max_length=SHOWN)]


class MemoryTab:
    def __init__(self, memory: Memory) -> None:
        self._memory = memory

    def search(self, visitor: Visitor, query: str = "", cli: bool = False) -> Reply:
        found = self._memory.search(_owner(visitor, cli), query, SHOWN + 1 if query.strip() else EVERY)
        html = render("memory.listing", found[:SHOWN], query, len(found) > SHOWN, self._memory.notice)
        forget = render("memory.forget", found[:SHOWN] if query.strip() else found, query.strip())
        return {"html": html, "forget": forget, "local": visitor.local}

    def note(self, visitor: Visitor, text: str, cli: bool = False) -> None:
        self._memory.note(_owner(visitor, cli), text)

    def edit(
        self, visitor: Visitor, id: Position, text: str, was: str | None = None, cli: bool = False
    ) -> None:
        """`was` is the wording that the page showed. A later edit is not overwritten."""
        owner = _owner(visitor, cli)
        now = next((each.text for each in self._memory.search(owner, "", EVERY) if each.id == id), None)
        if now and was and now.split() != was.split():
            raise InputError(phrase("memory.changed_elsewhere", text=now))
        self._memory.edit(owner, id, text)

    def delete(self, visitor: Visitor, id: Position, cli: bool = False) -> None:
        self._memory.delete(_owner(visitor, cli), id)

    def forget(self, visitor: Visitor, ids: Shown | None = None, cli: bool = False) -> None:
        """Delete the lessons and notes with these ids, or without `ids` all of them."""
        if ids is None:
            self._memory.forget(_owner(visitor, cli))
        for id in ids or ():
            self._memory.delete(_owner(visitor, cli), id)

    def export(self, visitor: Visitor, cli: bool = False) -> Reply:
        return download("greenroom-memory.json", self._memory.export(_owner(visitor, cli)))


def _owner(visitor: Visitor, cli: bool) -> str:
    if cli and not visitor.local:
        raise InputError(phrase("memory.command_line_memory"))
    return LOCAL if cli else visitor.owner
