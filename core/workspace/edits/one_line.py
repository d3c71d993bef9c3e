"""A reply that is only the new form of one line."""

import re

from ...phrases import phrase
from ..definitions import margin_of
from ..languages import is_python
from ..python.program import fingerprint
from ..python.syntax import parse
from .outcome import Edited, EditError, cut_off_error

_CODE = re.compile(r"""(?:"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|(?!\s+#).)*""")


def with_line(path: str, text: str, number: int, reply: str, *, cut_off: bool) -> Edited:
    """Put the reply's first line in place of line `number`. The indentation and a Python comment stay."""
    if cut_off:
        raise cut_off_error()
    lines, new = text.split("\n"), reply.strip().partition("\n")[0]
    old = lines[number - 1]
    if is_python(path):
        new = _code(new) + old.strip().removeprefix(_code(old.strip()))
    lines[number - 1] = margin_of(old) + new
    changed = "\n".join(lines)
    if not re.match(r"[^#`/]", new) or (is_python(path) and not parse(changed)):
        raise EditError(phrase("edit.not_a_line", path=path))
    is_same = fingerprint(changed) == fingerprint(text) if is_python(path) else changed == text
    return Edited({} if is_same else {path: changed})


def _code(line: str) -> str:
    return found[0] if (found := _CODE.match(line)) else line
