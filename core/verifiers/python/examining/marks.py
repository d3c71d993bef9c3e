"""Makes a copy of a module that notes which of its lines run, and which way its conditions go."""

import ast
from collections.abc import Collection, Iterator

from ....workspace.python.syntax import Definition, is_docstring, parse, walk
from ...base import Spot

_FUNCTIONS = ast.FunctionDef | ast.AsyncFunctionDef


def statements_in(tree: ast.Module | None, lines: Collection[int]) -> list[ast.stmt]:
    """Return the statements on these lines that are inside functions. The others run on import anyway."""
    functions = (node for node in (walk(tree) if tree else ()) if isinstance(node, _FUNCTIONS))
    inside = dict.fromkeys(node for function in functions for node in walk(function))
    return [
        node
        for node in inside
        if isinstance(node, ast.stmt)
        and not (isinstance(node, Definition | ast.Global | ast.Nonlocal | ast.Try) or is_docstring(node))
        and any(line in lines for line in own_lines(node))
    ]


def own_lines(statement: ast.stmt) -> range:
    """Return the statement's lines, without those of the block under it."""
    inner = (node.lineno for node in walk(statement) if isinstance(node, ast.stmt) and node is not statement)
    end = next(inner, (statement.end_lineno or statement.lineno) + 1)
    return range(statement.lineno, max(end, statement.lineno + 1))


def marked(path: str, text: str, lines: Collection[int], spots: list[Spot]) -> str:
    """Return the module with calls of `__reach__(index)` put in, and add a spot to `spots` for each."""
    if not (tree := parse(text)):
        return text
    wanted = set(statements_in(tree, lines))

    def mark(spot: Spot, *arguments: ast.expr) -> ast.Call:
        spots.append(spot)
        return ast.Call(ast.Name("__reach__"), [ast.Constant(len(spots) - 1), *arguments], [])

    def both_ways(test: ast.expr) -> ast.expr:
        if isinstance(test, ast.Constant):
            return test
        spots.append(Spot(path, test.lineno, "false", condition := ast.unparse(test)))
        return mark(Spot(path, test.lineno, "true", condition), test)

    class Marker(ast.NodeTransformer):
        def visit(self, node: ast.AST) -> ast.AST | list[ast.AST]:
            if not (isinstance(node, ast.stmt) and node in wanted):
                return self.generic_visit(node)
            entry = ast.Expr(mark(Spot(path, node.lineno)))
            for part in reversed(list(_conditionals(node))):
                if isinstance(part, ast.comprehension):
                    part.ifs = list(map(both_ways, part.ifs))
                else:
                    part.test = both_ways(part.test)
            return [entry, self.generic_visit(node)]

    return ast.unparse(Marker().generic_visit(tree))


def _conditionals(statement: ast.stmt) -> Iterator[ast.If | ast.While | ast.IfExp | ast.comprehension]:
    parts = (part for part in ast.iter_child_nodes(statement) if isinstance(part, ast.expr))
    for node in (statement, *(node for part in parts for node in walk(part))):
        if isinstance(node, ast.If | ast.While | ast.IfExp | ast.comprehension):
            yield node
