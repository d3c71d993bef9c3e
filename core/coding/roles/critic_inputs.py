"""Inputs that a critic may propose: calls shaped like the user's own, so that a crash means something."""

import ast
import re
from collections.abc import Iterator, Sequence
from itertools import islice

from ...verifiers.base import Check
from ...verifiers.python.called_names import called_names
from ...workspace.python.syntax import is_literal, outer_positions, parse
from ..candidates import Candidate
from ..state import CodingState
from ..trust.inputs import functions_in_question

ANY_ARGUMENTS = r'[^"\\=\n]{0,80}'
SCALARS = {bool: "(True|False)", int: "-?[0-9]{1,4}", float: r"-?[0-9]{1,4}\.[0-9]{1,2}", type(None): "None"}


def entry_points(state: CodingState, version: Candidate) -> list[str]:
    """The names that Critic may call: those that the checks call, or else those under discussion."""
    if names := called_names(state.checks):
        return names
    found = reversed(functions_in_question(state, version.version))  # a file has its helpers first
    # In a project, making an object seldom runs the method that was changed.
    return [each.name for each in found if not (state.project.digest and isinstance(each, ast.ClassDef))]


def claimed_calls(state: CodingState, version: Candidate, claim: str, inputs: object) -> list[str]:
    """The calls that can be run, from a claim's inputs and from its words."""
    names = entry_points(state, version) if version.green else []
    given = inputs if isinstance(inputs, list) else [inputs]
    return usable_calls([*given, *_quoted(claim, names)], names, state.checks)


def call_pattern(names: Sequence[str], checks: Sequence[Check], *, no_copy: bool = False) -> str:
    """
    A regular expression. Without it, small models write `f(...)`, assertions and endless lists.
    Whatever they are told, they mostly copy the example, so with `no_copy` a call has to begin otherwise.
    """
    examples = [call for call in _examples(names, checks) if _is_literal(call) and not call.keywords]
    shaped = [
        _call(ast.unparse(call.func), _record(list(map(ast.literal_eval, call.args)), 6, no_copy))
        for call in examples[: 1 if no_copy else 3]
    ]
    return f"^({'|'.join(dict.fromkeys(shaped or (_call(name, ANY_ARGUMENTS) for name in names)))})$"


def usable_calls(proposed: object, names: Sequence[str], checks: Sequence[Check]) -> list[str]:
    """The calls that are new, have only literal arguments, and as many as the user's own calls have."""
    examples = _examples(names, checks)
    known, shapes = {ast.unparse(call) for call in examples}, {_shape(call) for call in examples}
    texts = [text for text in proposed if isinstance(text, str)] if isinstance(proposed, list) else []
    calls = [call for text in texts for call in _calls_in(text, names)[:1] if _is_literal(call)]
    fitting = (ast.unparse(call) for call in calls if not shapes or _shape(call) in shapes)
    return [call for call in dict.fromkeys(fitting) if call not in known and "(...)" not in call]


def _quoted(words: str, names: Sequence[str]) -> Iterator[str]:
    for found in re.finditer(r"(?<![\w.])(\w+)(?=\()", words):
        if found[1] in names:
            rest = words[found.end() :]
            yield found[1] + rest[: next(islice(outer_positions(rest), 1, None), 0)]


def _call(name: str, arguments: str) -> str:
    return rf"{re.escape(name)}\({arguments}\)"


def _record(values: Sequence[object], longest: int, unlike: bool) -> str:
    return ", ".join(_like(value, longest, unlike and not at) for at, value in enumerate(values))


def _like(value: object, longest: int = 6, unlike: bool = False) -> str:
    """A pattern for short literals of the same type as the value. `unlike` ones begin differently."""

    def several(items: list[str], least: int = 0, first: str = "") -> str:
        item = f"({'|'.join(dict.fromkeys(items)) or SCALARS[int]})"
        return f"({first or item}(, {item}){{{max(0, least - 1)},{longest - 1}}})" + "?" * (least == 0)

    def sequence(items: Sequence[object], least: int = 0) -> str:
        first = _like(items[0], 3, unlike) if unlike and items else ""
        return several([_like(item, 3) for item in items], least, first)

    match value:
        case int() if type(value) is int and value > 0:  # zero and below are for the user to rule on
            first = "123456789".replace(str(value)[0], "") if unlike else "1-9"
            return f"[{first}][0-9]{{0,{len(str(value)) - 1}}}"
        case str() if unlike and value[:1].isalnum():
            return rf"""'([^'"\\\n{value[0]}][^'"\\\n]{{0,{longest * 6}}})?'"""
        case str():
            return rf"""'[^'"\\\n]{{0,{longest * 6}}}'"""
        case tuple() if 1 < len(value) <= 3:  # a record, such as a point, more often than a sequence
            return rf"\({_record(value, 3, unlike)}\)"
        case tuple():
            return rf"\({sequence(value, least=2)}\)"
        case list():
            return rf"\[{sequence(value)}\]"
        case set():
            return rf"\{{{several(sorted(_like(item, 3) for item in value), least=1)}\}}"
        case dict():
            return rf"\{{{several([f'{_like(key, 3)}: {_like(item, 3)}' for key, item in value.items()])}\}}"
    return SCALARS.get(type(value), ANY_ARGUMENTS)


def _examples(names: Sequence[str], checks: Sequence[Check]) -> list[ast.Call]:
    return [call for check in checks for call in _calls_in(check.source, names)]


def _calls_in(source: str, names: Sequence[str]) -> list[ast.Call]:
    nodes = ast.walk(tree) if (tree := parse(source.strip())) else ()
    return [node for node in nodes if isinstance(node, ast.Call) and ast.unparse(node.func) in names]


def _shape(call: ast.Call) -> tuple[str, int]:
    return ast.unparse(call.func), len(call.args) + len(call.keywords)


def _is_literal(call: ast.Call) -> bool:
    arguments = *call.args, *(keyword.value for keyword in call.keywords)
    return all(is_literal(ast.unparse(argument)) for argument in arguments)
