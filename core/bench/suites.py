"""Reads a file of tasks. Its content decides the format, whatever its name."""

import gzip
import io
import json
import re
import tomllib
import zlib
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from importlib.resources import files
from pathlib import Path

from msgspec import ValidationError
from msgspec.structs import replace

from ..errors import InputError
from ..json_files import strict_json
from ..phrases import phrase
from ..verifiers.python.reading.checks import find_checks, parse_checks
from ..workspace.files import read_attachment
from .published import published_task
from .sheet import COLUMNS, in_row, sheet_rows
from .task import Task, project_task, written_task

MAX_BYTES = 64 * 2**20  # after unpacking
MAX_TASKS = 10_000

_JSON = re.compile(r'\s*(\{|\[\s*[\]\[{"])')  # not "[Draft]", a title above a CSV header
_NOT_BLANK = re.compile(r"\S")


def everyday() -> list[Task]:
    """The model-written tasks that ship with Greenroom."""
    suite = tomllib.loads(files(__package__).joinpath("everyday.toml").read_text(encoding="utf-8"))
    return [written_task(id, row["task"], row["checks"], row["hidden"]) for id, row in suite.items()]


def read_suite(name: str, data: bytes, folder: Path | None = None) -> list[Task]:
    """
    HumanEval, MBPP or QuixBugs as JSON or JSON Lines, or a CSV file; any of them may be gzipped.
    Its paths start from `folder`. One that was uploaded has none, and may name no path.
    """
    tasks: dict[str, Task] = {}
    with _blaming(name):
        text = _text(data)
        as_json = strict_json(text)
        for number, task in _json_tasks(as_json) if _JSON.match(as_json) else _sheet_tasks(text, folder):
            if task.id in tasks:
                raise in_row(number, phrase("bench.id_twice", id=task.id))
            if len(tasks) == MAX_TASKS:
                raise InputError(phrase("bench.too_many_tasks", limit=MAX_TASKS))
            tasks[task.id] = task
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


def _sheet_tasks(text: str, folder: Path | None) -> Iterator[tuple[int, Task]]:
    for count, (number, row) in enumerate(sheet_rows(text), 1):
        with _blaming(phrase("bench.row", number=number)):
            unused = [name for name in row if name not in COLUMNS.values()]
            if "test" in row and "project" not in row:
                raise InputError(phrase("bench.test_needs_project"))
            if misnamed := [name for name in unused if _holds_checks(row[name])]:
                raise InputError(phrase("bench.checks_in_unknown_column", name=misnamed[0]))
            task = _sheet_task(row.get("id") or str(count), defaultdict(str, row), folder)
            notes = tuple(phrase("bench.unused_column", name=name) for name in unused)
            yield number, replace(task, reference=row.get("reference", ""), notes=notes)


def _holds_checks(cell: str) -> bool:
    """Return whether the cell has a check, or would be read as one in the column `checks`."""
    with suppress(InputError):
        return bool(find_checks(cell) or parse_checks(cell))
    return False


def _sheet_task(id: str, row: Mapping[str, str], folder: Path | None) -> Task:
    if not (row["files"] or row["project"]):
        return written_task(id, row["task"], row["checks"], row["hidden"])
    if folder is None:
        raise InputError(phrase("bench.paths_need_terminal"))
    if row["project"]:
        if row["checks"] or row["hidden"] or row["files"]:
            raise InputError(phrase("bench.project_alone"))
        return project_task(id, row["task"], folder / Path(row["project"]).expanduser(), row["test"])
    paths = [folder / name.strip() for name in re.split(r"[;\n]", row["files"]) if name.strip()]
    if missing := [path for path in paths if not path.is_file()]:
        raise InputError(phrase("bench.no_such_path", path=missing[0]))
    attached = [read_attachment(path.name, path.read_bytes()) for path in paths]
    return written_task(id, row["task"], row["checks"], row["hidden"], attached)


def _json_tasks(text: str) -> Iterator[tuple[int, Task]]:
    for number, row in enumerate(_json_rows(text), 1):
        with _blaming(phrase("bench.row", number=number)):
            yield number, published_task(row)


def _json_rows(text: str) -> Iterator[object]:
    """One document after another, which covers both an array and JSON Lines."""
    decoder, end = json.JSONDecoder(), 0
    while start := _NOT_BLANK.search(text, end):
        try:
            document, end = decoder.raw_decode(text, start.start())
        except (ValueError, RecursionError) as error:
            raise InputError(phrase("bench.bad_json", error=error)) from None
        yield from document if isinstance(document, list) else [document]


@contextmanager
def _blaming(place: str) -> Iterator[None]:
    try:
        yield
    except (InputError, ValidationError, UnicodeError, RecursionError) as error:
        raise InputError(phrase("join.place", place=place, problem=error)) from None
