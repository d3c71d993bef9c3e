"""The examples in a docstring: `>>>` sessions, and lines such as `add(1, 2) ==> 3`."""

import ast
import re
from collections.abc import Iterator
from itertools import pairwise

from ..verifiers.base import Check
from ..workspace.python.syntax import is_literal, parse

_ARROW = re.compile(r"\s*#?\s*(?:=+>|->|➞|==?|(?:should )?returns?:?|返回)\s*")


def examples(function: ast.FunctionDef, source: str) -> tuple[Check, ...]:
    """Return a check for each call of the function that its docstring gives with a literal result."""
    # The text as written: in the docstring's value, a '\n' in an example has become a line break.
    lines = [line.strip() for line in (ast.get_source_segment(source, function) or "").split("\n")]
    found = [next(_readings(line, after, function.name), None) for line, after in pairwise([*lines, ""])]
    return tuple(dict.fromkeys(filter(None, found)))


def _readings(line: str, after: str, name: str) -> Iterator[Check]:
    start = re.search(rf"(?<![\w.]){re.escape(name)}\(", line)
    if not start:
        return
    typed = line.removeprefix(">>>").strip()
    if line.startswith(">>>") and _is_plain_call(_expression(typed)) and _is_literal(_expression(after)):
        yield Check(typed, "example", after)
    line = line[start.start() :]
    for arrow in _ARROW.finditer(line):
        call, result = line[: arrow.start()], _expression(line[arrow.end() :].rstrip(".,。"))
        if result and _is_literal(result) and _is_plain_call(_expression(call)) and call.endswith(")"):
            yield Check(f"assert {call} == {ast.unparse(result)}")


def _expression(source: str) -> ast.expr | None:
    match parse(source):
        case ast.Module([ast.Expr(value)]):
            return value
    return None


def _is_literal(node: ast.expr | None) -> bool:
    return node is not None and is_literal(ast.unparse(node))


def _is_plain_call(node: ast.expr | None) -> bool:
    """Return whether it is a call whose arguments are literals, or such calls themselves."""
    if not isinstance(node, ast.Call):
        return False
    arguments = [*node.args, *(keyword.value for keyword in node.keywords)]
    return all(_is_literal(argument) or _is_plain_call(argument) for argument in arguments)
