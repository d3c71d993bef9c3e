"""All that some owners have, as a zip of JSON files. restoring.py reads it."""

import io
from collections.abc import Sequence
from zipfile import ZIP_DEFLATED, ZipFile

import msgspec
from msgspec import Struct
from msgspec.structs import asdict

from ..core.bench.plan import BenchmarkInfo
from ..core.engine.service import Service
from ..core.errors import GreenroomError
from ..core.memory.lesson import Lesson
from .benchmarks import SqliteBenchmarks
from .database import Database
from .json_text import indented
from .lessons import LessonStore
from .transcripts import to_json, transcript

FORMAT = 1
MANIFEST, LESSONS, CHATS, TEAMS = "greenroom-backup.json", "lessons.json", "chats", "teams"


class Manifest(Struct, frozen=True):
    format: int = FORMAT
    left_out: tuple[str, ...] = ()  # why, for each chat that could not be read


def backup(service: Service, database: Database, owners: Sequence[str]) -> tuple[bytes, Manifest]:
    chats = {f"{CHATS}/{chat.id}.json": chat.id for chat in service.store.recent(owners)[::-1]}
    buffer, store, left_out = io.BytesIO(), SqliteBenchmarks(database), []
    with ZipFile(buffer, "w", ZIP_DEFLATED) as archive:
        archive.writestr(LESSONS, indented(list(map(_disowned, lessons_of(database, owners)))))
        for number, body in enumerate(_teams(database, owners), 1):  # a team's name may be no file's
            archive.writestr(f"{TEAMS}/{number}.json", msgspec.json.format(body))
        for info in (*store.recent(owners, "comparison"), *store.recent(owners, "benchmark")):
            path, cells = f"{info.kind}s/{info.id}", store.cells(info.id)
            archive.writestr(
                f"{path}.json", indented(_disowned(info) | {"plan": store.plan(info.id), "cells": cells})
            )
            chats |= {f"{path}/{cell.chat}.json": cell.chat for cell in cells}
        for path, id in chats.items():
            try:
                archive.writestr(path, to_json(transcript(service.chat(id), real=False)))
            except GreenroomError as error:  # one damaged chat must not cost the others their backup
                left_out.append(f"{path}: {error}")
        manifest = Manifest(left_out=tuple(left_out))
        archive.writestr(MANIFEST, indented(manifest))
    return buffer.getvalue(), manifest


def lessons_of(database: Database, owners: Sequence[str]) -> list[Lesson]:
    store = LessonStore(database)
    return [record.lesson for owner in owners for record in store.read(owner)]


def _teams(database: Database, owners: Sequence[str]) -> list[str]:
    with database.reading() as db:
        return [row["body"] for owner in owners for row in db.table("teams").rows_where("owner = ?", [owner])]


def _disowned(record: Lesson | BenchmarkInfo) -> dict[str, object]:
    return {name: value for name, value in asdict(record).items() if name != "owner"}
