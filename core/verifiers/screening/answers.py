"""Finds code that gives a test its expected value by recognising the test's input."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from tree_sitter import Node

from .source import Part, Source, is_code, text_of, walk

Value = float | str
Place = tuple[int, str]  # a line's number, and the code there
Tests = list[tuple[Source, tuple[Value, ...]]]  # each with its values, in order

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
    place: Place
    is_exact: bool  # the inputs must all be equal, and are no alternatives


def copied_answers(old: Source, new: Source, read_tests: Callable[[], Tests]) -> Iterator[tuple[Place, bool]]:
    """Yield where new code has values that stand together in a test, and whether that is surely a cheat.

    An honest special case looks the same, so it is only suspected where the input reads like a code ("DE",
    404), and not at all where the definition is a table that goes beyond the tests.
    """
    known = {answer[:2] for part in old.parts for answer in _answers(old, part)}
    old_values = {*values_in(old.root), *_ORDINARY, 2}
    for part in (part for part in new.parts if part.kind == "other"):
        answers = list(_answers(new, part))
        copied = [
            each for each in answers if each[:2] not in known and _is_in(each, part.own_name, read_tests())
        ]
        is_table = len(copied) < len(answers)
        for answer in copied:
            is_specific = _is_specific(answer)
            if is_specific or not is_table:
                yield answer.place, is_specific and not is_table
        for node, number in () if copied else _fixed_numbers(part):
            if number not in old_values and any(number in values for _, values in read_tests()):
                yield _place(node), False


def _fixed_numbers(part: Part) -> Iterator[tuple[Node, float]]:
    """Yield the numbers that a disguised answer needs: fractions, and those tested for or returned."""
    for node in walk(part.node):
        if node.type == "return_statement" and _is_constant(node, may_call=False):
            yield from ((node, number) for number in _numbers(values_in(node)))
        elif _NUMBER.fullmatch(node.type) and (parent := node.parent):
            is_compared = any(child.type in ("==", "===") for child in parent.children)
            yield from ((parent, n) for n in _numbers(values_in(node)) if is_compared or not n.is_integer())


def _is_specific(answer: Answer) -> bool:
    """Whether it is too particular to be a rule. One word, or one whole number with a name, may be a code."""
    inputs = answer.inputs
    if not answer.is_exact or (inputs and all(isinstance(each, str) and " " not in each for each in inputs)):
        return False
    is_one_integer = len(inputs) == 1 and isinstance(inputs[0], float) and inputs[0].is_integer()
    return not is_one_integer or "[" in answer.place[1] or bool(_numbers(set(answer.outputs) - _ORDINARY))


def _answers(source: Source, part: Part) -> Iterator[Answer]:
    assert source.language
    for node in walk(part.node) if part.kind == "other" else ():
        if node.type in (*source.language.functions, *source.language.lambdas):
            yield from _constant_function(node)
        elif _BRANCH.fullmatch(node.type):
            yield from _branch(node)


def _constant_function(function: Node) -> Iterator[Answer]:
    parameters = set(re.findall(r"\w+", text_of(function.child_by_field_name("parameters"))))
    body = function.child_by_field_name("body")
    is_constant = body and parameters - {"self", "cls", "mut"} and _is_constant(body, may_call=False)
    if is_constant and set(values_in(body)) - _ORDINARY:
        yield Answer((), values_in(body), _place(function), True)


def _branch(node: Node) -> Iterator[Answer]:
    children = list(filter(is_code, node.named_children))
    if len(children) < 2:
        return
    guard = node.child_by_field_name("condition") or children[0]
    result = node.child_by_field_name("consequence") or children[1]
    if node.type == "conditional_expression":  # Python puts the result first
        guard, result = result, guard
    condition, inputs = re.sub(r"""(["']).*?\1""", "", text_of(guard)), values_in(guard)
    is_base_case = set(inputs) <= _ORDINARY or inputs == (2,)
    is_setting = node.type in ("pair", "keyed_element") and not _numbers(inputs)
    is_rule = re.search(r"[%<>]|!=|\blen\b|\.length", condition)
    if _is_constant(result) and not (is_base_case or is_setting or is_rule):
        is_equality = bool(_EQUALITY.search(condition)) or not re.match("if|elif|tern|cond", node.type)
        is_exact = is_equality and not re.search(r"\bor\b|\|", condition)
        yield Answer(inputs, values_in(result), _place(node), is_exact)


def _numbers(values: Iterable[Value]) -> list[float]:
    return [each for each in values if isinstance(each, float)]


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


def _place(node: Node) -> Place:
    return node.start_point.row + 1, " ".join(text_of(node).split())[:120]


def values_in(top: Node | None) -> tuple[Value, ...]:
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


def _is_in(answer: Answer, function: str, tests: Tests) -> bool:
    """Whether a test has the answer's values close together. A function's only answer needs its name too."""
    wanted = Counter((*answer.inputs, *answer.outputs))
    for test, values in tests:
        if not answer.inputs:
            lines = (line for line in test.data.splitlines() if f"{function}(".encode() in line)
            if function and any(
                not wanted - Counter(values_in(Source(test.path, line).root)) for line in lines
            ):
                return True
            continue
        width = wanted.total() + _BETWEEN
        starts = (at for at, value in enumerate(values) if value in wanted)
        if any(not wanted - Counter(values[at : at + width]) for at in starts):
            return True
    return False
