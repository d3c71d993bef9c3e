"""Rewrites the lines that look like checks and cannot fail, so that they can."""

from __future__ import annotations

import ast

from ..conditions import as_meant, callee, is_condition, is_question

_TESTED_FOR_EFFECT = ("raises", "warn", "deprecated")


class BareLines(ast.NodeTransformer):
    """Turns `f(1) == 2` into an assert, `assert (a, b)` into both, and has bare calls looked at."""

    def __init__(self, queries: set[str]) -> None:
        self.queries = queries
        self.asserts: list[ast.AST] = []  # of the function that we are in
        self.lenient = False  # whether we are where an expression is evaluated for what it raises

    def visit_FunctionDef(self, node: ast.FunctionDef | ast.AsyncFunctionDef) -> ast.AST:
        outer = self.asserts
        self.asserts = [n for n in ast.walk(node) if isinstance(n, ast.Assert) or "assert" in callee(n)]
        self.generic_visit(node)
        self.asserts = outer
        return node

    def visit_With(self, node: ast.With) -> ast.AST:
        names = " ".join(callee(item.context_expr) for item in node.items).lower()
        return self._within(node, any(word in names for word in _TESTED_FOR_EFFECT))

    def visit_Try(self, node: ast.Try) -> ast.AST:
        return self._within(node, bool(node.handlers))

    visit_AsyncFunctionDef = visit_FunctionDef

    def _within(self, node: ast.AST, lenient: bool) -> ast.AST:
        outer, self.lenient = self.lenient, self.lenient or lenient
        self.generic_visit(node)
        self.lenient = outer
        return node

    def visit_Assert(self, node: ast.Assert) -> ast.AST:
        if isinstance(node.msg, ast.Compare):  # `assert f(1) == 1, f(2) == 2`
            node.test, node.msg = ast.Tuple([node.test, node.msg]), None
        node.test = as_meant(node.test)
        return node

    def visit_Expr(self, node: ast.Expr) -> ast.AST:
        name = callee(node.value)
        if self.lenient:
            return node
        if is_condition(node.value):
            return ast.copy_location(ast.Assert(as_meant(node.value)), node)
        if name == "run" and isinstance(node.value, ast.Call) and node.value.args:  # asyncio.run(test_f())
            name = inner if (inner := callee(node.value.args[0])).startswith("test") else name
        if name == "assertTrue" and isinstance(node.value, ast.Call):
            node.value.args[:1] = map(as_meant, node.value.args[:1])
        elif name:
            judged = ast.Constant(self._is_check(node, name))
            dropped = ast.Attribute(ast.Name("__watch__", ast.Load()), "dropped", ast.Load())
            node.value = ast.Call(dropped, [node.value, ast.Constant(name), judged], [])
        return node

    def _is_check(self, node: ast.Expr, name: str) -> bool:
        """Whether a bare call is a check. It may only be there for a later assert to count or time it."""
        is_function = any(isinstance(part, ast.Name) and part.id == name for part in ast.walk(node))
        asks = name in self.queries or (is_function and (is_question(name) or name.startswith("test")))
        later = any(getattr(check, "lineno", 0) > node.lineno for check in self.asserts)
        asserted = any(callee(part) == name for check in self.asserts for part in ast.walk(check))
        return asks and (asserted or not later)
