"""Helpers that are shared by the readers of a task and of the checks box."""

import ast
import re

from ....errors import InputError
from ....phrases import phrase
from ....workspace.python.syntax import syntax_error
from ..conditions import callee, is_condition

_ASSERTING = re.compile(r"assert|(raises|warns|deprecated_call)$")


def asserts_something(tree: ast.AST) -> bool:
    """Whether the code makes an assertion. A bare comparison counts, because the harness asserts it."""
    return any(
        isinstance(node, ast.Assert)
        or (isinstance(node, ast.Expr) and is_condition(node.value))
        or _ASSERTING.match(callee(node))
        for node in ast.walk(tree)
    )


def unreadable(source: str, row: int) -> InputError:
    """Return the error for a check that is not valid Python, with its likely cause."""
    error = syntax_error(source)
    cause = error.msg if error else phrase("checks.odd_ending")
    code = re.sub(r"""'[^'\n]*'|"[^"\n]*\"""", "", source)
    if re.search("[“”‘’]", code):
        cause = phrase("checks.curly_quotes")
    elif wide := re.search("[\uff01-\uff5e\u3000-\u3011]", code):
        cause = phrase("checks.full_width_punctuation", mark=wide[0])
    return InputError(phrase("checks.invalid", line=row + 1, cause=cause, check=excerpt(source)))


def excerpt(source: str) -> str:
    line = source.partition("\n")[0]
    return line if len(line) <= 200 else line[:200] + "…"
