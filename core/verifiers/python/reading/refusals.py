"""Refuses checks that are not valid Python, and those that cannot fail and have no one clear meaning."""

import ast
import re
from collections.abc import Iterator

from ....errors import InputError
from ....phrases import phrase
from ....workspace.python.demos import is_main_guard, is_test
from ....workspace.python.syntax import Definition, syntax_error
from ..conditions import asserts_something, callee, is_condition

_CALLED_BY_THE_RUNNER = re.compile(r"(?i)__|pytest_|(async)?(set_?up|tear_?down)|runTest")


def unreadable(source: str, row: int) -> InputError:
    """Return the error for a check that is not valid Python, with its likely cause."""
    error = syntax_error(source)
    cause = error.msg if error else phrase("checks.odd_ending")
    code = re.sub(r"""'[^'\n]*'|"[^"\n]*\"""", "", source)
    if re.search("[“”‘’]", code):
        cause = phrase("checks.curly_quotes")
    elif wide := re.search("[\uff01-\uff5e\u3000-\u3011]", code):
        cause = phrase("checks.full_width_punctuation", mark=wide[0])
    return InputError(phrase("checks.invalid", line=row + 1, cause=cause, check=excerpt(source)))


def excerpt(source: str) -> str:
    line = source.partition("\n")[0]
    return line if len(line) <= 200 else line[:200] + "…"


def refuse_vacuous(tree: ast.AST) -> None:
    """Raise InputError for an assert that is always true, or whose failure is caught."""
    for node in ast.walk(tree):
        if not isinstance(node, ast.Assert | ast.Expr | ast.Try):
            continue
        match _claim(node):
            case [ast.Call(), ast.Constant(int() | float()) | ast.List() | ast.Compare() as second] if (
                not isinstance(second, ast.Compare) or isinstance(second.comparators[-1], ast.Tuple)
            ):
                raise InputError(phrase("checks.comma_not_compared", check=_line(node)))
            case [claim, *_] if _is_always_true(claim):
                raise InputError(phrase("checks.always_true", check=_line(node)))
        match node:
            case ast.Expr(ast.Call(args=[_]) as call) if re.fullmatch("raises|assertRaises", callee(call)):
                raise InputError(phrase("checks.needs_with", check=_line(node)))
            case ast.Try(body, handlers, []) if any(map(_hides_asserts, handlers)):
                if hidden := next((line for line in body if isinstance(line, ast.Assert)), None):
                    raise InputError(phrase("checks.error_caught", check=_line(hidden)))


def refuse_unused(body: list[ast.stmt], used: set[str]) -> None:
    """Refuse a function with asserts that nothing calls. `used` are the names that anything mentions."""
    for node in _never_run(body, used):
        if isinstance(node, Definition):
            raise InputError(phrase("checks.never_called", name=node.name))
        raise InputError(phrase("checks.under_main_guard", line=_line(node)))


def mentioned(tree: ast.AST) -> set[str]:
    """Return the names that the code mentions: as a variable, an attribute, an import or a string."""
    fields = (getattr(node, field, None) for node in ast.walk(tree) for field in ("id", "attr", "value"))
    imported = {node.name for node in ast.walk(tree) if isinstance(node, ast.alias)}
    return {field for field in fields if isinstance(field, str)} | imported


def _never_run(body: list[ast.stmt], used: set[str], collected: bool = True) -> Iterator[ast.stmt]:
    """Yield the statements whose asserts never run. `collected` says that pytest looks for tests here."""
    for row, node in enumerate(body):
        if is_main_guard(node) and any(isinstance(part, ast.Assert) for part in ast.walk(node)):
            yield node
        if not isinstance(node, Definition) or not asserts_something(node):
            continue
        is_run = collected and is_test(node)
        if is_run and node.name in (later.name for later in body[row + 1 :] if isinstance(later, Definition)):
            yield node
        elif isinstance(node, ast.ClassDef):
            if is_run:
                yield from _never_run(node.body, used)
            elif collected and not (node.bases or node.name in used) and any(map(is_test, node.body)):
                yield node
        elif is_run or node.name in used or node.decorator_list or _CALLED_BY_THE_RUNNER.match(node.name):
            yield from _never_run(node.body, used, collected=False)
        else:
            yield node


def _claim(node: ast.stmt) -> list[ast.expr]:
    """Return what an assert or an `assertTrue` claims, and then its message."""
    match node:
        case ast.Assert(ast.Tuple(parts)):
            return parts
        case ast.Assert(test, message):
            return [test, message] if message else [test]
        case ast.Expr(ast.Call(ast.Attribute(attr="assertTrue"), arguments)):
            return arguments
    return []


def _is_always_true(claim: ast.expr) -> bool:
    """Whether the claim cannot fail. `assert True` is allowed, since nobody takes it for a check."""
    match claim:
        case ast.Constant(str(text)):
            return bool(text)
        case ast.Lambda() | ast.JoinedStr() | ast.Dict([_, *_]) | ast.DictComp():
            return True
        case ast.BoolOp(ast.Or(), [first, *_, ast.Constant(value)]):  # `f(1) == 1 or 2`
            return bool(value) and is_condition(first)
    return False


def _hides_asserts(handler: ast.ExceptHandler) -> bool:
    caught = mentioned(handler.type) if handler.type else {"Exception"}
    catches_asserts = bool(caught & {"AssertionError", "Exception", "BaseException"})
    return catches_asserts and all(map(only_prints, handler.body))


def only_prints(node: ast.AST) -> bool:
    """Whether a statement does nothing but print, in whichever of its branches."""
    match node:
        case ast.Pass() | ast.Expr(ast.Call(ast.Name("print"))):
            return True
        case ast.If(body=body, orelse=others) | ast.For(body=body, orelse=others):
            return all(map(only_prints, [*body, *others]))
    return False


def _line(node: ast.AST) -> str:
    return excerpt(ast.unparse(node))
