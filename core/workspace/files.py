"""A user's file as text, and that text as the user's bytes again."""

import ast
import codecs
import io
import re
import tokenize
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import pairwise, takewhile
from pathlib import PureWindowsPath

from msgspec import Struct

from ..errors import InputError
from ..phrases import phrase
from .python.syntax import parse, split_lines

MAX_FILE_BYTES = 1_000_000
UNDECODABLE = SyntaxError, UnicodeError, LookupError


class File(Struct, frozen=True, omit_defaults=True):
    """A file, decoded, and what it takes to save it again as it came."""

    name: str
    text: str
    encoding: str = "utf-8"
    newline: str = "\n"
    odd_endings: tuple[tuple[int, str], ...] = ()  # the rows that end in another way


def read_attachment(name: str, data: bytes) -> File:
    name = PureWindowsPath(name).name  # splits at either kind of slash
    name = re.sub(r"(?i)\.py\Z", ".py", name)  # or Python could not import it
    if name in ("", "..") or not name.isprintable() or len(name.encode()) > 255:
        raise InputError(phrase("files.bad_name", name=name))
    if len(data) > MAX_FILE_BYTES:
        raise InputError(phrase("files.too_large", name=name, size=len(data), limit=MAX_FILE_BYTES))
    if is_binary(data):
        raise InputError(phrase("page.binary_attachment", name=name))
    return decoded(name, data)


def decoded(path: str, data: bytes) -> File:
    """Decode a file. Raises InputError if it is no text."""
    try:
        text = data.decode(encoding := encoding_of(path, data))
    except UNDECODABLE as error:
        raise InputError(phrase("files.undecodable", name=path, error=error)) from error
    if "\0" in text:
        raise InputError(phrase("files.not_text", name=path))
    return as_file(path, text, encoding)


def encoding_of(path: str, data: bytes) -> str:
    """Return the encoding that a Python file declares, and UTF-8 for any other."""
    if path.endswith(".py") and b"coding" in data:  # looking for a declaration is slow
        return tokenize.detect_encoding(io.BytesIO(data).readline)[0]
    return "utf-8-sig" if data.startswith(codecs.BOM_UTF8) else "utf-8"


def is_binary(data: bytes) -> bool:
    return b"\0" in data and not data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))


def as_file(path: str, text: str, encoding: str = "utf-8") -> File:
    """Make a file of a text that still has its own line endings."""
    endings = re.findall(r"\r\n?|\n", text)
    [(usual, _)] = Counter(endings or "\n").most_common(1)
    odd = tuple((row, ending) for row, ending in enumerate(endings) if ending != usual)
    return File(path, "\n".join(split_lines(text)), encoding, usual, odd)


def saved(file: File, text: str) -> bytes:
    """Return the text in the file's encoding and line endings.

    A character that the encoding lacks is escaped where Python reads the same program from that.
    Anywhere else it is an InputError.
    """
    whole, encoding = with_endings(file, text), file.encoding
    if file.name.endswith(".py") and declared_encoding(text) != declared_encoding(file.text):
        encoding = declared_encoding(text)
    try:
        return whole.encode(encoding)
    except UnicodeEncodeError as error:
        data = whole.encode(encoding, "backslashreplace")
        if file.name.endswith(".py") and _shape(data.decode(encoding)) == _shape(whole):
            return data
        character = ascii(error.object[error.start])
        why = phrase("files.cannot_hold", name=file.name, encoding=encoding, character=character)
        raise InputError(why) from error


def with_endings(file: File, text: str) -> str:
    """Return the text with the file's line endings, each odd one on the line that had it."""
    *lines, last = text.split("\n")
    endings: dict[int, str] = {}
    if odd := dict(file.odd_endings):
        rows = matching_rows(file.text.split("\n"), [*lines, last])
        endings = {new: odd[old] for old, new in rows if old in odd}
    return "".join(line + endings.get(row, file.newline) for row, line in enumerate(lines)) + last


def matching_rows(old: Sequence[str], new: Sequence[str]) -> list[tuple[int, int]]:
    """Return the pairs of rows at which two texts have the same line, in order."""
    head = _shared(old, new)
    tail = _shared(old[head:][::-1], new[head:][::-1])
    rows = [(row, row) for row in range(head)]
    old_start = new_start = head
    # Matching between the lines that occur once keeps the time of a long text in step with its length.
    for old_end, new_end in [*_anchors(old, new, head, tail), (len(old) - tail, len(new) - tail)]:
        before, after = old[old_start:old_end], new[new_start:new_end]
        blocks = SequenceMatcher(None, before, after, autojunk=len(after) > 1000).get_matching_blocks()
        for a, b, size in blocks:
            rows += [(old_start + a + step, new_start + b + step) for step in range(size)]
        old_start, new_start = old_end, new_end
    return rows + [(old_start + step, new_start + step) for step in range(tail)]


def changed_stretches(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[range, range]]:
    """Yield the old and the new rows of each stretch in which two texts differ."""
    for before, after in pairwise([(-1, -1), *matching_rows(old, new), (len(old), len(new))]):
        if after != (before[0] + 1, before[1] + 1):
            yield range(before[0] + 1, after[0]), range(before[1] + 1, after[1])


def _anchors(old: Sequence[str], new: Sequence[str], head: int, tail: int) -> list[tuple[int, int]]:
    """Return the rows of the lines that each text has once, up to the first that has moved."""
    counts = Counter(old), Counter(new)
    once = {line for line in counts[0] if counts[0][line] == counts[1][line] == 1}
    before, after = ([r for r in range(head, len(each) - tail) if each[r] in once] for each in (old, new))
    return list(takewhile(lambda rows: old[rows[0]] == new[rows[1]], zip(before, after, strict=False)))


def _shared(old: Sequence[str], new: Sequence[str]) -> int:
    return sum(1 for _ in takewhile(bool, map(str.__eq__, old, new)))


def declared_encoding(text: str) -> str:
    try:
        return encoding_of(".py", text.encode("ascii", "replace"))
    except SyntaxError:  # an encoding that does not exist, as Python will say
        return "utf-8"


def _shape(source: str) -> str:
    return ast.dump(tree) if (tree := parse(source)) else ""
