"""What a call gave, as text that can be compared, offered and made into a check."""

import ast
import builtins
import math
import re

from ...errors import InputError
from ...phrases import phrase
from ...text import gist
from ...verifiers.base import Outcome
from ...workspace.python.syntax import is_literal

_RAISES = re.compile(r"raises (\w+)")
_LAZY = re.compile(r"iter\((.*)\)", re.DOTALL)


def value_of(outcome: Outcome) -> str:
    """Return the value or `raises` and the error, or "" if the call gave neither, as when it hung."""
    if outcome.passed:
        return lazy[1] if (lazy := _LAZY.fullmatch(outcome.got)) else outcome.got
    return f"raises {kind[0]}" if (kind := re.match(r"\w+Error\b", outcome.error)) else ""


def call_of(outcome: Outcome) -> str:
    """Return the call, inside `list()` if it gives an iterator, which would equal nothing."""
    return f"list({outcome.label})" if _LAZY.fullmatch(outcome.got) else outcome.label


def is_checkable(value: str) -> bool:
    return is_literal(value) or bool((raised := _RAISES.fullmatch(value)) and raised[1] in vars(builtins))


def same(one: str, other: str) -> bool:
    if one == other or not (is_literal(one) and is_literal(other)):
        return one == other
    first, second = ast.literal_eval(one), ast.literal_eval(other)
    are_floats = type(first) is type(second) is float
    return math.isclose(first, second) if are_floats else bool(first == second)


def as_check(call: str, value: str) -> str:
    if not is_checkable(value := value.strip()):
        raise InputError(phrase("trust.not_a_value", value=gist(value, 60)))
    if raised := _RAISES.fullmatch(value):
        return f"with pytest.raises({raised[1]}):\n    {call}"
    wanted = ast.literal_eval(value)
    if type(wanted) is float and wanted != round(wanted, 6):  # another right program may round otherwise
        return f"assert math.isclose({call}, {value})"
    return f"assert {call} == {ast.unparse(ast.parse(value, mode='eval'))}"
