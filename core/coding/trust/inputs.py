"""The calls that every passing draft is run on."""

import ast
from collections.abc import Iterator

from ...workspace.languages import is_python
from ...workspace.python.program import defined_functions
from ...workspace.python.syntax import Definition, parse
from ...workspace.workspace import Version
from ..state import CodingState
from .variations import Example, examples_in, variations

SAMPLES = {"int": 5, "list": [3, 1, 2], "str": "Hello World", "float": 2.5, "bool": True, "dict": {"a": 1}}
GUESSES = 3  # calls for each guess at the types


def programs(state: CodingState, version: Version) -> dict[str, str]:
    tests = state.workspace.written_tests(version)
    return {
        path: text
        for path, text in state.workspace.texts(version).items()
        if is_python(path) and path not in tests
    }


def functions_in_question(state: CodingState, version: Version) -> list[Definition]:
    """The top-level definitions of the version's Python files; in a large project, only those it changes."""
    given, written = state.workspace.code if state.places else {}, state.workspace.placed(version)
    return [
        node
        for path, text in programs(state, version).items()
        if path in written and (tree := parse(text))
        for node in tree.body
        if isinstance(node, Definition)
        and (ast.get_source_segment(text, node) or "") not in given.get(path, "")
    ]


def examples_for(state: CodingState, version: Version) -> list[Example]:
    files = state.workspace.files
    sources = (
        files[c.source].text if c.source in files else c.source
        for c in state.checks
        if c.kind not in ("setup", "command")
    )
    return examples_in(
        sources, [name for text in programs(state, version).values() for name in defined_functions(text)]
    )


def inputs_for(state: CodingState, version: Version) -> dict[str, bool]:
    """The calls to try, each with whether it is at a boundary."""
    if state.checks:
        return variations(examples_for(state, version))
    if state.project.digest:  # a guess at the types is too often wrong in a real project
        return {}
    return {call: False for calls in guessed_calls(state, version) for call in calls}


def guessed_calls(state: CodingState, version: Version) -> Iterator[list[str]]:
    """With no example to go by: some calls of the last function, for each guess at its types."""
    tree = parse(programs(state, version).get(state.workspace.main, ""))
    functions = [
        node for node in (tree.body if tree else ()) if isinstance(node, ast.FunctionDef) and node.args.args
    ]
    for function in functions[-1:]:
        needed = (
            function.args.args[: len(function.args.args) - len(function.args.defaults)]
            or function.args.args[:1]
        )
        for first, rest in ("int", "int"), ("list", "int"), ("str", "str"), ("str", "int"), ("list", "list"):
            guesses = [first, *[rest] * (len(needed) - 1)]
            example = Example(function.name, tuple(map(_sample, needed, guesses)))
            yield [str(example), *variations([example])][:GUESSES]


def _sample(parameter: ast.arg, guess: str) -> object:
    said = ast.unparse(parameter.annotation).partition("[")[0].lower() if parameter.annotation else ""
    return SAMPLES.get(said, SAMPLES[guess])
