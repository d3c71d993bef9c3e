"""Packages that a project needs. A draft could stand in for one that is missing, and pass."""

import re
from fnmatch import fnmatch

from ...errors import InputError
from ...phrases import phrase
from ...workspace.languages.tree import Tree, text_of
from ..python.missing_packages import PIP_NAMES

_LISTS = (
    "requirements*.txt",
    "requirements/*.txt",
    "*-requirements.txt",
    "pyproject.toml",
    "setup.*",
    "Pipfile",
)
_OWN_NAME = re.compile(r"""\bname\s*=\s*["']?([\w.-]+)""")


def is_dependency(tree: Tree, module: str) -> bool:
    text = "\n".join(
        text_of(tree, path) for path in tree.paths if any(fnmatch(path, each) for each in _LISTS)
    )
    named = re.findall(r"""(?m)(?:^\s*|["'])([\w.-]+)(?=\s*(?:$|[<>=~!;@\["',#]))""", text)
    wanted = _normal(PIP_NAMES.get(module, module))
    return wanted in map(_normal, named) and wanted not in map(_normal, _OWN_NAME.findall(text))


def require_installed(tree: Tree, command: str, output: str) -> None:
    """For a baseline in which nothing passed. Any other missing module may be the one to write."""
    for module in re.findall(r"No module named '(\w+)'", output):
        if any(path == f"src/{module}.py" or path.startswith(f"src/{module}/") for path in tree.paths):
            raise InputError(phrase("command.own_package_missing", module=module, command=command))
        if is_dependency(tree, module):
            raise InputError(phrase("command.dependency_missing", package=PIP_NAMES.get(module, module)))


def _normal(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()
