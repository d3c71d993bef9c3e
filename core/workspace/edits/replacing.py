"""Replacing a stretch of a file that is quoted exactly, or apart from indentation and trailing space."""

import re

from ...phrases import phrase
from ...text import fenced
from ..definitions import margin_of
from ..files import matching_rows
from .kinds import Replace
from .outcome import EditError

SHOWN_LINES = 8  # of the file, in a refusal


def replaced(text: str, edit: Replace) -> str:
    """Return the text with the edit made. Raises EditError unless exactly one place matches."""
    if not edit.old.strip():
        raise EditError(phrase("edit.no_context", path=edit.path))
    if not edit.whole_lines and (starts := _offsets(text, edit.old)):
        _refuse_several(edit, [text.count("\n", 0, start) for start in starts[:SHOWN_LINES]], len(starts))
        return text.replace(edit.old, edit.new)
    lines, old, new = text.split("\n"), _lines(edit.old), _lines(edit.new)
    if not (rows := matching(lines, old)):
        raise _mismatch(edit.path, lines, old)
    rows = [row for row in rows if row + 1 == edit.line] or rows
    _refuse_several(edit, rows[:SHOWN_LINES], len(rows))
    place = slice(rows[0], rows[0] + len(old))
    lines[place] = _fitted(edit.path, lines[place], old, new)
    return "\n".join(lines)


def matching(lines: list[str], part: list[str]) -> list[int]:
    """Return the rows at which the part stands exactly, or else apart from space around each line."""
    return _rows(lines, part) or _rows(_stripped(lines), _stripped(part))


def _lines(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


def _stripped(lines: list[str]) -> list[str]:
    return [line.strip() for line in lines]


def _offsets(text: str, part: str) -> list[int]:
    """Return each offset at which the part starts, also where two overlap."""
    return [found.start() for found in re.finditer(f"(?={re.escape(part)})", text)]


def _rows(lines: list[str], part: list[str]) -> list[int]:
    starts = (row for row, line in enumerate(lines) if [line] == part[:1])
    return [row for row in starts if lines[row : row + len(part)] == part]


def _refuse_several(edit: Replace, rows: list[int], count: int) -> None:
    if count > 1:
        first = edit.old.strip().partition("\n")[0]
        numbers = ", ".join(str(row + 1) for row in rows)
        raise EditError(phrase("edit.several_places", line=first, count=count, path=edit.path, lines=numbers))


def _mismatch(path: str, lines: list[str], old: list[str]) -> EditError:
    """Build the refusal, which quotes the file from the rarest of the old lines that it does have."""
    have, wanted = _stripped(lines), _stripped(old)
    known = set(have) - {""}
    if not (shared := [line for line in wanted if line in known]):
        return EditError(phrase("edit.no_such_line", path=path, line=next(filter(None, wanted))))
    anchor = min(shared[:SHOWN_LINES], key=have.count)
    start = max(0, have.index(anchor) - wanted.index(anchor))
    found = have[start : start + len(old)]
    step = next((step for step, line in enumerate(found) if line != wanted[step]), len(found) - 1)
    first = max(0, start + step - SHOWN_LINES // 2)
    nearest = fenced("\n".join(lines[first : first + SHOWN_LINES]), "")
    return EditError(phrase("edit.lines_differ", path=path, line=wanted[step], nearest=nearest))


def _fitted(path: str, found: list[str], old: list[str], new: list[str]) -> list[str]:
    """Indent the new lines as the file indents the old ones. A line that is only quoted keeps its bytes."""
    if found == old:
        return new
    pairs = {(margin_of(old[row]), margin_of(real)) for row, real in enumerate(found) if real.strip()}
    margins = dict(pairs)
    if len(margins) < len(pairs):
        raise EditError(phrase("edit.other_indentation", path=path))
    fitted = [_reindented(path, line, margins) for line in new]
    for old_row, new_row in matching_rows(old, new):
        fitted[new_row] = found[old_row]
    return fitted


def _reindented(path: str, line: str, margins: dict[str, str]) -> str:
    """Give the line the margin that stands for its own. A deeper line keeps its extra depth."""
    if not line.strip() or all(given == real for given, real in margins.items()):
        return line
    outer = max((given for given in margins if line.startswith(given)), key=len, default=None)
    if outer is None or len(set(margin_of(moved := margins[outer] + line.removeprefix(outer)))) > 1:
        raise EditError(phrase("edit.other_indentation", path=path))
    return moved
