"""Beginning and ending a reply for the model, so that it writes the code that is wanted and no more."""

import ast
import re

from msgspec.structs import replace

from ...log.events import Ask
from ...verifiers.python.called_names import called_names
from ...workspace.languages import is_python
from ...workspace.python.syntax import is_docstring, parse
from ...workspace.workspace import fence_tag, is_foreign
from ..modes import CLOSING_FENCE, FENCE
from ..state import CodingRun

FUNCTION, CLASS = re.compile("function|函数", re.IGNORECASE), re.compile(r"\bclass\b|类", re.IGNORECASE)
AFTER_THE_CODE = CLOSING_FENCE, "\nassert ", "\nprint(", "\n# Test", "\n# Example", "\nif __name__"
A_TEST = "\ndef test_"


def begun_program(run: CodingRun, ask: Ask) -> Ask:
    """The ask for one Python file, begun at the function that the checks call if it is new."""
    state, task = run.state, run.task.text
    names = called_names(state.checks)
    if any(map(is_foreign, state.workspace.code)):
        return ask
    if not (state.checks or state.base):
        return replace(ask, opening=FENCE, stop=AFTER_THE_CODE)
    if state.base or not names:
        has_tests = A_TEST in f"\n{state.workspace.listing(state.base)}"
        # A small model may copy the test file without end.
        return replace(ask, opening=FENCE, stop=(CLOSING_FENCE,) if has_tests else (CLOSING_FENCE, A_TEST))
    is_function = not names[0][0].isupper() or (FUNCTION.search(task) and not CLASS.search(task))
    return replace(ask, opening=FENCE + (f"def {names[0]}(" if is_function else ""), stop=AFTER_THE_CODE)


def begun_at_definition(ask: Ask, path: str, code: str, *, with_head: bool) -> Ask:
    """The ask for one definition again, begun up to its name or, `with_head`, up to its first statement."""
    head, ends = _head(code) if is_python(path) else ("", ())
    if not with_head and (named := re.match(r"(?s).*?\bdef \w+\(", head)):
        head = named[0]
    return replace(ask, opening=f"```{fence_tag([path])}\n{head}", stop=(CLOSING_FENCE, *ends))


def _head(code: str) -> tuple[str, tuple[str, ...]]:
    """A function up to its first statement, and the words that would begin another definition."""
    node: ast.AST | None = parse(code)
    while isinstance(node, ast.Module | ast.ClassDef) and len(node.body) == 1:
        node = node.body[0]
    if not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
        return "", ()
    first, indent = node.body[0], " " * node.col_offset
    end = first.end_lineno if is_docstring(first) and node.body[1:] else first.lineno - 1
    if (end or 0) < node.lineno:
        return "", ()
    others = (f"\n{margin}{word}" for margin in {indent, ""} for word in ("def ", "class ", "@"))
    return "\n".join(code.split("\n")[:end]), tuple(sorted(others))
