"""Whether a `>>>` example gave what is written under it. docs/checks.md lists where doctest is stricter."""

from __future__ import annotations

import ast
import re
from fnmatch import fnmatchcase

from .guard import Guard

_DIRECTIVE = re.compile(r"""#\s*doctest:\s*([^\n'"]*)$""", re.MULTILINE)
_STRING = re.compile(r"""'(?:\\.|[^'\\\n])*'|"(?:\\.|[^"\\\n])*\"""")


class Example:
    def __init__(self, source: str, want: str, guard: Guard | None) -> None:
        self.want, self.guard = want, guard
        self.options = set(" ".join(_DIRECTIVE.findall(source)).replace(",", " ").split())

    def shows(self, printed: str, value: object, text: str) -> bool:
        """Whether the output and the value are the expected ones. `text` is the repr, and empty for None."""
        if self._is_text(printed + text, self.want):
            return True
        as_number = {"True": "1", "False": "0"}.get((printed + text).rstrip("\n"))
        if as_number == self.want and "+DONT_ACCEPT_TRUE_FOR_1" not in self.options:
            return True
        if value is None:
            return not printed and self.want.strip() == "None"
        # What a function prints beside the right value, such as a debugging line, is not held against it.
        return self._is_repr(text) or self._is_value(value)

    def raises(self, error: BaseException) -> bool:
        lines = self.want.split("\n")
        if self.want.startswith("Traceback"):
            start = next((row for row, line in enumerate(lines) if row and re.match(r"\w", line)), len(lines))
            lines = lines[start:]
        name, _, message = "\n".join(lines).partition(":")
        if name.rpartition(".")[2] not in [kind.__name__ for kind in type(error).__mro__]:
            return False
        if not message or "+IGNORE_EXCEPTION_DETAIL" in self.options:
            return True
        said = error.msg if isinstance(error, SyntaxError) else str(error)
        notes = getattr(error, "__notes__", [])
        texts = (f"{said}", "\n".join([f"{said}", *notes]))
        return any(self._is_text(text.strip(), message.strip(), dots=True) for text in texts)

    def _is_repr(self, text: str) -> bool:
        """Whether the repr is the expected one. `...` is a wildcard, except within quotes."""
        got, want = (_STRING.sub(lambda s: s[0].replace("...", "\0"), side) for side in (text, self.want))
        if self._is_text(got, want.lstrip(), dots=True):
            return True
        try:  # `Decimal("1.10")` for `Decimal('1.10')`
            return ast.dump(ast.parse(text, mode="eval")) == ast.dump(ast.parse(self.want, mode="eval"))
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return False

    def _is_value(self, value: object) -> bool:
        """Whether the value equals the expected literal, so that sets and dicts may be in any order."""
        try:
            expected = ast.literal_eval(self.want)
            if "+DONT_ACCEPT_TRUE_FOR_1" in self.options and type(expected) is not type(value):
                return False
            equal = bool(value == expected)
        except Exception:
            return False
        if equal and self.guard:
            self.guard.vet(value, expected)
        return equal

    def _is_text(self, got: str, want: str, dots: bool = False) -> bool:
        if "+DONT_ACCEPT_BLANKLINE" not in self.options:
            got, want = (re.sub(r"(?m)^\s*?<BLANKLINE> *$", "", text) for text in (got, want))
        tidy = _squeezed if "+NORMALIZE_WHITESPACE" in self.options else _trimmed
        got, want = tidy(got), tidy(want)
        dots = "+ELLIPSIS" in self.options or (dots and "-ELLIPSIS" not in self.options)
        pattern = re.sub(r"[*?[]", r"[\g<0>]", want).replace("...", "*")
        return got == want or (dots and "..." in want and fnmatchcase(got, pattern))


def _squeezed(text: str) -> str:
    return " ".join(text.split())


def _trimmed(text: str) -> str:
    return "\n".join(line.rstrip() for line in text.split("\n")).strip("\n")
