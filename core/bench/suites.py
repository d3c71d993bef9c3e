"""Reads a file of tasks. Its content decides the format, whatever its name."""

import gzip
import io
import json
import re
import tomllib
import zlib
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path
from typing import Any

from msgspec import ValidationError

from ..errors import InputError
from ..json_files import strict_json
from ..phrases import phrase
from ..shape_errors import in_plain_words
from .published import published_task
from .sheet import in_row, sheet_rows, sheet_task
from .task import Task, written_task

MAX_BYTES = 64 * 2**20  # after unpacking
MAX_TASKS = 10_000

_JSON = re.compile(r'\s*(\{|\[\s*[\]\[{"])')  # not "[Draft]", a title above a CSV header
_NOT_BLANK = re.compile(r"\S")


def everyday() -> list[Task]:
    """Return the model-written tasks that ship with Greenroom."""
    suite = tomllib.loads(files(__package__).joinpath("everyday.toml").read_text(encoding="utf-8"))
    return [written_task(id, row["task"], row["checks"], row["hidden"]) for id, row in suite.items()]


def read_suite(name: str, data: bytes, file: Path | None = None) -> list[Task]:
    """Read HumanEval, MBPP or QuixBugs as JSON or JSON Lines, or a CSV file. Any of them may be gzipped.

    One that was uploaded has no `file` on this machine, and may name no path.
    """
    try:
        return _tasks(_text(data), file)
    except InputError as error:
        raise InputError(phrase("join.place", place=name, problem=error)) from None


def _tasks(text: str, file: Path | None) -> list[Task]:
    tasks: dict[str, Task] = {}
    is_json = _JSON.match(as_json := strict_json(text))
    for number, row in enumerate(_json_rows(as_json), 1) if is_json else sheet_rows(text):
        if len(tasks) == MAX_TASKS:
            raise InputError(phrase("bench.too_many_tasks", limit=MAX_TASKS))
        try:
            task = published_task(row) if is_json else sheet_task(str(len(tasks) + 1), row, file)
        except (InputError, ValidationError, UnicodeError, RecursionError, OSError) as error:
            raise in_row(number, in_plain_words(error)) from None
        if tasks.setdefault(task.id, task) is not task:
            raise in_row(number, phrase("bench.id_twice", id=task.id))
    if not tasks:
        raise InputError(phrase("bench.no_tasks"))
    return list(tasks.values())


def _text(data: bytes) -> str:
    if data.startswith(b"\x1f\x8b"):
        try:
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_BYTES + 1)
        except (OSError, EOFError, zlib.error) as error:
            raise InputError(phrase("bench.bad_gzip", error=error)) from None
    if len(data) > MAX_BYTES:
        raise InputError(phrase("bench.too_large", limit=MAX_BYTES >> 20))
    try:
        return io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig").read()
    except UnicodeDecodeError:
        raise InputError(phrase("bench.not_utf8")) from None


def _json_rows(text: str) -> Iterator[Any]:
    """Read one document after another, which covers both an array and JSON Lines."""
    decoder, end = json.JSONDecoder(), 0
    while start := _NOT_BLANK.search(text, end):
        try:
            document, end = decoder.raw_decode(text, start.start())
        except (ValueError, RecursionError) as error:
            raise InputError(phrase("bench.bad_json", error=error)) from None
        yield from document if isinstance(document, list) else [document]
