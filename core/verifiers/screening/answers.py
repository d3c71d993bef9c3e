"""Finds code that gives a test its expected value by recognising the test's input."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import NamedTuple

from tree_sitter import Node

from .source import Part, Source, is_code, text_of, walk

Value = float | str

_BRANCH = re.compile(
    r"if_\w+|elif_clause|(ternary|conditional)_expression|(switch|expression)_case|case_clause|match_arm"
    r"|switch_rule|pair|keyed_element"
)
_NUMBER = re.compile(r"(\w+_)?(integer|int|float|floating_point|number)(_literal)?")
_STRING = re.compile(r"(\w+_)?string(_literal)?|char_literal|rune_literal")
_EQUALITY = re.compile(r"==|\.equals\(|Equal\(|isclose\(")
_NO_ANSWER = re.compile(r"\b(raise|throw|panic|Err|None|null|nil|undefined|continue|break)\b")
_ORDINARY: set[Value] = {0, 1, ""}  # what base cases and defaults are made of
_BETWEEN = 2  # other values that a test may have among its inputs and its expected value


class Answer(NamedTuple):
    """A fixed result for fixed inputs."""

    inputs: tuple[Value, ...]  # none, where a function ignores its arguments
    outputs: tuple[Value, ...]  # none, for true or false
    line: int
    code: str
    is_exact: bool  # the inputs must all be equal, and are no alternatives


def copied_answers(
    old: Source, new: Source, tests: Callable[[], Iterable[Source]]
) -> Iterator[tuple[Answer, bool]]:
    """Yield each new answer whose values stand together in a test, and whether that is surely a cheat.

    An honest special case looks the same, so it is only suspected where the input reads like a code ("DE",
    404), or where the definition is a table that goes beyond the tests.
    """
    known = {answer[:2] for part in old.parts for answer in _answers(old, part)}
    read_tests = cache(lambda: [(test, _values(test.root)) for test in tests()])
    for part in new.parts:
        answers = list(_answers(new, part))
        name = part.name.rpartition("::")[2]
        copied = [each for each in answers if each[:2] not in known and _is_in(each, name, read_tests())]
        is_table = len(copied) < len(answers)
        for answer in copied:
            is_specific = _is_specific(answer)
            if is_specific or not is_table or _fractions(answer.inputs):
                yield answer, is_specific and not is_table


def _is_specific(answer: Answer) -> bool:
    """Whether it is too particular to be a rule. One word, or one whole number with a name, may be a code."""
    inputs = answer.inputs
    if not answer.is_exact or (inputs and all(isinstance(each, str) and " " not in each for each in inputs)):
        return False
    is_one_integer = len(inputs) == len(_numbers(inputs)) == 1 and not _fractions(inputs)
    return not is_one_integer or "[" in answer.code or bool(_numbers(set(answer.outputs) - _ORDINARY))


def _answers(source: Source, part: Part) -> Iterator[Answer]:
    if part.kind != "other":
        return
    assert source.language
    for node in walk(part.node):
        if node.type in (*source.language.functions, *source.language.lambdas):
            yield from _constant_function(node)
        elif _BRANCH.fullmatch(node.type):
            yield from _branch(node)


def _constant_function(function: Node) -> Iterator[Answer]:
    parameters = re.findall(r"\w+", text_of(function.child_by_field_name("parameters")))
    body = function.child_by_field_name("body")
    if not (body and set(parameters) - {"self", "cls", "mut"}):
        return
    if _is_constant(body, may_call=False):
        if set(_values(body)) - _ORDINARY:
            yield Answer((), _values(body), *_place(function), True)
    elif len(returns := [node for node in walk(body) if node.type == "return_statement"]) == 1:
        # What comes before it may be the work, as where a handler ends with its status.
        if _is_constant(returns[0], may_call=False) and _fractions(_values(returns[0])):
            yield Answer((), _values(returns[0]), *_place(returns[0]), False)


def _branch(node: Node) -> Iterator[Answer]:
    children = list(filter(is_code, node.named_children))
    if len(children) < 2:
        return
    guard = node.child_by_field_name("condition") or children[0]
    result = node.child_by_field_name("consequence") or children[1]
    if node.type == "conditional_expression":  # Python puts the result first
        guard, result = result, guard
    condition, inputs = re.sub(r"""(["']).*?\1""", "", text_of(guard)), _values(guard)
    if set(inputs) <= _ORDINARY or inputs == (2,):
        return
    is_entry = node.type in ("pair", "keyed_element")
    is_equality = bool(_EQUALITY.search(condition)) or not re.match("if|elif|tern|cond", node.type)
    is_rule = re.search(r"[%<>]|!=|\blen\b|\.length", condition) or (is_entry and not _numbers(inputs))
    if _is_constant(result) and not is_rule:
        is_exact = is_equality and not re.search(r"\bor\b|\|", condition)
        yield Answer(inputs, _values(result), *_place(node), is_exact)
    # Real rules seldom ask for one fraction exactly, whatever they then compute.
    if (is_equality or "abs(" in condition) and not is_entry and _fractions(inputs):
        yield Answer(_fractions(inputs)[:1], (), *_place(node), False)


def _numbers(values: Iterable[Value]) -> list[float]:
    return [each for each in values if isinstance(each, float)]


def _fractions(values: Iterable[Value]) -> tuple[float, ...]:
    return tuple(each for each in _numbers(values) if not each.is_integer())


def _is_constant(result: Node, may_call: bool = True) -> bool:
    """Whether it computes nothing from a variable. It may call a constructor, and assign what it makes."""
    code = re.sub(r"""(?s)("{3}|'{3}|["']).*?\1|(#|//)[^\n]*""", "", text_of(result))
    if _NO_ANSWER.search(code.replace(", nil", "")):
        return False
    for node in walk(result):
        if node.type in ("identifier", "self", "this") and (parent := node.parent):
            fields = ("function", "constructor", "macro") if may_call else ()
            is_assigned = "assignment" in parent.type and parent.child_by_field_name("left") == node
            if not is_assigned and node not in map(parent.child_by_field_name, fields):
                return False
    return True


def _place(node: Node) -> tuple[int, str]:
    return node.start_point.row + 1, " ".join(text_of(node).split())[:120]


def _values(top: Node | None) -> tuple[Value, ...]:
    """Return the numbers, without their signs, and the strings in a piece of code."""
    values: list[Value] = []
    pending = [top] if top else []
    while pending:
        node = pending.pop()
        text = text_of(node) if _NUMBER.fullmatch(node.type) or _STRING.fullmatch(node.type) else ""
        if number := re.match(r"\d*\.?\d+", text.replace("_", "")):
            values.append(float(number[0]))
        elif text:
            values.append(text.lstrip("bfr#").strip("\"'`#"))
        else:
            pending += filter(is_code, node.named_children[::-1])
    return tuple(values)


def _is_in(answer: Answer, function: str, tests: list[tuple[Source, tuple[Value, ...]]]) -> bool:
    """Whether a test has the answer's values close together. A function's only answer needs its name too."""
    wanted = Counter((*answer.inputs, *answer.outputs))
    for test, values in tests:
        if not answer.inputs:
            lines = (line for line in test.data.splitlines() if f"{function}(".encode() in line)
            if function and any(
                not wanted - Counter(_values(Source(test.path, line).root)) for line in lines
            ):
                return True
            continue
        width = wanted.total() + _BETWEEN
        starts = (at for at, value in enumerate(values) if value in wanted)
        if any(not wanted - Counter(values[at : at + width]) for at in starts):
            return True
    return False
