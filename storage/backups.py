"""All that some owners have, as a zip of JSON files. restoring.py reads it."""

import io
from collections.abc import Iterable, Iterator, Sequence
from zipfile import ZIP_DEFLATED, ZipFile

import msgspec
from msgspec import Struct
from msgspec.structs import asdict

from ..core.bench.plan import BenchmarkInfo
from ..core.engine.service import Service
from ..core.errors import GreenroomError
from ..core.json_files import indented
from ..core.memory.lesson import Lesson
from .benchmarks import SqliteBenchmarks
from .database import Database, owned_by
from .lessons import LessonStore
from .transcripts import to_json, transcript

FORMAT = 1
MANIFEST, LESSONS, CHATS, TEAMS = "greenroom-backup.json", "lessons.json", "chats", "teams"


class Manifest(Struct, frozen=True):
    format: int = FORMAT
    left_out: tuple[str, ...] = ()  # why, for each chat that could not be read


def backup(service: Service, database: Database, owners: Sequence[str]) -> tuple[bytes, list[str]]:
    """Return the zip, and why each chat that could not be read is left out of it."""
    left_out: list[str] = []
    return zipped(_files(service, database, owners, left_out)), left_out


def zipped(files: Iterable[tuple[str, str | bytes]]) -> bytes:
    with ZipFile(buffer := io.BytesIO(), "w", ZIP_DEFLATED) as archive:
        for name, content in files:
            archive.writestr(name, content)
    return buffer.getvalue()


def _files(
    service: Service, database: Database, owners: Sequence[str], left_out: list[str]
) -> Iterator[tuple[str, str]]:
    yield LESSONS, indented(list(map(_disowned, LessonStore(database).of(owners))))
    teams = database.rows(f"SELECT body FROM teams WHERE {owned_by(owners)}", *owners)
    for number, (body,) in enumerate(teams, 1):  # a team's name may be no file's
        yield f"{TEAMS}/{number}.json", msgspec.json.format(body)
    chats = {f"{CHATS}/{chat.id}.json": chat.id for chat in service.store.recent(owners)[::-1]}
    store = SqliteBenchmarks(database)
    for info in (*store.recent(owners, "comparison"), *store.recent(owners, "benchmark")):
        path, cells = f"{info.kind}s/{info.id}", store.cells(info.id)
        yield f"{path}.json", indented(_disowned(info) | {"plan": store.plan(info.id), "cells": cells})
        chats |= {f"{path}/{cell.chat}.json": cell.chat for cell in cells}
    for path, id in chats.items():
        try:
            yield path, to_json(transcript(service.chat(id), real=False))
        except GreenroomError as error:  # one damaged chat must not cost the others their backup
            left_out.append(f"{path}: {error}")
    yield MANIFEST, indented(Manifest(left_out=tuple(left_out)))


def _disowned(record: Lesson | BenchmarkInfo) -> dict[str, object]:
    return {name: value for name, value in asdict(record).items() if name != "owner"}
