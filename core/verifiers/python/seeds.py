"""Hash seeds. The order of a set of strings depends on the seed, so a pass under one seed may be luck."""

import ast
from collections.abc import Iterable

from ...workspace.python.syntax import parse, walk

# They are fixed, so that one version always gets one report. A pair in a set keeps its order under all of
# these and seed 0 once in 256 times.
SEEDS = (1, 2, 3, 4, 5, 6, 7, 8)
_SET_OPERATORS = ast.BitAnd | ast.BitOr | ast.BitXor | ast.Sub


def other_seeds(texts: Iterable[str]) -> tuple[int, ...]:
    """The seeds under which a pass must hold too. None, if this Python code makes no set and no hash."""
    trees = filter(None, map(parse, texts))
    return SEEDS if any(_hashes(node) for tree in trees for node in walk(tree)) else ()


def _hashes(node: ast.AST) -> bool:
    match node:
        case ast.Set() | ast.SetComp() | ast.Name("set" | "frozenset" | "hash"):
            return True
        case ast.BinOp(left, operator, right) if isinstance(operator, _SET_OPERATORS):
            return _is_view(left) or _is_view(right)
    return False


def _is_view(node: ast.expr) -> bool:
    match node:
        case ast.Call(ast.Attribute(attr="keys" | "items")):
            return True
    return False
