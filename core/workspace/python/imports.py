"""The standard imports that a program forgot."""

import ast
import builtins
import re
import sys
from collections import deque
from collections.abc import Container

from .syntax import free_names, parse, split_lines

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
BUILTINS = set(dir(builtins)) - {"_"}


def mend_imports(code: str, only: Container[str] | None = None) -> tuple[str, tuple[str, ...]]:
    """Add the standard imports that the code forgot, or `only` these. Return it, and the added lines."""
    tree = parse(code)
    if not tree or any(isinstance(node, ast.alias) and node.name == "*" for node in ast.walk(tree)):
        return code, ()
    missing = [line for name, line in missing_imports(code).items() if only is None or name in only]
    added = tuple(sorted(missing, key=lambda line: (line.startswith("from"), line)))
    if not added:
        return code, ()
    lines = split_lines(code)
    row = next(row for row, line in enumerate(lines) if not re.match(r"#!|#.*coding[:=]", line))
    for node in tree.body:
        is_docstring = node is tree.body[0] and ast.get_docstring(tree) is not None
        if is_docstring or (isinstance(node, ast.ImportFrom) and node.module == "__future__"):
            row = node.end_lineno or row
    gap = [] if re.match(r"import |from |$", "".join(lines[row : row + 1])) else [""]
    return "\n".join([*lines[:row], *added, *gap, *lines[row:]]), added


def missing_imports(source: str) -> dict[str, str]:
    """Return the line that imports each standard name which the source uses without binding it."""
    if not (tree := parse(source)):
        return {}
    attributes: dict[str, set[str]] = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
            attributes.setdefault(node.value.id, set()).add(node.attr)
    imports = {}
    for name in sorted(free_names(source) - BUILTINS):
        if name in attributes and _is_module(name, attributes[name]):
            imports[name] = f"import {name}"
        elif name in _HOME:
            imports[name] = f"from {_HOME[name]} import {name}"
    return imports


def _is_module(name: str, attributes: set[str]) -> bool:
    if name == "datetime":
        return not attributes & _DATETIME_METHODS
    if name in _ALSO_VARIABLES:
        return bool(attributes - _METHODS)
    return name in sys.stdlib_module_names and name not in _NOT_MODULES
