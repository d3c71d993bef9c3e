"""The files of a version, as Python and pytest will find them."""

import ast
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from importlib.util import decode_source
from typing import Any

from ...workspace.languages.tree import Tree
from ...workspace.python.imports import BUILTINS
from ...workspace.python.modules import is_installed, is_test_name, module_name
from ...workspace.python.program import defined_functions
from ...workspace.python.syntax import Definition, bound_by, free_names, parse, walk
from ..base import Check
from ..screening.files import Changes, Files
from .called_names import called_names, check_imports
from .conditions import callee
from .queries import queries

_PYTEST_SETTINGS = ("pytest.ini", ".pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg")

HarnessJob = dict[str, Any]


class Codebase:
    """The user's files with some changes. Only the modules that the checks need are parsed."""

    def __init__(
        self,
        given: Files,
        changes: Changes,
        written: Collection[str] | None = None,
        target: str = "",
        folder: Tree | None = None,
    ) -> None:
        """`written` are the paths of a model's code, if not all the changes are.

        `target` is the main module of attached or pasted code. The checks run with the Python of `folder`.
        """
        self.given, self.changes, self.folder = given, changes, folder
        self.files, self._has_main = given.after(changes), bool(target)
        code = (path for path in self.files.paths if path.endswith(".py"))
        self.modules = {
            path: _import_place(path, self.files.paths)
            for path in sorted(code)
            if path == target or not is_test_name(path)
        }
        written = changes if written is None else written
        self.written = [path for path in written if path in self.modules]
        settings = (
            name for name in _PYTEST_SETTINGS if "pytest" in self.text(name, original=name in written)
        )
        self._settings = next(settings, "")
        self.texts = {path: self.text(path) for path in (self.written if folder else self.modules)}
        # Attachments without folders may have had some, so their imports are read leniently.
        self.flat = self._has_main and not any("/" in path and path.endswith(".py") for path in given.paths)
        is_loaded = not target or target in (self.modules if self.flat else self.written)
        self.target = target if is_loaded else next(iter(self.written), "")

    def text(self, path: str, original: bool = False) -> str:
        """Return the version's text of a file, or the user's. It is empty where there is none."""
        data = (self.given if original else self.files).data(path)
        try:
            return decode_source(data)
        except (SyntaxError, UnicodeError, LookupError):
            return data.decode(errors="replace")

    def contents(self) -> dict[str, bytes]:
        return {path: self.files.data(path) for path in sorted(self.files.paths)}

    def jobs(self, checks: Sequence[Check]) -> list[HarnessJob]:
        """Return a job for the checks that are in no file, and one for each test file."""
        steps = [check for check in checks if check.kind != "tests"]
        test_jobs = [self.job([], check.source) for check in checks if check.kind == "tests"]
        # In a project, it is for the tests to say what is imported, and after which preparations.
        return [self.job(steps) | {"load": self.flat or bool(steps) or not test_jobs}, *test_jobs]

    def job(self, steps: Sequence[Check], test_file: str = "") -> HarnessJob:
        """Return what the harness needs to know in order to run these steps, or else that test file."""
        sources = [self.text(test_file)] if test_file else [step.source for step in steps]
        is_probing = any(step.kind == "probe" for step in steps)
        imports, wanted = check_imports(steps), called_names(steps)
        free = free_names("\n".join(step.source for step in steps if parse(step.source)))
        homes = self._homes(free - ((BUILTINS | imports.keys()) - set(wanted)))
        if not self._has_main:  # a check on a project may call only builtins, to look at its files
            wanted = [name for name in wanted if name in homes]
        elif is_probing:
            wanted = defined_functions(self.text(self.target))
        # A folder may hold examples that are named like its installed packages, which must come first.
        roots = {root for root, _ in self.modules.values()} - {""}
        first = roots & {"src"} if self.folder else roots
        return {
            "steps": [(step.kind, step.source, step.want) for step in steps],
            "test_file": test_file,
            "is_missing": test_file not in self.files.paths,
            "load": self.flat,
            "settings": self._settings,
            "modules": {path: name for path, (_, name) in self.modules.items()},
            "texts": self.texts,
            "written": self.written,
            "target": self.target,
            "flat": self.flat,
            "first_folders": sorted(first),
            "last_folders": sorted((roots | self._import_folders(sources)) - first),
            "lost_packages": sorted(self._lost_packages(sources)) if self.flat else [],
            "wanted": wanted,
            "homes": homes,
            "imports": imports,
            "queries": None if is_probing or not sources else self._queries(sources),
            "words": set(re.findall(r"\w+", "\n".join(sources))),
        }

    def _mentioning(self, names: Collection[str], prefix: str = r"\b") -> dict[str, str]:
        """Return the texts of the modules that have one of the names."""
        pattern = re.compile(rf"{prefix}(?:{'|'.join(map(re.escape, names))})\b")
        texts = ((path, self.text(path)) for path in (self.modules if names else ()))
        return {path: text for path, text in texts if pattern.search(text)}

    def _queries(self, sources: list[str]) -> list[str]:
        bare_calls = {callee(node.value) for node in _nodes(sources) if isinstance(node, ast.Expr)}
        modules = self.texts | self._mentioning(bare_calls - BUILTINS - {""}, r"def\s+")
        return queries([*modules.values(), *sources])

    def _homes(self, names: set[str]) -> dict[str, list[str]]:
        """Return the modules that define each name. If the user's files did, no new namesake counts."""
        found: dict[str, list[str]] = {}
        for path, text in self._mentioning(names).items():
            for name in names & _defined(text):
                found.setdefault(name, []).append(path)
        homes = {}
        for name, paths in found.items():
            old = [path for path in paths if name in _defined(self.text(path, original=True))]
            homes[name] = [self.modules[path][1] for path in old or paths]
        return homes

    def _import_folders(self, sources: list[str]) -> set[str]:
        """Return the folders, other than packages, that hold what the checks or the user's code import."""
        originals = (self.text(path, original=True) for path in self.texts)
        imported = {parts[0] for parts in _imported([*sources, *originals])}
        folders = set()
        for parts in (path.removesuffix(".py").split("/") for path in self.modules):
            folders |= {"/".join(parts[:at]) for at in range(1, len(parts)) if parts[at] in imported}
        return {folder for folder in folders if f"{folder}/__init__.py" not in self.files.paths}

    def _lost_packages(self, sources: list[str]) -> set[str]:
        """Return the packages that attached files were in: `shop`, if `shop.tax` is imported for `tax.py`."""
        folders, packages = {path.partition("/")[0] for path in self.files.paths}, set()
        for parts in _imported([*sources, *self.texts.values(), self.text("conftest.py")]):
            depth = next((depth for depth, part in enumerate(parts) if f"{part}.py" in self.modules), 0)
            if depth and not (is_installed(parts[0]) or parts[0] in folders):
                packages |= {".".join(parts[: length + 1]) for length in range(depth)}
        return packages


def _nodes(sources: Iterable[str]) -> Iterator[ast.AST]:
    return (node for tree in filter(None, map(parse, sources)) for node in walk(tree))


def _imported(sources: Iterable[str]) -> Iterator[list[str]]:
    """Yield the parts of each absolute import: `["a", "b", "c"]` for `from a.b import c`."""
    for node in _nodes(sources):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield from (f"{node.module}.{alias.name}".split(".") for alias in node.names)


def _import_place(path: str, paths: Collection[str]) -> tuple[str, str]:
    """Return the folder from which a module is imported, and its name from there."""
    name, stem = module_name(path, paths), path.removesuffix(".py").removesuffix("/__init__")
    return stem[: -len(name)].rstrip("/"), name


def _defined(text: str) -> set[str]:
    """Return the names of the functions, classes and variables at a module's top level."""
    if not (tree := parse(text)):
        return set(defined_functions(text))  # which reads a newer Python's syntax too
    statements = (node for node in tree.body if isinstance(node, Definition | ast.Assign | ast.AnnAssign))
    return {name for node in statements for name in bound_by(node)}
