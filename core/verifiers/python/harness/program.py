"""The program under test: its modules, of which the target is loaded first."""

from __future__ import annotations

import ast
import sys
from importlib import import_module
from importlib.machinery import PathFinder
from types import ModuleType

from ....sandbox.inside.describe import explain, is_refusal, places_behind

_TRACE_LENGTH = 12


class Program:
    def __init__(
        self, target: str, modules: dict[str, tuple[str, str]], written: list[str], flat: bool
    ) -> None:
        """`modules` has each path's importable name and text, which may be empty unless it is `written`."""
        self.target, self.modules, self.written, self.flat = target, modules, written, flat
        self.folder = f"{sys.path[0]}/"
        self.module = ModuleType("solution")

    @property
    def names(self) -> dict[str, object]:
        return vars(self.module)

    def compile_written(self) -> None:
        """Compiles each changed module, since one that no check imports must at least be Python."""
        for path in self.written:
            compile(self.modules[path][1], path, "exec")

    def load(self) -> None:
        if not self.target:
            return
        name, code = self.modules[self.target]
        if "/" in self.target:
            sys.path.append(self.folder + self.target.rpartition("/")[0])  # as for a script
            self.module = import_module(name)
            return
        self.module = ModuleType(name.replace("__main__", "main"))
        self.module.__file__ = self.target
        sys.modules[self.module.__name__] = self.module
        if self.flat:
            self.module.__package__ = _package("_attached")  # for `from .tax import rate`
            for _, text in self.modules.values():
                self.find_attached(text)
        exec(compile(code, self.target, "exec"), self.names)

    def path(self, filename: str) -> str:
        return filename.removeprefix(self.folder)

    def explain(self, error: BaseException) -> str:
        filename = self._origin(error)
        path = self.path(filename)
        code = self.modules[path][1] if path in self.modules else ""
        if path in self.modules and not code:
            from linecache import getlines

            code = "".join(getlines(self.folder + path))
        return explain(error, filename, code, "" if path == self.target and self.flat else path)

    def trace(self, error: BaseException) -> list[str]:
        """The project's places behind the error, each as `path:line`, the innermost last."""
        places = [(self.path(filename), line) for filename, line in places_behind(error)]
        own = [f"{path}:{line}" for path, line in places if path in self.modules and not self.flat]
        return [*dict.fromkeys(own[::-1])][:_TRACE_LENGTH][::-1]

    def refused(self, error: BaseException) -> bool:
        return is_refusal(error, self._origin(error))

    def raised(self, error: BaseException) -> bool:
        """Whether the error came out of code that a model wrote."""
        return any(self.path(filename) in self.written for filename, _ in places_behind(error))

    def _origin(self, error: BaseException) -> str:
        """The program's file that is nearest to the error."""
        return next((name for name, _ in places_behind(error)[::-1] if self.path(name) in self.modules), "")

    def find_attached(self, source: str) -> None:
        """Attachments have lost their folders, so `shop.tax` and `from shop import tax` mean `tax.py`."""
        for line in source.split("\n"):
            words = line.replace(",", " ").split()
            if len(words) < 2 or words[0] not in ("from", "import") or words[1].startswith("."):
                continue
            parts = [*words[1].split("."), *words[3:4]]
            depth = next((depth for depth, part in enumerate(parts) if f"{part}.py" in self.modules), 0)
            if depth and not _exists(parts[0]):
                for length in range(depth):
                    _package(".".join(parts[: length + 1]))

    def stand_in(self, tree: ast.Module) -> None:
        """Answers `from my_module import f` when there is no such module and the program has `f`."""
        for node in ast.walk(tree):
            if not isinstance(node, ast.ImportFrom) or not node.module:
                continue
            parts = node.module.split(".")
            if (
                self.flat
                and not _exists(parts[0])
                and f"{parts[-1]}.py" not in self.modules
                and all(alias.name in {"*", *self.names} for alias in node.names)
            ):
                for length in range(len(parts)):
                    sys.modules.setdefault(".".join(parts[: length + 1]), self.module)


def add_import_folders(first: list[str], last: list[str]) -> None:
    """Imports look in the `first` right after the working folder, and in the `last` after the packages."""
    sys.path[1:1] = [f"{sys.path[0]}/{root}" for root in first]
    sys.path += [f"{sys.path[0]}/{root}" for root in last]


def _exists(package: str) -> bool:
    return package in sys.stdlib_module_names or PathFinder.find_spec(package) is not None


def _package(name: str) -> str:
    """Makes the working folder importable under this name."""
    sys.modules.setdefault(name, ModuleType(name)).__path__ = [sys.path[0]]
    return name
