"""Telling the tests among Python files from the modules to work on."""

import ast
import posixpath
import re
import sys
from collections.abc import Collection, Sequence
from importlib.machinery import PathFinder
from statistics import mode

from ...sandbox.sandbox import site_packages
from ..files import File
from .demos import is_fixture, is_test
from .syntax import Definition, Import, top_level

UNNAMED = "solution.py"  # a program that nothing has given a name
_TEST_NAME = re.compile(r"(tests?|test[_-].*|.*[_-]tests?)\.py")


def target_file(files: Sequence[File]) -> str:
    """Return the name under which the team's code is saved."""
    tests = [file for file in files if is_test_file(file)]
    sources = [file.name for file in files if is_source(file)]
    modules = [module for file in tests for module in imports_of(file)]
    imported = [f"{module.rpartition('.')[2]}.py" for module in modules]
    missing = [name for name, module in zip(imported, modules, strict=True) if not is_installed(module)]
    missing = [name for name in missing if name not in {file.name for file in files}]
    candidates = [name for name in imported if name in sources] or sources or missing or [UNNAMED]
    # `test_cart.py` may import several modules, but it is about `cart.py`.
    subjects = {re.sub(r"^test[_-]|[_-]tests?(?=\.py)", "", file.name) for file in tests}
    return next((name for name in [*candidates, *missing] if name in subjects), candidates[0])


def is_source(file: File) -> bool:
    return _is_module(file) and not is_test_file(file)


def is_test_file(file: File) -> bool:
    """Whether the module is named as tests are, or holds nothing but tests and fixtures."""
    if not _is_module(file):
        return False
    if is_test_name(file.name):
        return True
    public = [node for node in top_level(file.text) if isinstance(node, Definition) and node.name[0] != "_"]
    only_tests = public and all(is_test(node) or is_fixture(node) for node in public)
    return bool(only_tests and re.search(r"assert|raises", file.text))


def is_test_name(path: str) -> bool:
    return bool(_TEST_NAME.fullmatch(path.rpartition("/")[2])) or path.endswith("conftest.py")


def new_test_path(paths: Collection[str], name: str, default_folder: str) -> str:
    """Return a free path for the file test_NAME.py, in the folder with most of the project's tests."""
    folders = (folder for folder, file in map(posixpath.split, paths) if re.fullmatch(r"test_.*\.py", file))
    stem = posixpath.join(mode(list(folders) or [default_folder]), f"test_{name}")
    while f"{stem}.py" in paths:
        stem += "_more"
    return f"{stem}.py"


def module_name(path: str, paths: Collection[str]) -> str:
    """Return the name that imports a file: `src/pkg/ops.py` is `pkg.ops`. `paths` show the packages."""
    parts = path.removesuffix(".py").split("/")
    folders = range(len(parts) - 1)
    packages = [at for at in folders if "/".join([*parts[: at + 1], "__init__.py"]) in paths]
    roots = [at + 1 for at in folders if parts[at] == "src" and at < min(packages, default=len(parts))]
    return ".".join(parts[(roots or packages or [0])[0] :]).removesuffix(".__init__")


def imports_of(file: File) -> list[str]:
    modules = []
    for node in ast.walk(ast.Module(top_level(file.text), [])):
        if isinstance(node, ast.ImportFrom) and node.module:
            modules.append(node.module)
        elif isinstance(node, Import):
            modules += [alias.name for alias in node.names]
    return modules


def _is_module(file: File) -> bool:
    is_special = file.name == "__init__.py" or posixpath.basename(file.name) == "conftest.py"
    return file.name.endswith(".py") and not is_special


def is_installed(module: str) -> bool:
    package = module.partition(".")[0]
    return package in sys.stdlib_module_names or PathFinder.find_spec(package, site_packages()) is not None
