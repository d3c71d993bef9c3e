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

# The + keeps SQLite from walking all of the owner's lessons to find a few ids.
_BY_IDS = "+owner = ? AND id IN (SELECT value FROM json_each(?))"


class LessonStore:
    """The `Store` of core/memory/lesson.py."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def read(self, owner: str, **equal: object) -> list[Record]:
        with self._database.reading() as db:
            return _select(
                db, " AND ".join(f"{name} = ?" for name in ("owner", *equal)), owner, *equal.values()
            )

    def add(self, record: Record) -> Lesson:
        row = _row(record)
        insert = f"INSERT INTO lessons ({', '.join(row)}) VALUES ({', '.join(f':{name}' for name in row)})"
        with self._database.transaction() as db:
            return replace(record.lesson, id=db.execute(insert, row).lastrowid)

    def change(self, owner: str, ids: Collection[int], to: Callable[[Record], Record | None]) -> list[Lesson]:
        remaining = []
        with self._database.transaction() as db:
            for old in _select(db, _BY_IDS, owner, json.dumps(list(ids))):
                if new := to(old):
                    row = _row(new)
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


def _select(db: sqlite_utils.Database, where: str, *values: object) -> list[Record]:
    rows = db.query(f"SELECT * FROM lessons WHERE {where} ORDER BY id", values)
    return [Record(convert(row, Lesson, strict=False), row["vectors"]) for row in rows]


def _row(record: Record) -> dict[str, Any]:
    row = asdict(record.lesson) | {"vectors": record.vectors, "used": time.time()}
    del row["id"]
    return row
