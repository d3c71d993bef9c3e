"""Turns attached test files into checks."""

import ast
from collections.abc import Sequence
from pathlib import PurePosixPath

from ....errors import InputError
from ....phrases import phrase
from ....workspace.files import File
from ....workspace.python.demos import is_test
from ....workspace.python.modules import is_test_file
from ....workspace.python.syntax import syntax_error, top_level
from ...base import Check
from ..conditions import asserts_something, callee, is_question
from .checks import parse_checks
from .refusals import mentioned, only_prints, refuse_unused, refuse_vacuous


def file_checks(files: Sequence[File]) -> tuple[Check, ...]:
    """Return a `tests` check for each pytest or unittest file, and the asserts of a plain script."""
    checks: list[Check] = []
    for file in files:
        if not is_test_file(File(PurePosixPath(file.name).name, file.text)):
            continue
        if error := syntax_error(file.text):
            raise InputError(
                phrase("checks.invalid_file", name=file.name, error=error.msg, line=error.lineno)
            )
        body = top_level(file.text)
        if any(isinstance(node, ast.Assert) for node in body) and not any(map(is_test, body)):
            last = max(row for row, node in enumerate(body) if asserts_something(node) or _asks(node))
            code = (node for node in body[: last + 1] if not _is_remark(node))
            checks += parse_checks("\n".join(map(ast.unparse, code)))
        else:
            _refuse_what_cannot_fail(file, files)
            checks.append(Check(file.name, "tests"))
    return tuple(checks)


def _refuse_what_cannot_fail(file: File, files: Sequence[File]) -> None:
    tree = ast.Module(top_level(file.text), [])
    # Another file may import a helper from this one.
    stem = PurePosixPath(file.name).stem
    users = [other for other in files if other is file or (other.name.endswith(".py") and stem in other.text)]
    try:
        refuse_vacuous(tree)
        if any(map(is_test, tree.body)):
            refuse_unused(tree.body, mentioned(ast.Module([n for f in users for n in top_level(f.text)], [])))
    except InputError as error:
        raise InputError(phrase("join.place", place=file.name, problem=error)) from None


def _asks(node: ast.stmt) -> bool:
    return isinstance(node, ast.Expr) and is_question(callee(node.value))


def _is_remark(node: ast.stmt) -> bool:
    return only_prints(node) or (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))
