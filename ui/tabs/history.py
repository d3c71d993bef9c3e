"""The list of a visitor's chats, and the ways in and out of it."""

from datetime import date
from typing import Annotated

from msgspec import Meta

from ...core.engine.store import LOCAL
from ...storage.backups import backup
from ...storage.restoring import MAX_UNPACKED, restore
from ...storage.search import search
from ..render.export import importer
from ..render.markup import render
from ..server.actions import Reply, Upload, download
from .tab import Tab, check_changeable

PAGE = 100  # chats loaded at a time
UNPACKED_FOR_STRANGERS = 128 * 2**20

Pages = Annotated[int, Meta(ge=1, le=10_000)]


class History(Tab):
    def recent(self, query: str = "", pages: Pages = 1) -> Reply:
        shown = pages * PAGE
        found = search(self._database, query, self._visitor.owners, shown + 1)
        running = self._service.running() & {chat.id for chat, _ in found}
        html = render("history.listing", found[:shown], len(found) > shown, query.strip(), running, LOCAL)
        return {"html": html, "running": bool(running)}

    def rename(self, id: str, title: str) -> Reply:
        self._service.rename(self._own(id), title)
        return {"title": self._service.info(id).title}

    def delete(self, id: str) -> None:
        self._service.delete(self._own(id))
        self._database.scrub()

    def back_up(self) -> Reply:
        data, left_out = backup(self._service, self._database, self._visitor.owners)
        report = render("history.left_out", left_out) if left_out else ""
        return download(f"greenroom-backup-{date.today()}.zip", data) | {"report": report}

    def take(self, file: Upload) -> Reply:
        """A transcript or a backup."""
        unpacked = MAX_UNPACKED if self._visitor.local else UNPACKED_FOR_STRANGERS
        restored = restore(
            importer(self._service, self._database, self._visitor.owners), file.name, file.data, unpacked
        )
        opens_itself = restored.chat and restored.chats
        return {"id": restored.chat, "report": "" if opens_itself else render("history.restored", restored)}

    def _own(self, id: str) -> str:
        check_changeable(self._service.info(id, self._visitor.owners))
        return id
