"""Hash seeds. The order of a set of strings depends on the seed, so a pass under one seed may be luck."""

import ast
from collections.abc import Iterable

from ...workspace.python.syntax import parse, walk
from .conditions import callee

# They are fixed, so that one version always gets one report. A pair in a set keeps its order under all of
# these and seed 0 once in 256 times.
SEEDS = (1, 2, 3, 4, 5, 6, 7, 8)


def other_seeds(texts: Iterable[str]) -> tuple[int, ...]:
    """The seeds under which a pass must hold too. None, if this Python code makes no set and no hash."""
    trees = map(parse, texts)  # one that does not parse may be written for a newer Python
    return SEEDS if any(tree is None or any(map(_hashes, walk(tree))) for tree in trees) else ()


def _hashes(node: ast.AST) -> bool:
    match node:
        case ast.Set() | ast.SetComp() | ast.Name("set" | "frozenset" | "hash"):
            return True
        case ast.BinOp(left, ast.BitAnd() | ast.BitOr() | ast.BitXor() | ast.Sub(), right):
            return callee(left) in ("keys", "items") or callee(right) in ("keys", "items")
    return False
