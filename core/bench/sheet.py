"""The rows of a CSV file with the columns task, checks and hidden checks, as spreadsheets save it."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from ..errors import InputError
from ..phrases import phrase

HEADER_WITHIN = 20  # rows; a title and notes may stand above the header
DELIMITERS = ",;\t|"
COLUMNS = {
    "id": "id",
    "taskid": "id",
    "task": "task",
    "tasks": "task",
    "check": "checks",
    "checks": "checks",
    "visiblechecks": "checks",
    "hidden": "hidden",
    "hiddencheck": "hidden",
    "hiddenchecks": "hidden",
    "file": "files",
    "files": "files",
    "project": "project",
    "reference": "reference",
    "referencesolution": "reference",
    "test": "test",
    "testcommand": "test",
}


def sheet_rows(text: str) -> Iterator[tuple[int, dict[str, str]]]:
    """Yield each row that is not blank: its number in a spreadsheet, and its cells by column.

    A column that is not in COLUMNS has its own heading, in quotes.
    """
    delimiter, number, headings = _find_header(text)
    header = [_column(cell) or repr(cell.strip() or f"#{place}") for place, cell in enumerate(headings, 1)]
    if twice := [name for name in COLUMNS.values() if header.count(name) > 1]:
        raise in_row(number, phrase("bench.column_twice", name=twice[0]))
    rows = islice(csv.reader(io.StringIO(text), delimiter=delimiter, strict=True), number, None)
    try:
        for cells in rows:
            number += 1
            if any(cell.strip() for cell in cells[len(header) :]):
                advice = phrase("bench.quote_cells", delimiter=delimiter)
                raise in_row(number, phrase("bench.more_cells", advice=advice))
            row = {name: cell.strip() for name, cell in zip(header, cells, strict=False) if cell.strip()}
            if row and cells != headings:
                yield number, row
    except csv.Error as error:
        raise in_row(number + 1, phrase("bench.bad_csv", error=error)) from None


def _find_header(text: str) -> tuple[str, int, list[str]]:
    """Return the delimiter, number and cells of the row that has `task` and the most other known columns."""
    candidates = []
    for delimiter in DELIMITERS:
        with suppress(csv.Error):
            rows = islice(csv.reader(io.StringIO(text), delimiter=delimiter), HEADER_WITHIN)
            for number, cells in enumerate(rows, 1):
                if "task" in map(_column, cells) and len(cells) > 1:
                    candidates.append((delimiter, number, cells))
    if not candidates:
        raise InputError(phrase("bench.unknown_kind", header="task,checks,hidden checks"))
    return max(candidates, key=lambda found: len(set(map(_column, found[2])) - {""}))


def _column(heading: str) -> str:
    return COLUMNS.get(re.sub(r"[\W_]", "", heading.casefold()), "")


def in_row(number: int, problem: str) -> InputError:
    return InputError(phrase("join.place", place=phrase("bench.row", number=number), problem=problem))
