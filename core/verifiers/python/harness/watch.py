"""Rewrites checks so that a failure says what was compared, and so that each can fail.

An assert still evaluates the same expressions, once, in the same frame, and keeps nothing alive.
"""

from __future__ import annotations

import ast
import sys
from types import CoroutineType, GeneratorType, MethodType

from ....sandbox.inside.describe import brief, glimpse, shown
from ..conditions import callee, is_question
from .bare_lines import BareLines
from .guard import Guard, guarded

_RELATIONS = {
    ast.Eq: "",
    ast.Is: "",
    ast.NotEq: "anything but ",
    ast.IsNot: "anything but ",
    ast.Lt: "less than ",
    ast.LtE: "at most ",
    ast.Gt: "more than ",
    ast.GtE: "at least ",
    ast.In: "something in ",
    ast.NotIn: "something not in ",
}
_MEMBERSHIP = {ast.In: "something with ", ast.NotIn: "something without "}
_NOTED = """
__got__ = __expected__ = ...
try:
    pass
except:
    __watch__.failed({0!r}, {1!r}, __expected__, __got__)
    raise
else:
    {2}
finally:
    del __got__, __expected__
"""


class Watch:
    """Rewrites checks, and is called by them under the name `__watch__`."""

    def __init__(self, queries: list[str] | None, guard: Guard | None) -> None:
        """`queries` are the functions that change nothing. Without them, no bare call is judged."""
        self.queries, self.guard = queries, guard
        self.held = "", ""  # what the assert that ended a step expected, and got

    def rewritten(self, tree: ast.Module, echo: bool = False) -> ast.Module:
        """Return the checks, rewritten. With `echo`, bare expressions show their values, as after `>>>`."""
        if not echo and self.queries is not None:
            tree = BareLines(set(self.queries)).visit(tree)
        tree = guarded(tree) if self.guard else _Asserts(tree.body[-1:]).visit(tree)
        return ast.fix_missing_locations(tree)

    def failed(self, relation: str, written: str, expected: object, got: object) -> None:
        vars(sys.exc_info()[1]).setdefault("__sides__", (relation, written, expected, got))

    def passed(self, relation: str, written: str, expected: object, got: object) -> None:
        self.held = relation + ((expected is not ... and glimpse(expected)) or written), glimpse(got)

    def truth(self, value: object) -> None:
        """Fail for a value that is true only because it was never awaited, called or iterated."""
        if type(value) is CoroutineType:
            raise AssertionError("The call was never awaited, so its result was not checked")
        if type(value) is MethodType and is_question(value.__name__):
            raise AssertionError(f"The method {value.__name__} was never called, so it was not checked")
        if type(value) is map and not all(value):
            raise AssertionError("One of the mapped values is false")

    def dropped(self, value: object, name: str, judged: bool) -> None:
        """Fail if the result of a bare call shows that it was meant as a check, and did not hold."""
        if name.startswith("test") and judged:
            check_returned(value)
        elif type(value) is CoroutineType and value.cr_frame and "__watch__" in value.cr_frame.f_globals:
            raise AssertionError(f"{name} was never awaited, so it checked nothing")
        elif judged and (_is_false(value) or (value is None and is_question(name))):
            raise AssertionError(
                f"{name} returned {value}, and a bare call that changes nothing is read as a check."
                f" If it is none, write `_ = {name}(...)`"
            )


def check_returned(value: object) -> None:
    """Fail a test that returned False, or a generator whose body never ran."""
    parts = value if isinstance(value, (tuple, list)) else [value]
    if any(map(_is_false, parts)):
        raise AssertionError("The test returned False")
    if type(value) is GeneratorType or hasattr(type(value), "__anext__"):
        raise AssertionError("The test is a generator, so its body never ran")


def sides(error: BaseException) -> tuple[str, str]:
    """Return what the assert from which the error came expected, and what it got."""
    relation, written, expected, got = vars(error).get("__sides__", ("", "", ..., ...))
    text = written if expected is ... else shown(expected)
    return text and relation + text, "" if got is ... else shown(got)


def _is_false(value: object) -> bool:
    return type(value).__name__ in ("bool", "bool_") and not value  # NumPy has its own


class _Asserts(ast.NodeTransformer):
    def __init__(self, last: list[ast.stmt]) -> None:
        self.last = last

    def visit_Assert(self, node: ast.Assert) -> list[ast.stmt]:
        relation, after, test = "", "pass", node.test
        if isinstance(test, ast.Compare) and len(test.ops) == 1:
            relation, written = _note_sides(test)
        elif isinstance(test, ast.Call) and callee(test) == "isclose" and len(test.args) == 2:
            relation, written = "about ", ast.unparse(test.args[1])
            test.args = [_note("got", test.args[0]), _note("expected", test.args[1])]
        elif isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
            written = "no item that fails" if isinstance(test.operand, ast.ListComp) else "a false value"
            test.operand = _note("got", test.operand)
        else:
            written, node.test, after = "a true value", _note("got", test), "__watch__.truth(__got__)"
        if node in self.last:
            after += f"; __watch__.passed({relation!r}, {brief(written)!r}, __expected__, __got__)"
        noted = ast.parse(_NOTED.format(relation, brief(written), after))
        for part in ast.walk(noted):
            ast.copy_location(part, node)
        next(part for part in noted.body if isinstance(part, ast.Try)).body = [node]
        return noted.body


def _note_sides(test: ast.Compare) -> tuple[str, str]:
    """Make a comparison note its two values. Return the relation, and the expected side's source."""
    left, kind, right = test.left, type(test.ops[0]), test.comparators[0]
    if _is_literal(left) and (kind in _MEMBERSHIP or (kind is ast.Eq and not _is_literal(right))):
        test.left, test.comparators = _note("expected", left), [_note("got", right)]
        return _MEMBERSHIP.get(kind, ""), ast.unparse(left)
    test.left, test.comparators = _note("got", left), [_note("expected", right)]
    return _RELATIONS[kind], ast.unparse(right)


def _is_literal(node: ast.expr) -> bool:
    return not any(isinstance(child, ast.Name) for child in ast.walk(node))


def _note(side: str, value: ast.expr) -> ast.expr:
    return ast.NamedExpr(ast.Name(f"__{side}__", ast.Store()), value)
