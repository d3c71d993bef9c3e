"""The program under test, loaded as a module."""

import ast
import sys
from importlib.machinery import PathFinder
from types import ModuleType

from .describe import explain


class Program:
    def __init__(self, filename: str, code: str) -> None:
        self.filename, self.code = filename, code
        self.module = ModuleType(filename.removesuffix(".py").replace("__main__", "main"))
        self.module.__file__ = filename
        self.names = vars(self.module)

    def load(self) -> None:
        sys.modules[self.module.__name__] = self.module
        exec(compile(self.code, self.filename, "exec"), self.names)

    def explain(self, error: BaseException) -> str:
        return explain(error, self.filename, self.code)

    def stand_in(self, tree: ast.Module) -> None:
        """Answers `from my_module import f` when there is no such module and the program has `f`."""
        for node in ast.walk(tree):
            if not isinstance(node, ast.ImportFrom) or not node.module:
                continue
            parts = node.module.split(".")
            exists = parts[0] in sys.stdlib_module_names or PathFinder.find_spec(parts[0])
            if not exists and all(alias.name in {"*", *self.names} for alias in node.names):
                for length in range(len(parts)):
                    sys.modules.setdefault(".".join(parts[: length + 1]), self.module)
