"""Reading unified diffs and search/replace blocks as edits."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

from ...phrases import phrase
from ..fences import REPLACE, SEARCH
from .kinds import Edit, Replace, WriteFile
from .outcome import EditError, cut_off_error
from .paths import comment_heading, heading_in
from .pieces import Piece
from .replacing import matching

NOWHERE = "/dev/null"

_DIVIDER = re.compile(r"\s*={7}\s*")
_RANGES = re.compile(r"@@+ *(?:-(\d{1,9})(?:,\d+)? +\+\d+(?:,(\d{1,9}))?)?.*")
_GIT_HEADER = re.compile(r'diff --git ("a/.+"|a/.+|\S+) ("b/.+"|b/.+|\S+)')
_VERB_HEADER = re.compile(r"\*\*\* (Update|Add|Delete) File: (.+)")
_HEADERS = re.compile(r"--- .*\n\+\+\+ ")
_HEADERS_AFTER_A_HUNK = re.compile(r"--- .*\n\+\+\+ (/dev/null|.*\n@@)|--- (a/|/dev/null).*\n\+\+\+ ")
_MOVE = re.compile(r"(?:rename to|\*\*\* Move to:) (.+)")


@dataclass
class Hunk:
    """Lines that go and lines that come, each with its newline."""

    old: list[str] = field(default_factory=list)
    new: list[str] = field(default_factory=list)
    line: int = 0  # where it claims to start
    promised: int = 0  # how many new lines it claims to have
    last_sign: str = ""


@dataclass
class FileDiff:
    path: str | None
    hunks: list[Hunk] = field(default_factory=list)
    creates: bool = False
    deletes: bool = False
    moves_to: str | None = None


def searches_in(piece: Piece, known: Collection[str]) -> Iterator[tuple[str | None, list[str]]]:
    """Yield the path of each search/replace block, if it has one, and the lines between its markers."""
    rows, path = iter(piece.text.split("\n")), piece.path
    for line in rows:
        if SEARCH.fullmatch(line):
            body = []
            while not REPLACE.fullmatch(inner := next(rows, "\0")):
                if inner == "\0" or SEARCH.fullmatch(inner):
                    raise EditError(phrase("edit.no_replace_line", path=path or phrase("edit.the_code")))
                body.append(inner)
            yield path, body
        else:
            path = comment_heading(line, known) or heading_in(line, known) or path


def sides_of(body: list[str], text: str) -> tuple[list[str], list[str]]:
    """Split a search into its old and new lines. Of several `=======`, those that the file has are text."""
    if not (dividers := [row for row, line in enumerate(body) if _DIVIDER.fullmatch(line)]):
        raise EditError(phrase("edit.no_divider"))
    lines = text.split("\n")
    divider = next((row for row in reversed(dividers) if matching(lines, body[:row])), dividers[0])
    return body[:divider], body[divider + 1 :]


def search_edit(path: str, text: str, body: list[str]) -> Edit:
    """Return the edit that a search makes of this text. An empty search writes a new file."""
    old, new = sides_of(body, text)
    if not "".join([*old, text]).strip():
        return WriteFile(path, "".join(f"{line}\n" for line in new))
    is_part = len(old) == 1 and not matching(text.split("\n"), old)
    if is_part and re.search(rf"(?<![\w.]){re.escape(old[0])}(?![\w.])", text):
        return Replace(path, old[0], "\n".join(new))
    return _replacement(path, [f"{line}\n" for line in old], [f"{line}\n" for line in new])


def hunk_edits(path: str, text: str, diff: FileDiff) -> Iterator[Edit]:
    """Yield an edit for each hunk, or one that writes a file which is new or empty."""
    if diff.creates and text:
        raise EditError(phrase("edit.already_there", path=path))
    if not text and (diff.creates or diff.hunks) and not any("".join(h.old).strip() for h in diff.hunks):
        yield WriteFile(path, "".join(line for hunk in diff.hunks for line in hunk.new))
        return
    shift = 0
    for hunk in diff.hunks:
        # A model that does not count says that every hunk is on the first line.
        yield _replacement(path, hunk.old, hunk.new, hunk.line + shift if hunk.line > 1 else 0)
        shift += len(hunk.new) - len(hunk.old)


def _replacement(path: str, old: list[str], new: list[str], line: int = 0) -> Replace:
    """Build the edit without the blank lines at the end of both sides, which models add freely."""
    while old[-1:] == new[-1:] == ["\n"]:
        old, new = old[:-1], new[:-1]
    is_in_lines = all(each.endswith("\n") for each in [*old, *new])
    return Replace(path, "".join(old), "".join(new), whole_lines=is_in_lines, line=line)


def diffs_in(piece: Piece) -> list[FileDiff]:
    """Read a diff. Its counts of lines are not trusted: a hunk runs until the next header."""
    diffs, lines = [FileDiff(piece.path)], piece.text.strip("\n").split("\n")
    after_git_header = False
    rows = iter(enumerate(lines))
    for row, line in rows:
        diff = diffs[-1]
        if header := _GIT_HEADER.fullmatch(line):
            diffs.append(FileDiff(_path(header[1])))
            after_git_header = True
        elif header := _VERB_HEADER.fullmatch(line):
            diffs.append(FileDiff(header[2], creates=header[1] == "Add", deletes=header[1] == "Delete"))
        elif (_HEADERS_AFTER_A_HUNK if diff.hunks else _HEADERS).match("\n".join(lines[row : row + 3])):
            old, new = _path(line[4:]), _path(next(rows)[1][4:])
            if not after_git_header or diff.hunks:
                diffs.append(diff := FileDiff(None))
            diff.creates, diff.deletes = old == NOWHERE, new == NOWHERE
            diff.path, after_git_header = new if diff.creates else old, False
        elif move := _MOVE.fullmatch(line):
            diff.moves_to = _path(move[1])
        elif ranges := _RANGES.fullmatch(line):
            diff.hunks.append(Hunk(line=int(ranges[1] or 0), promised=int(ranges[2] or 0)))
            after_git_header = False
        elif after_git_header:
            diff.creates |= line.startswith("new file")
            diff.deletes |= line.startswith("deleted file")
        elif not line.startswith("*** "):
            diff.hunks = diff.hunks or [Hunk()]
            _add_line(diff.hunks[-1], line)
    for diff in diffs:
        diff.hunks = [hunk for hunk in diff.hunks if hunk.old != hunk.new]
    if not piece.closed and _breaks_off(diffs[-1]):
        raise cut_off_error()
    return [diff for diff in diffs if diff.hunks or diff.creates or diff.deletes or diff.moves_to]


def _add_line(hunk: Hunk, line: str) -> None:
    sides = {"-": [hunk.old], "+": [hunk.new], " ": [hunk.old, hunk.new]}
    if line.startswith("\\ No newline"):
        for side in sides.get(hunk.last_sign, ()):
            side[-1] = side[-1].removesuffix("\n")
        return
    hunk.last_sign, text = (line[0], line[1:]) if line[:1] in sides else (" ", line)  # it lost its space
    for side in sides[hunk.last_sign]:
        side.append(f"{text}\n")


def _breaks_off(diff: FileDiff) -> bool:
    """Whether the diff ends on lines that go, or amid those that take their place."""
    if diff.deletes or not diff.hunks:
        return False
    hunk = diff.hunks[-1]
    if hunk.last_sign == "-":
        return hunk.promised != len(hunk.new)
    return hunk.last_sign == "+" and hunk.promised > len(hunk.new)


def _path(label: str) -> str:
    """Return a header's path without the date after it, and without Git's quotes and escapes."""
    label = re.sub(r"\t.*| +\d{4}-\d\d-\d\d .*| +\(\w+\)$", "", label).strip()
    if not re.fullmatch('".*"', label):
        return label
    escaped = label[1:-1].encode(errors="replace")
    raw = re.sub(rb"\\([0-3][0-7]{2})", lambda code: bytes([int(code[1], 8)]), escaped)
    return raw.decode(errors="replace").replace('\\"', '"')
