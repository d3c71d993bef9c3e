"""Tasks from a CSV file, as spreadsheets save it."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from msgspec.structs import replace

from ..errors import InputError
from ..phrases import phrase
from ..verifiers.python.reading.checks import find_checks, parse_checks
from ..workspace.files import read_attachment
from .task import Task, written_task

HEADER_WITHIN = 20  # rows; a title and notes may stand above the header
COLUMNS = {  # a heading counts in any case, and without its spaces and punctuation
    "id": "(task)?id",
    "task": "tasks?",
    "checks": "(visible)?checks?",
    "hidden": "hidden(checks?)?",
    "files": "files?",
    "project": "project",
    "test": "test(command)?",
    "reference": "reference(solution)?",
}

Row = dict[str, str]  # the cells that are not blank, by column. An unknown column has its heading, in quotes


def sheet_rows(text: str) -> Iterator[tuple[int, Row]]:
    """Yield each row that is not blank, with its number in a spreadsheet."""
    delimiter, number, headings = _find_header(text)
    header = [_column(cell) or repr(cell.strip() or f"#{place}") for place, cell in enumerate(headings, 1)]
    if twice := [name for name in COLUMNS if header.count(name) > 1]:
        raise in_row(number, phrase("bench.column_twice", name=twice[0]))
    try:
        for cells in islice(csv.reader(io.StringIO(text), delimiter=delimiter, strict=True), number, None):
            number += 1
            if any(cell.strip() for cell in cells[len(header) :]):
                advice = phrase("bench.quote_cells", delimiter=delimiter)
                raise in_row(number, phrase("bench.more_cells", advice=advice))
            row = {name: cell.strip() for name, cell in zip(header, cells, strict=False) if cell.strip()}
            if row and cells != headings:
                yield number, row
    except csv.Error as error:
        raise in_row(number + 1, phrase("bench.bad_csv", error=error)) from None


def sheet_task(default_id: str, row: Row, file: Path | None) -> Task:
    """Read one row, whose paths start from the file's folder."""
    unused = [name for name in row if name not in COLUMNS]
    if "test" in row and "project" not in row:
        raise InputError(phrase("bench.test_needs_project"))
    if misnamed := [name for name in unused if _holds_checks(row[name])]:
        raise InputError(phrase("bench.checks_in_unknown_column", name=misnamed[0]))

    def located(name: str) -> Path:
        if file is None:
            raise InputError(phrase("bench.paths_need_terminal"))
        if not (path := file.parent / Path(name.strip()).expanduser()).exists():
            raise InputError(phrase("bench.no_such_path", path=path))
        return path

    paths = [located(name) for name in re.split(r"[;\n]", row.get("files", "")) if name.strip()]
    files = [read_attachment(path.name, path.read_bytes()) for path in paths]
    project = located(row["project"]) if "project" in row else None
    texts = row.get("task", ""), row.get("checks", ""), row.get("hidden", "")
    task = written_task(row.get("id", default_id), *texts, files, project, row.get("test"))
    if not task.can_be_scored:
        raise InputError(phrase("bench.needs_check"))
    if file and project and task.hidden and file.resolve().is_relative_to(task.project):
        raise InputError(phrase("bench.suite_in_project", project=task.project))
    notes = tuple(phrase("bench.unused_column", name=name) for name in unused)
    return replace(task, reference=row.get("reference", ""), notes=notes)


def in_row(number: int, problem: object) -> InputError:
    return InputError(phrase("join.place", place=phrase("bench.row", number=number), problem=problem))


def _find_header(text: str) -> tuple[str, int, list[str]]:
    """Return the delimiter, number and cells of the row that has `task` and the most other known columns."""
    candidates = []
    for delimiter in ",;\t|":
        with suppress(csv.Error):
            rows = islice(csv.reader(io.StringIO(text), delimiter=delimiter), HEADER_WITHIN)
            for number, cells in enumerate(rows, 1):
                if "task" in map(_column, cells) and len(cells) > 1:
                    candidates.append((delimiter, number, cells))
    if not candidates:
        raise InputError(phrase("bench.unknown_kind", header="task,checks,hidden checks"))
    return max(candidates, key=lambda found: len(set(map(_column, found[2])) - {""}))


def _column(heading: str) -> str:
    letters = re.sub(r"[\W_]", "", heading.casefold())
    return next((name for name, spellings in COLUMNS.items() if re.fullmatch(spellings, letters)), "")


def _holds_checks(cell: str) -> bool:
    """Return whether the cell has a check, or would be read as one in the column `checks`."""
    with suppress(InputError):
        return bool(find_checks(cell) or parse_checks(cell))
    return False
