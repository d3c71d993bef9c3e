"""Lessons in SQLite."""

import json
import time
from collections.abc import Callable, Collection, Sequence
from typing import Any

from msgspec import convert
from msgspec.structs import asdict, replace

from ..core.memory.lesson import Lesson, Record
from .database import Database

# The + keeps SQLite from walking all of the owner's lessons to find a few ids.
_BY_IDS = "+owner = ? AND id IN (SELECT value FROM json_each(?))"


class LessonStore:
    """The `Store` of core/memory/lesson.py."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def read(self, owner: str, **equal: object) -> list[Record]:
        where = " AND ".join(f"{name} = ?" for name in ("owner", *equal))
        return self._select(where, owner, *equal.values())

    def of(self, owners: Sequence[str]) -> list[Lesson]:
        return [record.lesson for owner in owners for record in self.read(owner)]

    def add(self, record: Record) -> Lesson:
        with self._database.transaction() as db:
            return replace(record.lesson, id=db.table("lessons").insert(_row(record)).last_rowid)

    def change(self, owner: str, ids: Collection[int], to: Callable[[Record], Record | None]) -> list[Lesson]:
        remaining = []
        with self._database.transaction() as db:
            for old in self._select(_BY_IDS, owner, json.dumps(list(ids))):
                if new := to(old):
                    db.table("lessons").update(old.lesson.id, _row(new))
                    remaining.append(new.lesson)
                else:
                    db.table("lessons").delete(old.lesson.id)
        return remaining

    def trim(self, owner: str, keep: int) -> None:
        surplus = """SELECT id FROM lessons WHERE owner = ? AND NOT standing
            ORDER BY importance DESC, id DESC LIMIT -1 OFFSET ?"""
        self._database.write(f"DELETE FROM lessons WHERE id IN ({surplus})", owner, keep)

    def clear(self, owner: str) -> None:
        self._database.write("DELETE FROM lessons WHERE owner = ?", owner)

    def _select(self, where: str, *values: object) -> list[Record]:
        with self._database.reading() as db:
            rows = db.table("lessons").rows_where(where, values, order_by="id")
            return [Record(convert(row, Lesson, strict=False), row["vectors"]) for row in rows]


def _row(record: Record) -> dict[str, Any]:
    row = asdict(record.lesson) | {"vectors": record.vectors, "used": time.time()}
    del row["id"]
    return row
