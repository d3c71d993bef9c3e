"""The files of a version, as Python and pytest will find them."""

import ast
import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Container, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import PurePosixPath as Path
from threading import Event as Flag

from ...sandbox.child import Child
from ...workspace.python.imports import BUILTINS
from ...workspace.python.program import defined_functions
from ...workspace.python.syntax import free_names, parse, walk
from ..base import Check
from .called_names import called_names, check_imports
from .conditions import callee
from .queries import queries

_PYTEST_SETTINGS = ("pytest.ini", ".pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg")

HarnessJob = dict[str, object]


class Layout(ABC):
    """A version's Python modules. A subclass says where the files are kept, and starts the harness there."""

    flat = False  # whether the files are attachments without folders, whose imports are read leniently
    target = ""  # the module that is loaded first, whose names the checks may use
    # A whole folder may hold examples that are named like installed packages, which must come first.
    # And a check on it may call only builtins, to look at its files.
    is_folder = False

    def __init__(self, given: Collection[str], changes: Mapping[str, object]) -> None:
        """`given` are the paths of the user's files. `changes` has None for a file that is deleted."""
        self.given, self._changes = given, changes
        self.paths = {path for path in {*given, *changes} if changes.get(path, "") is not None}
        modules = filter(self.is_module, sorted(self.paths))
        self._places = {path: _place(path, self.paths) for path in modules}
        self.written = {path: self.text(path) for path in changes if path in self._places}
        self.modules = dict(self.written)  # the texts that are at hand, with no need to look for them
        self._mentions: dict[re.Pattern[str], dict[str, str]] = {}

    @abstractmethod
    def text(self, path: str, original: bool = False) -> str:
        """The version's text, or the user's. Empty where there is none."""

    @abstractmethod
    def is_module(self, path: str) -> bool: ...

    @abstractmethod
    def start(self, job: HarnessJob, hash_seed: int, cancel: Flag) -> AbstractContextManager[Child]: ...

    def job(self, steps: Sequence[Check], test_files: Sequence[str], calls: Sequence[str] = ()) -> HarnessJob:
        """What the harness needs to know of the program and its checks. `calls` are further expressions."""
        code = [step.source for step in steps]
        sources = [*(self.text(path, original=path in self.given) for path in test_files), *code]
        nodes = _nodes(sources)
        wanted, standard = called_names(steps), BUILTINS | check_imports(steps).keys()
        free = free_names("\n".join(source for source in [*code, *calls] if parse(source)))
        bare_calls = {callee(node.value) for node in nodes if isinstance(node, ast.Expr)} - BUILTINS - {""}
        judges_calls = bool(sources) and not any(step.kind == "probe" for step in steps)
        called = self.modules | self._mentioning(bare_calls, r"def\s+")
        homes = self._homes({name for name in free if name in wanted or name not in standard})
        roots = {root for root, _ in self._places.values()} - {"."}
        first = roots & {"src"} if self.is_folder else roots
        return {
            "target": self.target,
            "flat": self.flat,
            "modules": {path: (name, self.modules.get(path, "")) for path, (_, name) in self._places.items()},
            "written": list(self.written),
            "roots": sorted(first),
            "last_roots": sorted((roots | self._folders_holding(sources)) - first),
            "homes": homes,
            "wanted": [name for name in wanted if name in homes or not self.is_folder],
            "steps": [(step.kind, step.source, step.want) for step in steps],
            "imports": check_imports(steps),
            "queries": queries([*called.values(), *sources]) if judges_calls else None,
            "words": set(re.findall(r"\w+", "\n".join(sources))),
        }

    def for_tests(self, test_file: str) -> tuple[list[str], dict[str, str], str]:
        """The user's tests run as the user wrote them, with the user's conftest.py and settings.

        Returns the changed paths that stay as they were, files to add, and the name of pytest's settings.
        """
        steering = (path for path in self._changes if path == test_file or Path(path).name == "conftest.py")
        kept = list(steering) if test_file in self.given else []
        name = next((name for name in _PYTEST_SETTINGS if "pytest" in self.text(name, original=True)), "")
        if test_file and name in self._changes:
            return kept, {f".before.{name}": self.text(name, original=True)}, f".before.{name}"
        return kept, {}, name

    def _mentioning(self, names: Collection[str], prefix: str = r"\b") -> dict[str, str]:
        """The texts of the modules that have one of the names. With no names, none is read."""
        pattern = re.compile(rf"{prefix}(?:{'|'.join(map(re.escape, sorted(names)))})\b")
        if pattern not in self._mentions:
            texts = ((path, self.text(path)) for path in (self._places if names else ()))
            self._mentions[pattern] = {path: text for path, text in texts if pattern.search(text)}
        return self._mentions[pattern]

    def _homes(self, names: set[str]) -> dict[str, list[str]]:
        """For each name, the modules that define it. Where the user's files did, no new namesake counts."""
        found: dict[str, list[str]] = {}
        for path, text in self._mentioning(names).items():
            for name in names & _defined(text):
                found.setdefault(name, []).append(path)
        homes = {}
        for name, paths in found.items():
            old = [path for path in paths if name in _defined(self.text(path, original=True))]
            homes[name] = [self._places[path][1] for path in old or paths]
        return homes

    def _folders_holding(self, sources: list[str]) -> set[str]:
        """The folders, other than packages, that hold what the checks or the user's own code import."""
        nodes = _nodes([*sources, *(self.text(path, original=True) for path in self.modules)])
        modules = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
        modules += [node.module or "" for node in nodes if isinstance(node, ast.ImportFrom)]
        imported = {module.partition(".")[0] for module in modules}
        folders = set()
        for parts in (path.removesuffix(".py").split("/") for path in self._places):
            folders |= {"/".join(parts[:at]) for at in range(1, len(parts)) if parts[at] in imported}
        return {folder for folder in folders if f"{folder}/__init__.py" not in self.paths}


def _nodes(sources: list[str]) -> list[ast.AST]:
    return [node for tree in filter(None, map(parse, sources)) for node in walk(tree)]


def _place(path: str, paths: Container[str]) -> tuple[str, str]:
    """The folder from which a module is imported, and its name from there."""
    file = Path(path).with_suffix("")
    root = next((up for up in file.parents if f"{up}/__init__.py" not in paths), Path())
    if root == file.parent:  # in no package, or in one without an `__init__.py`
        root = Path("src" if path.startswith("src/") else "")
    parts = file.relative_to(root).parts
    return str(root), ".".join(parts[:-1] if parts[-1] == "__init__" and parts[:-1] else parts)


def _defined(text: str) -> set[str]:
    """The functions, classes and variables at a module's top level."""
    names = set(defined_functions(text))  # which it finds in a newer Python's syntax too
    for node in tree.body if (tree := parse(text)) else ():
        match node:
            case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
                names.add(name)
            case ast.Assign([ast.Name(name)]) | ast.AnnAssign(ast.Name(name)):
                names.add(name)
    return names
