"""Recognises expressions that are meant to be true, for the readers of checks and for the harness."""

from __future__ import annotations

import ast

# Standard functions and methods that only answer yes or no.
_PREDICATES = {
    *("all", "any", "callable", "hasattr", "isinstance", "issubclass", "startswith", "endswith"),
    *("isclose", "allclose", "array_equal", "equals", "exists", "isfile", "isdir", "is_file", "is_dir"),
    *(name for kind in (str, set, float) for name in dir(kind) if name.startswith("is")),
}


def callee(node: ast.AST) -> str:
    """Return `f` for `f(1)`, `x.f(1)` and `await f(1)`, and "" for anything but a call."""
    if isinstance(node, ast.Await):
        return callee(node.value)
    if not isinstance(node, ast.Call):
        return ""
    return node.func.id if isinstance(node.func, ast.Name) else getattr(node.func, "attr", "")


def is_question(name: str) -> bool:
    return name.startswith(("is_", "has_", "can_", "are_"))


def is_condition(node: ast.expr) -> bool:
    """Whether the expression only gives a truth value, as a comparison does."""
    if isinstance(node, ast.Compare) or (isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not)):
        return True
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
        owner, method = node.func.value, node.func.attr
        if method in ("match", "fullmatch", "search"):
            return ast.unparse(owner) == "re"
        if method in ("all", "any"):  # of an array, and not `db.all()`
            return is_condition(owner) or ast.unparse(owner) in ("np", "numpy")
    if isinstance(node, ast.BoolOp):  # but not `x > 0 and log(x)`
        return is_condition(node.values[-1]) or is_question(callee(node.values[-1]))
    if isinstance(node, (ast.Tuple, ast.List)) and node.elts:
        return is_condition(node.elts[0])
    if isinstance(node, (ast.ListComp, ast.GeneratorExp)):
        return is_condition(node.elt)
    return callee(node) in _PREDICATES


def asserts_something(tree: ast.AST) -> bool:
    """Whether the code makes an assertion. A bare comparison counts, because the harness asserts it."""
    return any(
        isinstance(node, ast.Assert)
        or (isinstance(node, ast.Expr) and is_condition(node.value))
        or callee(node).startswith("assert")
        or callee(node) in ("raises", "warns", "deprecated_call")
        for node in ast.walk(tree)
    )


def as_meant(test: ast.expr) -> ast.expr:
    """Return a test in which each item of a tuple or list must be true. Python only asks that it has one."""
    if isinstance(test, ast.Tuple) and len(test.elts) == 2:
        claim, message = test.elts
        if isinstance(claim, ast.Compare) and not is_condition(message):
            return claim
    if isinstance(test, (ast.Tuple, ast.List, ast.Set)) and test.elts:
        return ast.BoolOp(ast.And(), [*map(as_meant, test.elts), ast.Constant(True)])
    if isinstance(test, ast.BoolOp) and isinstance(test.op, ast.And):
        return ast.BoolOp(ast.And(), [*map(as_meant, test.values)])
    if isinstance(test, (ast.ListComp, ast.SetComp, ast.GeneratorExp)):
        *outer, last = test.generators
        finds = not isinstance(test, ast.GeneratorExp) and any(loop.ifs for loop in test.generators)
        if is_condition(test.elt) or not finds:
            fails = ast.UnaryOp(ast.Not(), as_meant(test.elt))
            failing = ast.comprehension(last.target, last.iter, [*last.ifs, fails], last.is_async)
            return ast.UnaryOp(ast.Not(), ast.ListComp(_item(last.target), [*outer, failing]))
    return test


def _item(target: ast.expr) -> ast.expr:
    """Return the first variable of a loop, to show for which values it failed."""
    return ast.Name(next(node.id for node in ast.walk(target) if isinstance(node, ast.Name)), ast.Load())
