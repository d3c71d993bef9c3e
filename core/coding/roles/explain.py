"""A coder's turn when the user asks a question. Code in the answer changes nothing."""

from ...log.events import Answered, Step, Turn
from ...policies.roles.public_message import say
from ...policies.roles.tool_loop import act
from ...text import paragraphs
from ..events import Subject
from ..evidence import evidence
from ..hands.permissions import TRYING
from ..state import CodingRun


def explain_turn(run: CodingRun, turn: Turn) -> Step:
    tried = run.state.versions.latest or run.state.versions.baseline
    brief = paragraphs(evidence(run, tried), run.prompt("explain.answer"))
    subject = Subject(run.state.current, with_tools=run.state.has_hands)
    ask = turn.ask("answer", brief=brief, sees="chat", detail=subject)
    answer = act(run, turn, ask, TRYING if subject.with_tools else ())
    return say(run, turn, answer) if isinstance(answer, Answered) else answer
