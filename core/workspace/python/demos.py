"""Telling a model's own trial of its function from the program."""

import ast
from collections.abc import Collection

from .syntax import Definition, Import, bound_by, calls_in, free_names, names_in, parse


def without_demos(code: str, wanted: Collection[str]) -> str:
    """Drop the asserts and printed examples that follow the definitions.

    A script's body, which reads input or calls `main`, is kept under a `__main__` guard instead, so
    that the checks can load the file.
    """
    tree = parse(code)
    if not tree:
        return code
    lines, demos = code.split("\n"), demos_in(tree, wanted)
    if not any(_is_script(node) for node in demos):
        return without(code, demos)
    tail = tree.body[tree.body.index(demos[0]) :]
    if all(node in demos for node in tail):
        head, body = without(code, tail), lines[_rows(demos[0], lines).start :]
        script = "\n".join(f"    {line}".rstrip() for line in body).strip("\n")
        guarded = parse(f"if True:\n{script}")
        # Indenting would change a string that spans lines.
        if guarded and ast.dump(guarded.body[0]).count(", ".join(map(ast.dump, tail))):
            return f'{head}\n\n\nif __name__ == "__main__":\n{script}'
    return code


def without(code: str, statements: Collection[ast.stmt]) -> str:
    """Return the code without some of its top-level statements and the comments above them."""
    lines = code.split("\n")
    dropped = {row for node in statements for row in _rows(node, lines)}
    # `a = 1; print(a)` shares a line with a statement that stays.
    whole = {node.lineno - 1 for node in statements if not node.col_offset}
    dropped -= {node.lineno - 1 for node in statements} - whole
    return "\n".join(line for row, line in enumerate(lines) if row not in dropped).strip("\n").rstrip()


def is_test(node: ast.AST) -> bool:
    if isinstance(node, ast.ClassDef):
        return node.name.startswith("Test") or any("TestCase" in ast.unparse(base) for base in node.bases)
    return isinstance(node, Definition) and node.name.startswith("test")


def is_fixture(node: ast.AST) -> bool:
    return isinstance(node, Definition) and "fixture" in " ".join(map(ast.unparse, node.decorator_list))


def is_main_guard(node: ast.AST) -> bool:
    return isinstance(node, ast.If) and "__name__" in names_in(node.test)


def demos_in(tree: ast.Module, wanted: Collection[str]) -> list[ast.stmt]:
    """Return the statements after the first definition that only try or show the definitions."""
    if not (definitions := [node for node in tree.body if isinstance(node, Definition)]):
        return []
    defined = {node.name for node in definitions} | set(wanted)
    state = set(wanted).union(*(free_names(ast.unparse(node)) for node in definitions))
    assigned = set().union(
        *(bound_by(node) for node in tree.body if not isinstance(node, Definition | Import))
    )
    demos = []
    for node in reversed(tree.body[tree.body.index(definitions[0]) :]):
        if isinstance(node, Definition | Import) or is_main_guard(node):
            continue
        names = names_in(node)
        reports = isinstance(node, ast.Assert) or (isinstance(node, ast.Expr) and "print" in calls_in(node))
        prepares = bound_by(node) & state or names & state & assigned or _sets_attribute(node, defined)
        tries = names & (defined | assigned | {"print", "input"}) or "unittest" in names
        if reports or (tries and not prepares):
            demos.append(node)
        else:
            state |= names
    # Plain assignments with nothing that shows or tries them are the program's constants.
    trying = {*defined, "print", "unittest"}
    tried = any(names_in(node) & trying or isinstance(node, ast.Assert) for node in demos)
    used = set().union(*(names_in(node) - bound_by(node) for node in demos))
    constants = [node for node in demos if _is_literal(node) and not bound_by(node) & used]
    return [node for node in reversed(demos) if tried and node not in constants]


def _is_literal(node: ast.stmt) -> bool:
    return isinstance(node, ast.Assign | ast.AnnAssign) and not calls_in(node)


def _sets_attribute(node: ast.stmt, owners: set[str]) -> bool:
    """Whether the statement sets a part of one of these, as `fib.cache = {}` does."""
    targets = node.targets if isinstance(node, ast.Assign) else []
    return any(not isinstance(target, ast.Name) and names_in(target) & owners for target in targets)


def _is_script(node: ast.stmt) -> bool:
    """Whether the statement reads input or calls `main`."""
    attributes = {child.attr for child in ast.walk(node) if isinstance(child, ast.Attribute)}
    calls = set(calls_in(node))
    return bool({"input", "main", "open"} & calls or {"argv", "stdin", "parse_args"} & attributes)


def _rows(node: ast.stmt, lines: list[str]) -> range:
    start = min(part.lineno for part in [node, *getattr(node, "decorator_list", [])]) - 1
    while start and (not lines[start - 1].strip() or lines[start - 1].startswith("#")):
        start -= 1
    return range(start, node.end_lineno or node.lineno)
