"""Where the names in a program or a check come from: the standard library, or the program itself."""

import ast
import builtins
import sys
from collections import deque
from collections.abc import Sequence

from .base import Check
from .syntax import calls_in, free_names, names_in, parse, walk

_MEMBERS = {
    "abc": "ABC abstractmethod",
    "bisect": "bisect bisect_left bisect_right insort",
    "collections": "ChainMap Counter OrderedDict defaultdict deque namedtuple",
    "copy": "deepcopy",
    "dataclasses": "asdict dataclass field",
    "datetime": "date datetime timedelta timezone",
    "decimal": "Decimal",
    "enum": "Enum IntEnum auto",
    "fractions": "Fraction",
    "functools": "cache cached_property cmp_to_key lru_cache partial reduce total_ordering wraps",
    "heapq": "heapify heappop heappush heappushpop heapreplace nlargest nsmallest",
    "itertools": "accumulate chain combinations combinations_with_replacement groupby islice pairwise"
    " permutations product zip_longest",
    "math": "ceil comb cos exp factorial floor gcd hypot inf isclose isqrt lcm log log2 log10 pi prod"
    " radians sin sqrt tan",
    "operator": "attrgetter itemgetter",
    "pathlib": "Path",
    "typing": "Any Callable Dict FrozenSet Generator Generic Iterable Iterator List Literal Mapping"
    " NamedTuple Optional Sequence Set Tuple TypeVar Union",
}
_HOME = {name: module for module, names in _MEMBERS.items() for name in names.split()}
# Far more often a forgotten variable than a forgotten import.
_NOT_MODULES = {"antigravity", "chunk", "cmd", "code", "grp", "parser", "profile", "site", "this", "token"}
# These are modules only before one of their own members: `string.digits`, but not `string.lower()`.
_ALSO_VARIABLES = {"array", "numbers", "queue", "string"}
_METHODS = {*dir(str), *dir(list), *dir(dict), *dir(deque), "put", "empty"}
_DATETIME_METHODS = {"combine", "fromisoformat", "fromtimestamp", "now", "strptime", "today", "utcnow"}

# What checks use to build and compare values. `factorial` or `gcd` in a check is the task itself.
_CHECK_IMPORTS = {
    *("Counter", "Decimal", "Fraction", "OrderedDict", "Path", "date", "datetime", "defaultdict"),
    *("deque", "inf", "isclose", "pi", "timedelta"),
}
_CHECK_PACKAGES = {"np": "import numpy as np", "numpy": "import numpy", "pytest": "import pytest"}
_LIBRARIES = {*sys.stdlib_module_names, "numpy", "pandas", "pytest"}
_WRAPPERS = {"abs", "all", "any", "isclose", "isinstance", "len", "list", "print", "round", "set", "tuple"}
_BUILTINS = set(dir(builtins)) - {"_"}


def missing_imports(source: str) -> dict[str, str]:
    """For each standard name that the source uses without binding it, the line that imports it."""
    if not (tree := parse(source)):
        return {}
    attributes: dict[str, set[str]] = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
            attributes.setdefault(node.value.id, set()).add(node.attr)
    imports = {}
    for name in sorted(free_names(source) - _BUILTINS):
        if name in attributes and _is_module(name, attributes[name]):
            imports[name] = f"import {name}"
        elif name in _HOME:
            imports[name] = f"from {_HOME[name]} import {name}"
    return imports


def check_imports(checks: Sequence[Check]) -> dict[str, str]:
    """The imports that the checks may leave out."""
    source = "\n".join(_sources(checks))
    imports = missing_imports(source).items()
    usual = {name: line for name, line in imports if line.startswith("import") or name in _CHECK_IMPORTS}
    return usual | {name: _CHECK_PACKAGES[name] for name in free_names(source) & _CHECK_PACKAGES.keys()}


def called_names(checks: Sequence[Check]) -> list[str]:
    """The names that the checks call and the program must define, the main one first.

    Other names that they need from it, such as an enum, follow those.
    """
    trees = [tree for source in _sources(checks) if (tree := parse(source))]
    free = free_names("\n".join(_sources(checks))) | _imported_from_program(trees)
    imports = check_imports(checks)
    modules = {name for name, line in imports.items() if line.startswith("import")}
    standard = free & (_BUILTINS | imports.keys())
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
    if not own and not called:
        called = [name for tree in trees for name in _under_test(tree, standard - modules)]
        called = sorted(called, key=_WRAPPERS.__contains__)[:1]
    return list(dict.fromkeys([*called, *sorted(own)])) if called else []


def _is_module(name: str, attributes: set[str]) -> bool:
    if name == "datetime":
        return not attributes & _DATETIME_METHODS
    if name in _ALSO_VARIABLES:
        return bool(attributes - _METHODS)
    return name in sys.stdlib_module_names and name not in _NOT_MODULES


def _sources(checks: Sequence[Check]) -> list[str]:
    code = (check.source for check in checks if check.kind != "tests")
    return [source for source in code if (tree := parse(source)) and tree.body]


def _imported_from_program(trees: list[ast.Module]) -> set[str]:
    imports = (node for tree in trees for node in tree.body if isinstance(node, ast.ImportFrom))
    ours = (node for node in imports if (node.module or "").partition(".")[0] not in _LIBRARIES)
    return {alias.name for node in ours for alias in node.names} - {"*"}


def _callees(tree: ast.AST) -> list[str]:
    """`f` for `f(1)`, and `Stack` for `Stack.of(1)`."""
    callees = []
    for node in walk(tree):
        match node:
            case ast.Call(ast.Name(name)):
                callees.append(name)
            case ast.Call(ast.Attribute(ast.Name(name))) if name[0].isupper():
                callees.append(name)
    return callees


def _passed_on(tree: ast.AST) -> list[str]:
    """`f` for `map(f, items)`, and for `check(f)` where `check` is the user's helper."""
    names = []
    for node in walk(tree):
        match node:
            case ast.Call(ast.Name(taker), [ast.Name(name), *_]) if taker == "map" or taker not in _BUILTINS:
                names.append(name)
    return names


def _under_test(tree: ast.AST, standard: set[str]) -> list[str]:
    """A check that calls only standard names, like `assert sum(10, 15) == 6`, must mean one of them."""
    calls = [name for name in calls_in(tree) if name in standard and name not in ("open", "print")]
    return sorted(calls, key=_WRAPPERS.__contains__)[:1]
