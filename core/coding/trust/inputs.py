"""The calls that every passing draft is run on."""

import ast
from collections.abc import Iterator

from ...workspace.languages import is_python
from ...workspace.python.program import defined_functions
from ...workspace.python.syntax import Definition, top_level
from ...workspace.workspace import Version
from ..state import CodingState
from .variations import Example, examples_in, variations

SAMPLES = {"int": 5, "list": [3, 1, 2], "str": "Hello World", "float": 2.5, "bool": True, "dict": {"a": 1}}
GUESSES = 3  # calls for each guess at the types


def programs(state: CodingState, version: Version) -> dict[str, str]:
    """Return the texts of the version's Python files, without the tests that a model wrote."""
    texts, tests = state.workspace.texts(version), state.workspace.written_tests(version)
    return {path: text for path, text in texts.items() if is_python(path) and path not in tests}


def functions_in_question(state: CodingState, version: Version) -> list[Definition]:
    """Return the top-level definitions of the files it writes; in a large project, only those it changes."""
    given, written = state.workspace.code if state.places else {}, state.workspace.placed(version)
    found = []
    for path, text in programs(state, version).items():
        if path in written:
            nodes, old = (n for n in top_level(text) if isinstance(n, Definition)), given.get(path, "")
            found += [node for node in nodes if (ast.get_source_segment(text, node) or "") not in old]
    return found


def examples_for(state: CodingState, version: Version) -> list[Example]:
    """Return the calls of the version's functions in the user's checks."""
    files = state.workspace.files
    sources = (check.source for check in state.checks if check.kind not in ("setup", "command"))
    names = [name for text in programs(state, version).values() for name in defined_functions(text)]
    return examples_in((files[each].text if each in files else each for each in sources), names)


def inputs_for(state: CodingState, version: Version) -> dict[str, bool]:
    """Return the calls to try, each with whether it is at a boundary."""
    if state.checks:
        return variations(examples_for(state, version))
    if state.project.digest:  # a guess at the types is too often wrong in a real project
        return {}
    return {call: False for calls in guessed_calls(state, version) for call in calls}


def guessed_calls(state: CodingState, version: Version) -> Iterator[list[str]]:
    """Yield some calls of the last function for each guess at its types, where there is no example."""
    statements = top_level(programs(state, version).get(state.workspace.main, ""))
    functions = [node for node in statements if isinstance(node, ast.FunctionDef) and node.args.args]
    for function in functions[-1:]:
        parameters = function.args.args
        needed = parameters[: len(parameters) - len(function.args.defaults)] or parameters[:1]
        for first, rest in ("int", "int"), ("list", "int"), ("str", "str"), ("str", "int"), ("list", "list"):
            guesses = [first, *[rest] * (len(needed) - 1)]
            example = Example(function.name, tuple(map(_sample, needed, guesses)))
            yield [str(example), *variations([example])][:GUESSES]


def _sample(parameter: ast.arg, guess: str) -> object:
    said = ast.unparse(parameter.annotation).partition("[")[0].lower() if parameter.annotation else ""
    return SAMPLES.get(said, SAMPLES[guess])
