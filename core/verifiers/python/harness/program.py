"""The program under test: its modules, of which the target is loaded first."""

from __future__ import annotations

import ast
import sys
from importlib import import_module
from importlib.machinery import PathFinder
from types import CodeType, ModuleType

from ....sandbox.inside.describe import explain, is_refusal, places_behind

TYPE_CHECKING = False
if TYPE_CHECKING:
    from asyncio import AbstractEventLoop
    from collections.abc import Awaitable
    from typing import Any

_TRACE_LENGTH = 12


class Program:
    def __init__(self, job: dict[str, Any]) -> None:
        """Make the program's modules importable."""
        self.modules: dict[str, str] = job["modules"]  # by path, the name to import
        self.target, self.written = job["target"], job["written"]
        self.flat, self.texts = job["flat"], job["texts"]
        self.folder, self.module = f"{sys.path[0]}/", ModuleType("solution")
        self._loop: AbstractEventLoop | None = None
        sys.path[1:1] = [self.folder + name for name in job["first_folders"]]
        sys.path += [self.folder + name for name in job["last_folders"]]
        for name in [*job["lost_packages"], "_attached"] if self.flat else ():
            sys.modules.setdefault(name, ModuleType(name)).__path__ = [sys.path[0]]

    @property
    def names(self) -> dict[str, object]:
        return vars(self.module)

    def compile_written(self) -> None:
        """Compile each changed module, since one that no check imports must at least be Python."""
        for path in self.written:
            self._compiled(path)

    def load(self) -> None:
        if "/" in self.target:
            sys.path.append(self.folder + self.target.rpartition("/")[0])  # as for a script
            self.module = import_module(self.modules[self.target])
        elif self.target:
            name = self.modules[self.target].replace("__main__", "main")
            self.module = sys.modules[name] = ModuleType(name)
            self.module.__file__ = self.target
            self.module.__package__ = "_attached" if self.flat else None  # for `from .tax import rate`
            exec(self._compiled(self.target), self.names)

    def _compiled(self, path: str) -> CodeType:
        """Compile a module, without this file's `__future__` import, which would hide its errors."""
        with open(self.folder + path, "rb") as file:  # noqa: PTH123
            return compile(file.read(), path, "exec", dont_inherit=True)

    def wait_for(self, awaitable: Awaitable[object]) -> object:
        """Return the result. All checks share an event loop, as a queue or a task may outlive its check."""
        import asyncio

        self._loop = self._loop or asyncio.new_event_loop()
        asyncio.set_event_loop(self._loop)
        return self._loop.run_until_complete(awaitable)

    def path(self, filename: str) -> str:
        return filename.removeprefix(self.folder)

    def explain(self, error: BaseException) -> str:
        """Return the error's type and message, and the program's line that it came from."""
        filename = self._origin(error)
        code = self.texts.get(path := self.path(filename), "")
        if path and not code:
            from linecache import getlines

            code = "".join(getlines(self.folder + path))
        return explain(error, filename, code, "" if path == self.target and self.flat else path)

    def trace(self, error: BaseException) -> list[str]:
        """Return the project's places behind the error, each as `path:line`, the innermost last."""
        places = [(self.path(filename), line) for filename, line in places_behind(error)]
        own = [f"{path}:{line}" for path, line in places if path in self.modules and not self.flat]
        return [*dict.fromkeys(own[::-1])][:_TRACE_LENGTH][::-1]

    def refused(self, error: BaseException) -> bool:
        """Return whether the program raised the error on purpose."""
        return is_refusal(error, self._origin(error))

    def raised(self, error: BaseException) -> bool:
        """Return whether the error came out of code that a model wrote."""
        return any(self.path(filename) in self.written for filename, _ in places_behind(error))

    def _origin(self, error: BaseException) -> str:
        """Return the program's file that is nearest to the error."""
        return next((name for name, _ in places_behind(error)[::-1] if self.path(name) in self.modules), "")

    def answer_imports(self, tree: ast.Module) -> None:
        """Let `from my_module import f` work when there is no such module and the program has `f`."""
        for node in ast.walk(tree) if self.flat else ():
            if isinstance(node, ast.ImportFrom) and node.module:
                parts = node.module.split(".")
                exists = parts[0] in sys.stdlib_module_names or PathFinder.find_spec(parts[0])
                has_names = all(alias.name in {"*", *self.names} for alias in node.names)
                if has_names and not exists and f"{parts[-1]}.py" not in self.modules:
                    for length in range(len(parts)):
                        sys.modules.setdefault(".".join(parts[: length + 1]), self.module)
