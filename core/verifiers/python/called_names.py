"""Where the names in a check come from: the standard library, or the program."""

import ast
import sys
from collections.abc import Sequence

from ...workspace.python.imports import BUILTINS, missing_imports
from ...workspace.python.syntax import calls_in, free_names, names_in, parse, walk
from ..base import Check

# What checks use to build and compare values. `factorial` or `gcd` in a check is the task itself.
_CHECK_IMPORTS = {
    *("Counter", "Decimal", "Fraction", "OrderedDict", "Path", "date", "datetime", "defaultdict"),
    *("deque", "inf", "isclose", "pi", "timedelta"),
}
_CHECK_PACKAGES = {"np": "import numpy as np", "numpy": "import numpy", "pytest": "import pytest"}
_LIBRARIES = {*sys.stdlib_module_names, "numpy", "pandas", "pytest"}
_WRAPPERS = {"abs", "all", "any", "isclose", "isinstance", "len", "list", "print", "round", "set", "tuple"}


def check_imports(checks: Sequence[Check]) -> dict[str, str]:
    """Return the import line for each standard name that the checks use without importing it."""
    source = "\n".join(_sources(checks))
    imports = missing_imports(source).items()
    usual = {name: line for name, line in imports if line.startswith("import") or name in _CHECK_IMPORTS}
    return usual | {name: _CHECK_PACKAGES[name] for name in free_names(source) & _CHECK_PACKAGES.keys()}


def called_names(checks: Sequence[Check]) -> list[str]:
    """Return the names that the checks call and the program must define, the main one first.

    Other names that they need from it, such as an enum, follow those.
    """
    trees = [tree for source in _sources(checks) if (tree := parse(source))]
    free = free_names("\n".join(_sources(checks))) | _imported_from_program(trees)
    imports = check_imports(checks)
    modules = {name for name, line in imports.items() if line.startswith("import")}
    standard = free & (BUILTINS | imports.keys())
    own = free - standard

    # Asserts come before their setup, and outer calls before the ones that build their arguments.
    trees.sort(key=lambda tree: not any(isinstance(node, ast.Assert | ast.Expr) for node in tree.body))
    called = []
    for tree in trees:
        called += [name for name in _callees(tree) if name in own]
        if names_in(tree) <= standard - modules and not isinstance(tree.body[0], ast.Assign):
            called += _under_test(tree, standard)
    if not called:
        called = [name for tree in trees for name in _passed_on(tree) if name in own]
    if not own and not called and not _imports_program(trees):
        # In `c = Counter()` and `sorted(c) == []`, it is `Counter`.
        made = [name for tree in trees if isinstance(tree.body[0], ast.Assign) for name in _callees(tree)]
        called = [name for name in made if name in standard - BUILTINS and name[0].isupper()]
        called += [name for tree in trees for name in _under_test(tree, standard - modules)]
        called = sorted(called, key=_WRAPPERS.__contains__)[:1]
    return list(dict.fromkeys([*called, *sorted(own)])) if called else []


def _imports_program(trees: list[ast.Module]) -> bool:
    imports = (node for tree in trees for node in tree.body if isinstance(node, ast.Import))
    return any(alias.name.partition(".")[0] not in _LIBRARIES for node in imports for alias in node.names)


def _sources(checks: Sequence[Check]) -> list[str]:
    code = (check.source for check in checks if check.kind not in ("tests", "command"))
    return [source for source in code if (tree := parse(source)) and tree.body]


def _imported_from_program(trees: list[ast.Module]) -> set[str]:
    imports = (node for tree in trees for node in tree.body if isinstance(node, ast.ImportFrom))
    ours = (node for node in imports if (node.module or "").partition(".")[0] not in _LIBRARIES)
    return {alias.name for node in ours for alias in node.names} - {"*"}


def _callees(tree: ast.AST) -> list[str]:
    """Return `f` for `f(1)`, and `Stack` for `Stack.of(1)`."""
    callees = []
    for node in walk(tree):
        match node:
            case ast.Call(ast.Name(name)):
                callees.append(name)
            case ast.Call(ast.Attribute(ast.Name(name))) if name[0].isupper():
                callees.append(name)
    return callees


def _passed_on(tree: ast.AST) -> list[str]:
    """Return `f` for `map(f, items)`, and for `check(f)` where `check` is the user's helper."""
    names = []
    for node in walk(tree):
        match node:
            case ast.Call(ast.Name(taker), [ast.Name(name), *_]) if taker == "map" or taker not in BUILTINS:
                names.append(name)
    return names


def _under_test(tree: ast.AST, standard: set[str]) -> list[str]:
    """Return the standard name that the program must redefine, as `sum` in `assert sum(10, 15) == 6`."""
    calls = [name for name in calls_in(tree) if name in standard and name not in ("open", "print")]
    return sorted(calls, key=_WRAPPERS.__contains__)[:1]
