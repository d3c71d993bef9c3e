"""Code and tests that were pasted into a message, as files."""

import ast
import re
from collections.abc import Sequence

from ..verifiers.python.conditions import asserts_something
from ..workspace.edits.pieces import python_in
from ..workspace.files import File
from ..workspace.python.demos import is_fixture, is_main_guard, is_test, without
from ..workspace.python.modules import is_source, is_test_file, target_file
from ..workspace.python.program import defined_functions
from ..workspace.python.syntax import Definition, Import, parse, top_level

PASTED_TESTS = "test_pasted.py"


def pasted_files(
    text: str, attached: Sequence[File], known: Sequence[File] = (), *, has_code: bool = False
) -> tuple[File, ...]:
    """Return the files in a message. A bare signature, or code beside other code, is only a quotation."""
    if "def " not in text and "class " not in text:
        return ()
    blocks = [(name, code) for name, code in python_in(text) if defined_functions(code)]
    has_source = has_code or any(map(is_source, attached))
    apart = has_source or not all(_tests_in(top_level(code)) for _, code in blocks)
    sources: dict[str, list[str]] = {}
    tests: dict[str, list[str]] = {}
    for name, code in blocks:
        source, test = ("", code) if apart and _tests_in(top_level(code)) else _split(code)
        is_test_name = bool(name) and is_test_file(File(name, ""))
        if test:
            tests.setdefault(name if is_test_name else PASTED_TESTS, []).append(test)
        if defined_functions(source) and not (has_source or is_test_name or _is_unwritten(source)):
            sources.setdefault(name, []).append(source)
    test_files = [_with_free_name(_file(name, parts), known) for name, parts in tests.items()]
    unnamed = target_file([*attached, *test_files])
    return (*(_file(name or unnamed, parts) for name, parts in sources.items()), *test_files)


def _split(code: str) -> tuple[str, str]:
    """Split the code into its program and its tests. Bare asserts are checks of the message."""
    if not (tree := parse(code)):
        return re.sub(r"\n+assert\b.*", "", code), ""
    tests = _tests_in(tree.body)
    asserts = [n for n in tree.body if not isinstance(n, Definition) and asserts_something(n)]
    if not tests:
        return without(code, asserts), ""
    runners = [n for n in tree.body if n not in tests and re.search(r"\b(py|unit)test\b", ast.unparse(n))]
    source = without(code, [*tests, *asserts, *runners])
    if not defined_functions(source):
        return "", code
    own = [n for n in tree.body if n not in tests and not isinstance(n, Import)]
    return source, without(code, [n for n in own if n not in runners or is_main_guard(n)])


def _is_unwritten(code: str) -> bool:
    """Whether the code has a function with no body yet, which the message asks for."""
    if not (tree := parse(code)):
        return not re.search(r"\n\s+\S", code)
    functions = (node for node in tree.body if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef))
    return any(all(map(_does_nothing, function.body)) for function in functions)


def _does_nothing(node: ast.stmt) -> bool:
    return isinstance(node, ast.Pass) or (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))


def _tests_in(statements: list[ast.stmt]) -> list[ast.stmt]:
    """Return the tests and fixtures at the top level."""
    tests = [node for node in statements if is_test(node) and re.search("assert|raises", ast.unparse(node))]
    return [*filter(is_fixture, statements), *tests] if tests else []


def _file(name: str, parts: list[str]) -> File:
    return File(name, "\n\n\n".join(parts) + "\n")


def _with_free_name(file: File, known: Sequence[File]) -> File:
    """Name a file of pasted tests so that it replaces an earlier one only if it has all of its tests."""
    names = set(defined_functions(file.text))
    taken = {old.name for old in known if not set(defined_functions(old.text)) <= names}
    paths = (file.name, *(f"{file.name[:-3]}_{number}.py" for number in range(2, len(taken) + 2)))
    return File(next(path for path in paths if path not in taken), file.text)
