"""Keeps a draft from passing by standing in for a package, whether that is installed or missing."""

import re
import sys
from collections.abc import Iterator

from ...errors import InputError
from ...phrases import phrase
from ...workspace.languages.tree import Tree, text_of
from ..base import Outcome
from ..python.missing_packages import PIP_NAMES
from ..screening.split import refusal
from .file_names import top_module
from .project import ProjectCommand

_LIST_OF_PACKAGES = re.compile(r"(requirements.*|.*-requirements)\.txt|pyproject\.toml|setup\..*|Pipfile")
_OWN_NAME = re.compile(r"""\bname\s*=\s*["']?([\w.-]+)""")


def hidden_modules(project: ProjectCommand, paths: list[str]) -> Iterator[Outcome]:
    """Yield a failure for each new file that is named like an installed module, which it would replace."""
    own = {top_module(path) for path in project.paths if path.endswith(".py")}
    for path in paths:
        if not path.endswith((".py", ".so")) or (name := top_module(path)) in own or not name.isidentifier():
            continue
        folders = project.environment.site_packages()
        is_installed = any((each / name).exists() or (each / f"{name}.py").exists() for each in folders)
        if name in sys.stdlib_module_names or is_installed or _is_dependency(project.tree, name):
            yield refusal(path, phrase("command.hides_module", path=path, module=name))


def _is_dependency(tree: Tree, module: str) -> bool:
    text = "\n".join(text_of(tree, path) for path in filter(_LIST_OF_PACKAGES.fullmatch, tree.paths))
    named = re.findall(r"""(?m)(?:^\s*|["'])([\w.-]+)(?=\s*(?:$|[<>=~!;@\["',#]))""", text)
    wanted = _normal(PIP_NAMES.get(module, module))
    return wanted in map(_normal, named) and wanted not in map(_normal, _OWN_NAME.findall(text))


def require_installed(tree: Tree, command: str, output: str) -> None:
    """Raise InputError if the output shows that the project or a dependency of it is not installed."""
    for module in re.findall(r"No module named '(\w+)'", output):
        if any(path == f"src/{module}.py" or path.startswith(f"src/{module}/") for path in tree.paths):
            raise InputError(phrase("command.own_package_missing", module=module, command=command))
        if _is_dependency(tree, module):
            raise InputError(phrase("command.dependency_missing", package=PIP_NAMES.get(module, module)))


def _normal(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()
