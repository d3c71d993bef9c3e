"""Chats and their events in SQLite."""

import time
from collections.abc import Sequence
from contextlib import ExitStack, closing

import msgspec
from filelock import FileLock, Timeout
from msgspec.structs import replace

from ..core.coding.events import posted
from ..core.engine.store import ChatInfo
from ..core.errors import InputError, StorageError
from ..core.log.events import Called, Continued, Event, Recalled, Said, Started, Stopped
from ..core.models.base import Message
from ..core.phrases import phrase
from .database import Database, owned_by
from .event_format import FORMAT, encoded
from .format1 import event_readers
from .migrations import fold
from .search import TITLE, listed_chats


class ChatStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def save(self, chat: ChatInfo, position: int, events: Sequence[Event]) -> None:
        rows = [(chat.id, at, FORMAT, encoded(event)) for at, event in enumerate(events, position)]
        passages = [
            (chat.id, at, event.at, _passage(event))
            for at, event in enumerate(events, position)
            if isinstance(event, Said)
        ]
        turning_points = [event for event in events if isinstance(event, Started | Continued | Stopped)]
        now = time.time()
        updated = chat.updated if position == 0 and chat.updated else now
        with self._database.transaction() as db:
            if position == 0:
                db.table("chats").insert(msgspec.structs.asdict(chat) | {"used": now})
                db.execute("INSERT INTO passages VALUES (?, ?, NULL, ?)", [chat.id, TITLE, fold(chat.title)])
            elif not db.execute("SELECT 1 FROM chats WHERE id = ?", [chat.id]).fetchone():
                raise StorageError(phrase("chat.deleted", id=chat.id))
            db.conn.executemany("INSERT INTO events (chat, position, format, body) VALUES (?, ?, ?, ?)", rows)
            db.conn.executemany("INSERT INTO passages VALUES (?, ?, ?, ?)", passages)
            for point in turning_points:
                if isinstance(point, Started) and point.detail and point.detail.digest:
                    self._database.snapshots.claim(chat.id, point.detail.digest)
            if turning_points:
                values = [_status(turning_points[-1]), updated, now, chat.id]
                db.execute("UPDATE chats SET status = ?, updated = ?, used = ? WHERE id = ?", values)
        for event in events:
            if isinstance(event, Recalled):
                recalled = "owner = ? AND (standing OR id IN (SELECT value FROM json_each(?)))"
                self._database.mark_used("lessons", recalled, chat.owner, str(list(event.lessons)))

    def events(self, chat_id: str, start: int = 0) -> list[Event]:
        # Row by row, and as bytes: with every prompt in it, a long chat's log runs to tens of megabytes.
        query = (
            "SELECT format, CAST(body AS BLOB) FROM events WHERE chat = ? AND position >= ? ORDER BY position"
        )
        known: dict[Message, Message] = {}
        events, readers = [], event_readers()
        try:
            with self._database.reading() as db, closing(db.execute(query, [chat_id, start])) as rows:
                for format, body in rows:
                    if format == 1 and start:
                        return self.events(chat_id)[start:]
                    events.append(_sharing(known, readers[format](body)))
        except msgspec.DecodeError as error:
            raise StorageError(phrase("storage.damaged_chat", id=chat_id, error=error)) from error
        return events

    def secrets(self, chat_id: str) -> dict[str, str]:
        file = self._database.secrets_file(chat_id)
        with self._database.explaining_errors():
            return msgspec.json.decode(file.read_bytes(), type=dict[str, str]) if file.exists() else {}

    def save_secrets(self, chat_id: str, secrets: dict[str, str]) -> None:
        file = self._database.secrets_file(chat_id)
        with self._database.explaining_errors():
            file.parent.mkdir(mode=0o700, exist_ok=True)
            (draft := file.with_suffix(".partial")).write_bytes(msgspec.json.encode(secrets))
            draft.replace(file)

    def info(self, chat_id: str) -> ChatInfo | None:
        return next(iter(self._database.records(ChatInfo, "chats WHERE id = ?", chat_id)), None)

    def recent(self, owners: Sequence[str] | None = None, limit: int | None = None) -> list[ChatInfo]:
        return listed_chats(self._database, owners, limit)

    def count(self, owner: str | None = None) -> int:
        owners = None if owner is None else [owner]
        rows = self._database.rows(f"SELECT count(*) FROM chats WHERE {owned_by(owners)}", *owners or ())
        return int(rows[0][0])

    def rename(self, chat_id: str, title: str) -> None:
        with self._database.transaction() as db:
            db.execute("UPDATE chats SET title = ? WHERE id = ?", [title, chat_id])
            db.execute("REPLACE INTO passages VALUES (?, ?, NULL, ?)", [chat_id, TITLE, fold(title)])

    def delete(self, chat_id: str) -> None:
        with self.hold(chat_id), self._database.transaction() as db:
            db.execute("DELETE FROM passages WHERE chat = ?", [chat_id])
            db.execute("DELETE FROM events WHERE chat = ?", [chat_id])
            db.execute("DELETE FROM chats WHERE id = ?", [chat_id])
        self._database.secrets_file(chat_id).unlink(missing_ok=True)
        self._database.snapshots.release(chat_id)
        self._database.lock_file(chat_id).unlink(missing_ok=True)

    def hold(self, chat_id: str) -> ExitStack:
        """Take the chat's file lock, which the system releases if its holder dies."""
        lock = FileLock(self._database.lock_file(chat_id), blocking=False, thread_local=False)
        held = ExitStack()
        with self._database.explaining_errors():
            try:
                held.enter_context(lock)
            except Timeout as error:
                raise InputError(phrase("chat.runs_elsewhere", id=chat_id)) from error
        return held


def _passage(said: Said) -> str:
    return fold("\n".join([said.text, *(check.source for check in posted(said).checks)]))


def _sharing(known: dict[Message, Message], event: Event) -> Event:
    """Share a prompt's messages with the earlier prompts that had them, in a fifth of the memory."""
    if not isinstance(event, Called):
        return event
    sent = event.request.messages
    return replace(event, request=replace(event.request, messages=tuple(map(known.setdefault, sent, sent))))


def _status(event: Event) -> str:
    if not isinstance(event, Stopped):
        return "unfinished"
    if event.state == "ended" and event.result:
        return str((event.result.kept or event.result).status)
    return event.state
