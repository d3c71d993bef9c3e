"""Arithmetic by walking a syntax tree. Whatever could take long is refused before it starts."""

import ast
import math
import operator
import statistics
from collections.abc import Callable
from typing import Any

from ..phrases import phrase
from ..workspace.python.syntax import parse
from .base import ToolError
from .define import tool

MAX_CHARACTERS = 1000
MAX_DIGITS = 3000
MAX_COUNT = 10_000  # for factorial, comb, perm and the places of round

Number = int | float

_CEILING = 10**MAX_DIGITS
_SPELLINGS = str.maketrans({"^": "**", "×": "*", "÷": "/", "−": "-", "（": "(", "）": ")", "π": "pi"})
_CONSTANTS = {"pi": math.pi, "e": math.e, "tau": math.tau}


def _power(base: Number, exponent: Number) -> object:
    if abs(base) > 1 and exponent * math.log10(abs(base)) > MAX_DIGITS:
        raise OverflowError
    return base**exponent


def _counting(function: Callable[..., Any], skip: int = 0) -> Callable[..., Any]:
    """Bound the arguments of a function whose time grows with their value."""

    def bounded(*numbers: Number) -> Any:
        if any(abs(number) > MAX_COUNT for number in numbers[skip:]):
            raise ToolError(phrase("calculator.too_large", function=function.__name__, limit=MAX_COUNT))
        return function(*numbers)

    return bounded


_OPERATORS: dict[type[ast.AST], Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: _power,
    ast.UAdd: operator.pos,
    ast.USub: operator.neg,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
_FROM_MATH = (
    "sqrt cbrt isqrt exp log log2 log10 sin cos tan asin acos atan atan2 sinh cosh tanh "
    "degrees radians hypot floor ceil trunc gcd lcm"
)
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: getattr(math, name) for name in _FROM_MATH.split()},
    **{name: _counting(getattr(math, name)) for name in ("factorial", "comb", "perm")},
    "round": _counting(round, skip=1),
    "abs": abs,
    "ln": math.log,
    "pow": _power,
    "min": lambda *numbers: min(numbers),
    "max": lambda *numbers: max(numbers),
    "sum": lambda *numbers: sum(numbers),
    "mean": lambda *numbers: statistics.mean(numbers),
    "median": lambda *numbers: statistics.median(numbers),
}


@tool(repeatable=True)
def calculate(expression: str) -> str:
    """Work out an arithmetic expression, such as sqrt(2) * 3."""
    if len(expression) > MAX_CHARACTERS:
        raise ToolError(phrase("calculator.too_long", limit=MAX_CHARACTERS))
    match parse(expression.translate(_SPELLINGS).replace("math.", "").strip()):
        case ast.Module([ast.Expr(tree)]):
            try:
                value = _value(tree)
            except ZeroDivisionError as error:
                raise ToolError(phrase("calculator.by_zero")) from error
            except OverflowError as error:
                raise ToolError(phrase("calculator.overflow", digits=MAX_DIGITS)) from error
            except (ValueError, TypeError, RecursionError) as error:
                raise ToolError(phrase("calculator.failed", error=error)) from error
            return f"{value:.15g}" if isinstance(value, float) else str(value)
    raise ToolError(phrase("calculator.not_arithmetic"))


def _value(node: ast.expr) -> Number:
    value = _evaluate(node)
    if not isinstance(value, int | float):
        raise ToolError(phrase("calculator.not_real"))
    if abs(value) >= _CEILING:
        raise OverflowError
    return value


def _evaluate(node: ast.expr) -> object:
    match node:
        case ast.Constant(int() | float() as number):
            return number
        case ast.Name(name) if name in _CONSTANTS:
            return _CONSTANTS[name]
        case ast.UnaryOp(sign, operand) if type(sign) in _OPERATORS:
            return _OPERATORS[type(sign)](_value(operand))
        case ast.BinOp(left, operation, right) if type(operation) in _OPERATORS:
            return _OPERATORS[type(operation)](_value(left), _value(right))
        case ast.Compare(first, relations, rest) if all(type(each) in _OPERATORS for each in relations):
            values = [_value(term) for term in (first, *rest)]
            return all(_OPERATORS[type(each)](*values[at : at + 2]) for at, each in enumerate(relations))
        case ast.Call(ast.Name(name), arguments, []) if name in _FUNCTIONS:
            if len(arguments) == 1 and isinstance(arguments[0], ast.List | ast.Tuple):
                arguments = arguments[0].elts
            return _FUNCTIONS[name](*map(_value, arguments))
    raise ToolError(phrase("calculator.not_allowed", part=ast.unparse(node)[:60]))
