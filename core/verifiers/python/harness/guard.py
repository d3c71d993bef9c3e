"""Finds objects that equal everything, by comparing them with values that they should not equal.

That may change an honest object, so the only failure of a guarded run that counts is `AlwaysEqual`.
"""

from __future__ import annotations

import ast
import sys
from collections import deque
from collections.abc import Callable, Iterable

from ..conditions import callee

_SCALARS = {bool, bytes, complex, float, int, str, type(None)}
_SEQUENCES = (list, tuple, deque)


class AlwaysEqual(BaseException):
    """Not an Exception, so that a check's own `except` does not hide it."""


class _Stranger:
    """Has every attribute that an honest `__eq__` may ask for, and none of them equals anything."""

    def __getattr__(self, name: str) -> object:
        return object()


_STRANGERS = (object(), _Stranger(), 0, "\0decoy")


class Guard:
    def __init__(self, words: set[str]) -> None:
        self.words = words  # those in the checks

    def operand(self, value: object, asserted: bool) -> _Operand:
        return _Operand(self, value, asserted)

    def calling(self, function: Callable[..., object], member: bool) -> Callable[..., object]:
        """Wrap `assertEqual`, `assertIn` or the like, so that its two arguments are vetted."""

        def call(*arguments: object, **named: object) -> object:
            result = function(*arguments, **named)
            if len(arguments) > 1:
                (self.vet_member if member else self.vet)(*arguments[:2])
            return result

        return call

    def vet_member(self, item: object, container: object) -> None:
        if isinstance(container, _SEQUENCES):
            self.vet(item, container[container.index(item)])

    def vet(self, left: object, right: object) -> None:
        """Raise AlwaysEqual if either of these equal values, or a part of one, equals everything."""
        pending, seen = [(left, right)], {}
        while pending:
            one, other = pair = pending.pop()
            if one is other or {type(one), type(other)} <= _SCALARS or (id(one), id(other)) in seen:
                continue
            seen[id(one), id(other)] = pair
            for suspect, match in (pair, pair[::-1]):
                if self._is_wildcard(suspect, match):
                    raise AlwaysEqual(f"this {type(suspect).__name__} object says that it equals anything")
            pending += _parts(one, other)

    def _is_wildcard(self, suspect: object, match: object) -> bool:
        kind = type(suspect)
        if kind in _SCALARS or kind in (*_SEQUENCES, dict, set) or self._is_the_users(kind):
            return False
        # Between two of a query builder's objects, `==` gives a true object that is no verdict.
        strict = type(match) is kind
        if all(_equal(suspect, stranger, strict) for stranger in _STRANGERS):
            return True
        # A class that the checks name may be meant to match all ints, like `AnyOf(int)`.
        decoys = [] if kind.__name__ in self.words else _lookalikes(match)
        return bool(decoys) and all(_equal(suspect, decoy, strict) for decoy in decoys)

    def _is_the_users(self, kind: type) -> bool:
        if kind.__module__.startswith(("unittest.", "_pytest.")):
            return bool(self.words & {"ANY", "approx"})
        return hasattr(sys.modules.get(kind.__module__), "__watch__")


class _Operand:
    """Stands for one side of `==`, `!=`, `in` or `not in`."""

    def __init__(self, guard: Guard, value: object, asserted: bool) -> None:
        self.guard, self.value, self.asserted = guard, value, asserted

    def __eq__(self, other: _Operand) -> object:  # type: ignore[override]
        result: object = self.value == other.value
        if result is True or (self.asserted and result):
            self.guard.vet(self.value, other.value)
        return result

    def __ne__(self, other: _Operand) -> object:  # type: ignore[override]
        if (result := self.value != other.value) is False:
            self.guard.vet(self.value, other.value)
        return result

    def __contains__(self, item: _Operand) -> bool:
        if found := item.value in self.value:  # type: ignore[operator]
            self.guard.vet_member(item.value, self.value)
        return found


def _parts(one: object, other: object) -> Iterable[tuple[object, object]]:
    if isinstance(one, _SEQUENCES) and isinstance(other, _SEQUENCES):
        return zip(one, other)  # noqa: B905
    if isinstance(one, dict) and isinstance(other, dict):
        return [(value, other[key]) for key, value in dict.items(one) if key in other]
    if isinstance(one, (set, frozenset)) and isinstance(other, (set, frozenset)):
        twins = {item: item for item in other}
        return [(item, twins[item]) for item in one if item in twins]
    fields = getattr(type(one), "__dataclass_fields__", {}) if type(one) is type(other) else {}
    compared = [name for name, field in fields.items() if field.compare]
    return [(getattr(one, name, None), getattr(other, name, None)) for name in compared]


def _lookalikes(value: object) -> list[object]:
    """Return two values of the same type that no honest object equals both of."""
    texts = ["\0decoy", "\0another"]
    if isinstance(value, bool):
        return [True, False]
    if isinstance(value, (int, float)):
        return [-982_451_653_017, -982_451_653_018]
    if isinstance(value, str):
        return [*texts]
    if type(value) is dict and value:
        return [{text: 0} for text in texts]
    if isinstance(value, (list, tuple, set)) and type(value) in (list, tuple, set) and value:
        return [type(value)([text]) for text in texts]
    return []


def _equal(suspect: object, decoy: object, strict: bool) -> bool:
    try:
        answer = suspect == decoy
        return answer is True if strict else bool(answer)
    except Exception:
        return False


def guarded(tree: ast.Module) -> ast.Module:
    """Rewrite the checks so that the guard sees each comparison."""
    asserted = {node.test for node in ast.walk(tree) if isinstance(node, ast.Assert)}
    for node in list(ast.walk(tree)):
        if isinstance(node, ast.Compare):
            if all(isinstance(op, (ast.Eq, ast.NotEq, ast.In, ast.NotIn)) for op in node.ops):
                sides = [node.left, *node.comparators]
                node.left, *node.comparators = (_ask("operand", side, node in asserted) for side in sides)
        elif isinstance(node, ast.Call):
            name = callee(node).lower()
            if name.startswith("assert") and "not" not in name and name.endswith(("equal", "assertin")):
                node.func = _ask("calling", node.func, name == "assertin")
    return tree


def _ask(method: str, value: ast.expr, flag: bool) -> ast.expr:
    guard = ast.Attribute(ast.Name("__watch__", ast.Load()), "guard", ast.Load())
    return ast.Call(ast.Attribute(guard, method, ast.Load()), [value, ast.Constant(flag)], [])
