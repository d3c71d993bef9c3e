"""Small faults, planted one at a time, which good checks would notice."""

import ast
from collections.abc import Collection, Iterator
from copy import copy
from itertools import zip_longest
from typing import Any

from ....workspace.python.syntax import parse, walk
from ...base import Mutant
from .marks import statements_in

_PAIRS = [
    *((ast.Lt, ast.LtE), (ast.Gt, ast.GtE), (ast.Eq, ast.NotEq), (ast.Is, ast.IsNot), (ast.In, ast.NotIn)),
    *((ast.Add, ast.Sub), (ast.FloorDiv, ast.Mod), (ast.BitAnd, ast.BitOr), (ast.LShift, ast.RShift)),
    (ast.And, ast.Or),
]
_ONE_WAY = {ast.Mult: ast.Add, ast.Div: ast.FloorDiv, ast.Pow: ast.Mult, ast.BitXor: ast.BitOr}
_SWAPS: dict[Any, Any] = dict(_PAIRS) | {second: first for first, second in _PAIRS} | _ONE_WAY


def mutations(path: str, text: str, lines: Collection[int]) -> Iterator[tuple[Mutant, str]]:
    """Yield a mutant of each statement in turn, with the module's whole text."""
    rows = text.encode().split(b"\n")
    own = (_on_line(statement, lines) for statement in statements_in(parse(text), lines))
    for node, other in filter(None, (each for turn in zip_longest(*own) for each in turn)):
        row, new = rows[node.lineno - 1], ast.unparse(other)
        kept = new if isinstance(other, ast.stmt) else f"({new})"
        line = row[: node.col_offset] + kept.encode() + row[node.end_col_offset :]
        whole = b"\n".join([*rows[: node.lineno - 1], line, *rows[node.lineno :]]).decode()
        if tree := parse(whole):  # unparsing it drops any declared encoding
            yield Mutant(path, node.lineno, ast.unparse(node), new), ast.unparse(tree)


def _on_line(statement: ast.stmt, lines: Collection[int]) -> Iterator[tuple[ast.expr | ast.stmt, ast.AST]]:
    if isinstance(statement, ast.Raise):  # the words of an error are seldom worth a check
        return
    parts = (part for part in ast.iter_child_nodes(statement) if isinstance(part, ast.expr))
    nodes = [statement, *(node for part in parts for node in walk(part))]
    # Before Python 3.12, nodes inside an f-string have no true positions.
    quoted = {inner for node in nodes if isinstance(node, ast.JoinedStr) for inner in walk(node)}
    for node in (node for node in nodes if isinstance(node, ast.expr | ast.stmt) and node not in quoted):
        if node.lineno == node.end_lineno and node.lineno in lines and (other := _other(node)):
            yield node, other


def _other(node: ast.AST) -> ast.AST | None:
    match node:
        case ast.Compare(left, [first, *rest], comparators):
            return ast.Compare(left, [_SWAPS[type(first)](), *rest], comparators)
        case ast.BinOp(op=op) | ast.AugAssign(op=op) | ast.BoolOp(op=op) if type(op) in _SWAPS:
            other = copy(node)
            other.op = _SWAPS[type(op)]()
            return other
        case ast.Constant(bool(value)):
            return ast.Constant(not value)
        case ast.Constant(int(value) | float(value)):
            return ast.Constant(value + 1)
        case ast.UnaryOp(ast.Not(), inner) | ast.Call(ast.Attribute(inner), [], []):
            return inner
        case ast.Call(ast.Name(), [inner], []) if not isinstance(inner, ast.Starred):
            return inner
    return None
