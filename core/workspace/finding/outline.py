"""A file as places: its definitions, and the stretches of code between them."""

import re
from collections.abc import Iterator

from msgspec import Struct

from ..definitions import Part, named_parts, parsed

STRETCH_LINES = 40  # a longer one ends at the next paragraph
MAX_STRETCH_LINES = 120
MINIFIED_LINE = 300  # characters, on average


class Place(Struct, frozen=True, omit_defaults=True):
    """Lines count from 1, and `end` is included."""

    path: str
    name: str  # such as "Cart.total"; "Cart" for its own lines; "" for a small file or for top-level code
    start: int
    end: int
    focus: int = 0  # the one line that is in question


def outline(path: str, text: str) -> list[Place]:
    """In the order of the file. A class with methods is one place for each, and others for its own lines."""
    lines, places = text.split("\n"), []
    owners: list[str | None] = [""] * len(lines)
    for name, part in _definitions(path, text):
        if not (has_methods := _has_methods(part)):
            places.append(Place(path, name, part.start + 1, part.end))
        owners[part.start : part.end] = [name if has_methods else None] * (part.end - part.start)
    first = 0
    for row in range(1, len(lines) + 1):
        if row == len(lines) or owners[row] != owners[first]:
            if (owner := owners[first]) is not None:
                places += (Place(path, owner, *rows) for rows in _stretches(lines, first, row))
            first = row
    return sorted(places, key=lambda place: place.start)


def excerpt(text: str, place: Place) -> str:
    """The place's lines, under the header of each class that it lies in."""
    lines = text.split("\n")
    around = (part for _, part in _definitions(place.path, text) if part.header + 1 < place.start <= part.end)
    headers = (
        lines[part.header : min(part.body_row, place.start - 1)] for part in around if _has_methods(part)
    )
    return "\n".join([*(line for header in headers for line in header), *lines[place.start - 1 : place.end]])


def _definitions(path: str, text: str) -> list[tuple[str, Part]]:
    if len(text) > MINIFIED_LINE * (text.count("\n") + 10):
        return []
    return [(name, part) for name, part in named_parts(parsed(path, text).parts) if part.is_definition]


def _has_methods(part: Part) -> bool:
    return any(member.is_definition for _, member in named_parts(part.members))


def _stretches(lines: list[str], first: int, stop: int) -> Iterator[tuple[int, int]]:
    rows: list[int] = []
    for row in (*(row for row in range(first, stop) if lines[row].strip()), None):
        if rows and (row is None or _starts_anew(lines, rows, row)):
            if any(re.search(r"\w", lines[kept]) for kept in rows):
                yield rows[0] + 1, rows[-1] + 1
            rows = []
        if row is not None:
            rows.append(row)


def _starts_anew(lines: list[str], rows: list[int], row: int) -> bool:
    if row - rows[0] < STRETCH_LINES:
        return False
    margin, first_margin = (len(lines[at]) - len(lines[at].lstrip()) for at in (row, rows[0]))
    return row - rows[0] >= MAX_STRETCH_LINES or (row > rows[-1] + 1 and margin <= first_margin)
