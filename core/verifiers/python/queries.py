"""Finds functions that change nothing. A bare call of one prepares no later check, so it is a check."""

import ast
from collections import deque
from collections.abc import Iterable, Iterator
from types import MappingProxyType

from ...workspace.python.syntax import parse
from .conditions import callee

_Function = ast.FunctionDef | ast.AsyncFunctionDef
_OF_IMMUTABLE_TYPES = {*dir(tuple), *dir(frozenset), *dir(MappingProxyType)}
_CHANGING = {*dir(list), *dir(dict), *dir(set), *dir(deque), "next"} - _OF_IMMUTABLE_TYPES


def queries(sources: Iterable[str]) -> list[str]:
    """Return the names of the functions and methods that change only their own variables."""
    trees = filter(None, map(parse, sources))
    functions = [function for tree in trees for function in _functions(tree.body)]
    defined = {function.name for function in functions}
    effects = [(function.name, set(_effects(function, defined))) for function in functions]
    changing = {"", *_CHANGING}
    while more := {name for name, calls in effects if calls & changing} - changing:
        changing |= more
    return sorted(defined - changing)


def _functions(body: list[ast.stmt]) -> Iterator[_Function]:
    for node in body:
        if isinstance(node, _Function):
            yield node
        elif isinstance(node, ast.ClassDef):
            yield from _functions(node.body)


def _effects(function: _Function, defined: set[str]) -> Iterator[str]:
    """Yield the names that the function calls on objects not its own, and "" for each change to one."""
    own = _made_in(function)
    for node in ast.walk(function):
        match node:
            case ast.Global():
                yield ""
            case ast.Attribute(ctx=ast.Store() | ast.Del()) | ast.Subscript(ctx=ast.Store() | ast.Del()):
                if _root(node) not in own:
                    yield ""
            case ast.Expr(ast.Call() as call) if callee(call) not in {*defined, "print"}:
                if not own & {_root(part) for part in [call.func, *call.args[:1]]}:
                    yield ""  # its result is dropped, so it was called for its effect
            case ast.Call(called) if _root(called) not in own:
                yield callee(node)


def _made_in(function: _Function) -> set[str]:
    """Return the variables that hold new objects, as `seen = set()` does and `node = self.root` does not."""
    made = set()
    for node in ast.walk(function):
        match node:
            case ast.FunctionDef(name) if node is not function:
                made.add(name)
            case ast.Assign([target], value) | ast.AnnAssign(target, _, ast.expr() as value):
                if (isinstance(value, ast.Call) and isinstance(value.func, ast.Name)) or not _root(value):
                    names = target.elts if isinstance(target, ast.Tuple) else [target]
                    made |= {name.id for name in names if isinstance(name, ast.Name)}
    return made


def _root(node: ast.AST) -> str:
    """Return `a` for `a.b[0].c()`."""
    match node:
        case ast.Attribute(inner) | ast.Subscript(inner) | ast.Call(inner):
            return _root(inner)
        case ast.Name(name):
            return name
    return ""
