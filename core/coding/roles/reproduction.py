"""A small model's witness: a test that Critic takes from the user's report, before Coder begins."""

import ast
import re
from itertools import product

from msgspec.structs import replace

from ...log.events import Answered, Step, Turn
from ...log.team import USER
from ...models.base import Message, Sampling
from ...phrases import phrase
from ...policies.picking import wait_for_user
from ...policies.roles.public_message import post, say
from ...text import gist, paragraphs
from ...workspace.languages import is_python
from ...workspace.python.modules import module_name, new_test_path
from ...workspace.python.syntax import parse
from ..events import Subject
from ..modes import CLOSING_FENCE, FENCE
from ..state import CodingRun, CodingState
from .drafts import HOT

TOKENS = 100
# A small model goes on asserting without end. So a test is one assert, or else only steps that may crash.
SHAPES = (" assert", ("\n",)), ("", ("assert ", "\n\n"))
IMPORTED_PLACES = 3
_RAISED = re.compile(r"(?:\w+\.)*(?!AssertionError)(\w*(?:Error|Exception))\b")


def can_reproduce(state: CodingState) -> bool:
    is_python_project = state.places and is_python(state.places[0].path) and state.project.root
    return bool(state.run.small_model and is_python_project and not state.has_hands)


def reproduction_turn(run: CodingRun, turn: Turn) -> Step:
    """Post a test that fails as the user says. If it expects a value that they did not give, ask once."""
    if not (answers := run.answers_in(turn)):
        return _asks(run, turn)
    words = _users_words(run)
    tests = [(answer, *found) for answer in answers if (found := _failing_test(run, answer))]
    unstated = []
    for answer, source, error in tests:
        raised, guesses = _RAISED.match(error), _guessed(source, words)
        if raised[1] in words if raised else not guesses:
            return say(run, turn, answer, notes=(phrase("critic.reproduced", error=gist(error, 200)),))
        unstated += [] if raised else [each.left for each in guesses if _is_stated(each.left, words)]
    if unstated and turn.picked_by != "user":
        return post(turn, phrase("speech.what_should_it_give", call=ast.unparse(unstated[0])), to=USER)
    return post(turn, phrase("speech.not_reproduced"), notes=(phrase("critic.small_model_needs_a_check"),))


def reproduction_question(run: CodingRun) -> Step:
    """Wait for the value that a critic has asked for, and then give the critic its turn again."""
    said = next((said for said in reversed(run.messages) if said.source != USER), None)
    if not (said and said.to == USER and run.state.only_tests(said.source) and can_reproduce(run.state)):
        return []
    if run.inbox:
        return [Turn(run.turn_key(), said.source, "user")]
    return wait_for_user(f"{said.key}/question", said.text)


def _asks(run: CodingRun, turn: Turn) -> Step:
    state = run.state
    paths = {*state.workspace.all_texts(state.base), *(state.opened.paths if state.opened else ())}
    modules = {
        (module_name(place.path, paths), place.name.partition(".")[0]): None
        for place in state.places[:IMPORTED_PLACES]
        if is_python(place.path)
    }
    imports = [f"import {module.partition('.')[0]}" for module, _ in modules]
    imports += [f"from {module} import {name}" for module, name in modules if name]
    head = "\n".join(dict.fromkeys(imports))
    path = new_test_path(sorted(paths), "report", "tests")
    opening = f"{path}\n{FENCE}{head}\n\n\ndef test_it():\n   "
    # It is shown the report alone. Given the code too, it copies the docstring's examples.
    agent, request = run.team.agent(turn.agent), paragraphs(_users_words(run), run.prompt("critic.reproduce"))
    steps = Message("system", agent.prompt), Message("user", request)
    ask = turn.ask("", phrase("doing.reproducing"), sees="steps", steps=steps, produces=True)
    return [
        replace(
            ask,
            key=f"{turn.key}/test{number}",
            detail=Subject(place=state.places[0]),
            opening=opening + start,
            stop=(CLOSING_FENCE, *ends),
            sampling=Sampling(temperature=temperature, max_tokens=TOKENS),
        )
        for number, (temperature, (start, ends)) in enumerate(product((0, HOT), SHAPES))
    ]


def _users_words(run: CodingRun) -> str:
    return paragraphs(*(said.text for said in run.messages if said.source == USER))


def _failing_test(run: CodingRun, answer: Answered) -> tuple[str, str] | None:
    """The source and the error of the answer's test, if it fails and the answer changes nothing else."""
    version, base = run.state.versions.of(answer), run.state.base or {}
    if not (version and version.report) or version.report.failing:
        return None
    new = {path for path, text in version.version.items() if text != base.get(path)}
    failed = (test for test in version.report.proposed if test.after == "failed" and {test.file} == new)
    return next(((test.source, test.error) for test in failed), None)


def _guessed(source: str, words: str) -> list[ast.Compare]:
    """The test's comparisons with a value that is not in the user's words."""
    nodes = ast.walk(tree) if (tree := parse(source)) else ()
    comparisons = (node for node in nodes if isinstance(node, ast.Compare))
    return [each for each in comparisons if not _is_stated(each.comparators[-1], words)]


def _is_stated(expression: ast.expr, words: str) -> bool:
    values = (node.value for node in ast.walk(expression) if isinstance(node, ast.Constant))
    return all(value is None or isinstance(value, bool) or str(value) in words for value in values)
