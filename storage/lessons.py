"""Lessons in SQLite."""

import json
import time
from collections.abc import Callable, Collection
from typing import Any

import sqlite_utils
from msgspec import convert
from msgspec.structs import asdict, replace

from ..core.memory.lesson import Lesson, Record
from .database import Database


class LessonStore:
    """The `Store` of core/memory/lesson.py."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def revisions(self, owner: str) -> dict[int, int]:
        with self._database.reading() as db:
            return dict(db.execute("SELECT id, revision FROM lessons WHERE owner = ?", [owner]).fetchall())

    def read(self, owner: str, ids: Collection[int]) -> list[Record]:
        with self._database.reading() as db:
            return _select(db, owner, ids)

    def add(self, record: Record) -> Lesson:
        row = _row(record)
        insert = f"INSERT INTO lessons ({', '.join(row)}) VALUES ({', '.join(f':{name}' for name in row)})"
        with self._database.transaction() as db:
            return replace(record.lesson, id=db.execute(insert, row).lastrowid)

    def change(self, owner: str, ids: Collection[int], to: Callable[[Record], Record | None]) -> list[Lesson]:
        remaining = []
        with self._database.transaction() as db:
            for old in _select(db, owner, ids):
                if new := to(old):
                    row = _row(replace(new, revision=old.revision + 1))
                    assignments = ", ".join(f"{name} = :{name}" for name in row)
                    db.execute(
                        f"UPDATE lessons SET {assignments} WHERE id = :id", row | {"id": old.lesson.id}
                    )
                    remaining.append(new.lesson)
                else:
                    db.execute("DELETE FROM lessons WHERE id = ?", [old.lesson.id])
        return remaining

    def trim(self, owner: str, keep: int) -> None:
        with self._database.transaction() as db:
            db.execute(
                """DELETE FROM lessons WHERE id IN (
                    SELECT id FROM lessons WHERE owner = ? AND NOT standing
                    ORDER BY importance DESC, id DESC LIMIT -1 OFFSET ?)""",
                [owner, keep],
            )

    def clear(self, owner: str) -> None:
        with self._database.transaction() as db:
            db.execute("DELETE FROM lessons WHERE owner = ?", [owner])


def _select(db: sqlite_utils.Database, owner: str, ids: Collection[int]) -> list[Record]:
    # The + keeps SQLite from walking all of the owner's lessons to find a few ids.
    rows = db.query(
        "SELECT * FROM lessons WHERE +owner = ? AND id IN (SELECT value FROM json_each(?))",
        [owner, json.dumps(list(ids))],
    )
    return [Record(convert(row, Lesson, strict=False), row["vectors"], row["revision"]) for row in rows]


def _row(record: Record) -> dict[str, Any]:
    row = asdict(record.lesson) | {
        "vectors": record.vectors,
        "revision": record.revision,
        "used": time.time(),
    }
    del row["id"]
    return row
