"""The tests that a model wrote, as a file that imports the user's code."""

import ast
import re
from collections.abc import Mapping

from ..python.demos import is_fixture, without
from ..python.imports import BUILTINS, mend_imports
from ..python.modules import is_installed, is_test_name, module_name
from ..python.program import defined_functions
from ..python.syntax import Definition, Import, bound_by, free_names, is_docstring, parse
from .outcome import cut_off_error
from .pieces import python_in


def written_tests(
    reply: str, texts: Mapping[str, str], *, cut_off: bool = False
) -> tuple[str, tuple[str, ...]] | None:
    """Return the file and the added imports. A copy of the user's code is dropped, or it would be tested."""
    found = [code for _, code in python_in(reply)]
    if cut_off and found:
        raise cut_off_error()
    blocks = [code for code in found if re.search(r"def test|^assert ", code, re.MULTILINE)]
    if not blocks:
        return None
    code = "\n\n\n".join(blocks)
    if not (tree := parse(code)):
        return code + "\n", ()
    sources = (path for path in texts if path.endswith(".py") and not is_test_name(path))
    modules = {module_name(path, texts): path for path in sources}
    homes = _homes(set(re.findall(r"\w+", code)), modules, texts)
    imports = [node for node in tree.body if isinstance(node, Import)]
    copies = [node for node in tree.body if _is_copy(node, homes)]
    asserts = [node for node in tree.body if isinstance(node, ast.Assert)]
    loose = [f"def test_case_{number}():\n    {ast.unparse(node)}" for number, node in enumerate(asserts, 1)]
    docstring = [node for node in tree.body[:1] if is_docstring(node)]
    body = "\n\n\n".join(filter(None, [without(code, [*docstring, *imports, *copies, *asserts]), *loose]))
    given = [line for node in imports for line in _redirected(node, modules, homes)]
    given.sort(key=lambda line: not line.startswith("from __future__"))
    used = sorted(free_names("\n".join([*given, body])))
    added = ["import pytest"] if "pytest" in used else []
    added += [f"import {name}" for name in used if name in modules and name not in homes.keys() | BUILTINS]
    for module in sorted({homes[name] for name in used if name in homes}):
        added.append(f"from {module} import {', '.join(name for name in used if homes.get(name) == module)}")
    head = [ast.get_source_segment(code, node) or "" for node in docstring]
    head += dict.fromkeys([*given, *added])
    code, standard = mend_imports("\n\n\n".join(filter(None, ["\n".join(head), body])))
    return code + "\n", (*added, *standard)


def _homes(words: set[str], modules: Mapping[str, str], texts: Mapping[str, str]) -> dict[str, str]:
    """Return the first module that defines each of these names."""
    homes: dict[str, str] = {}
    for module, path in modules.items():
        text = texts[path] if all(map(str.isidentifier, module.split("."))) else ""
        if words.intersection(re.findall(r"^(?:async +)?(?:def|class) +(\w+)", text, re.MULTILINE)):
            homes = dict.fromkeys(words.intersection(defined_functions(text)), module) | homes
    return homes


def _is_copy(node: ast.stmt, homes: Mapping[str, str]) -> bool:
    is_lambda = isinstance(node, ast.Assign) and isinstance(node.value, ast.Lambda)
    is_code = (isinstance(node, Definition) or is_lambda) and not is_fixture(node)
    return is_code and bool(bound_by(node) & homes.keys())


def _redirected(node: Import, modules: Mapping[str, str], homes: Mapping[str, str]) -> list[str]:
    """Return the import's lines, with the real module in place of one that the model made up."""
    if isinstance(node, ast.Import) or (node.module in modules and not node.level):
        return [ast.unparse(node)]
    module = node.module or ""
    if not node.level and is_installed(module):
        return [ast.unparse(node)]
    meant = [each for each in modules if f".{each}".endswith(f".{module}") or module.endswith(f".{each}")]
    origins: dict[str, list[str]] = {}
    for alias in node.names:
        origin = meant[0] if len(meant) == 1 else homes.get(alias.name, "." * node.level + module)
        origins.setdefault(origin, []).append(ast.unparse(alias))
    return [f"from {origin} import {', '.join(names)}" for origin, names in origins.items()]
