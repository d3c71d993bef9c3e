"""Checks accumulate over a chat. A new message may replace some of the earlier ones."""

import ast
from collections.abc import Sequence

from ..verifiers.base import Check
from ..verifiers.python.called_names import called_names
from ..workspace.python.syntax import is_literal, parse


def with_added(earlier: Sequence[Check], new: Sequence[Check]) -> tuple[Check, ...]:
    """Both lists as one. Checks stay together with their setup, which may start a scenario afresh."""
    new = [check for check in new if check.kind not in ("command", "tests") or check not in earlier]
    if not any(check.kind == "setup" for check in new):
        return *earlier, *(check for check in new if check not in earlier)
    is_known = any(list(earlier[start : start + len(new)]) == list(new) for start in range(len(earlier)))
    return tuple(earlier) if is_known else (*earlier, *new)


def superseded(earlier: Sequence[Check], new: Sequence[Check]) -> list[Check]:
    """The earlier checks that expect another value of a call than a new one does."""
    said = dict(filter(None, map(_claim, new)))
    claims = ((check, _claim(check)) for check in earlier if check not in new)
    return [check for check, claim in claims if claim and said.get(claim[0], claim[1]) != claim[1]]


def is_unrelated(earlier: Sequence[Check], new: Sequence[Check]) -> bool:
    before, now = set(called_names(earlier)), set(called_names(new))
    return bool(before and now) and not before & now


def _claim(check: Check) -> tuple[str, str] | None:
    """The call and its value, where the call has only literal arguments and so depends on no setup."""
    call, value = sides(check)
    if not (isinstance(call, ast.Call) and isinstance(call.func, ast.Name)):
        return None
    arguments = *call.args, *(keyword.value for keyword in call.keywords)
    if not all(is_literal(ast.unparse(argument)) for argument in arguments):
        return None
    return ast.unparse(call), ast.unparse(tree) if (tree := parse(value)) else value


def sides(check: Check) -> tuple[ast.expr | None, str]:
    """What it evaluates, and the value that it expects."""
    match check.kind, parse(check.source):
        case "example", ast.Module([ast.Expr(call)]):
            return call, check.want or "None"
        case "assert", ast.Module([ast.Assert(ast.Compare(left, [ast.Eq() | ast.Is()], [right]))]):
            call, value = (right, left) if is_literal(ast.unparse(left)) else (left, right)
            return call, ast.unparse(value)
        case "assert", ast.Module([ast.Assert(ast.UnaryOp(ast.Not(), call))]):
            return call, "False"
        case "assert", ast.Module([ast.Assert(call)]):
            return call, "True"
        case "assert", ast.Module([ast.With([ast.withitem(raises)], [ast.Expr(call)])]):
            return call, ast.unparse(raises)
    return None, ""
