"""A reviewer's turn: a verdict, which the evidence can overrule."""

from msgspec.structs import replace

from ...log.events import Answered, Ask, Step, Turn
from ...models.base import Schema
from ...models.structured import object_schema
from ...phrases import phrase
from ...policies.roles.public_message import say
from ...policies.roles.tool_loop import act
from ...policies.roles.verdicts import read_verdict, verdict_schema
from ...text import paragraphs
from ..events import Subject
from ..evidence import change_made, evidence, last_refusal, remarks
from ..hands.permissions import READING
from ..hands.turns import ask_with_tools
from ..state import CodingRun


def reviewer_turn(run: CodingRun, turn: Turn) -> Step:
    objection = _objection(run)
    answer = act(run, turn, _ask(run, turn, objection), READING if run.state.has_hands else ())
    if not isinstance(answer, Answered):
        return answer
    verdict, reason = read_verdict(answer.text)
    if verdict is None and reason and not objection:  # its words may mean either, and it knows which
        if (second := run.answers.get(f"{turn.key}/word")) is None:
            return [
                turn.ask("word", phrase("doing.deciding"), run.prompt("reviewer.one_word", review=reason))
            ]
        verdict = read_verdict(second.text)[0]
    if verdict is None and objection:
        verdict = "revise"
    if verdict == "approve" and objection:
        return say(
            run,
            turn,
            answer,
            text=reason,
            verdict="revise",
            notes=(phrase("reviewer.not_approved", objection=objection),),
        )
    is_opinion = verdict == "revise" and not objection and run.state.versions.latest
    return say(
        run, turn, answer, text=reason, verdict=verdict, notes=(phrase("trust.opinion"),) * bool(is_opinion)
    )


def _objection(run: CodingRun) -> str | None:
    """Why the work cannot be approved, whatever the reviewer thinks."""
    latest = run.state.versions.latest
    if latest is None:
        return phrase("reviewer.no_code") if run.state.task.checks or last_refusal(run) else None
    if latest.failing:
        return phrase("reviewer.code_fails")
    return None if latest is run.state.versions.best else phrase("reviewer.crashes")


def _ask(run: CodingRun, turn: Turn, objection: str | None) -> Ask:
    latest = run.state.versions.latest
    request = run.prompt("reviewer.objection" if objection else "reviewer.verdict", objection=objection)
    if run.state.has_hands:
        focus = "hands.review" if run.state.mode.changes else "hands.weigh_claims"
        ask = ask_with_tools(run, turn, run.prompt(focus), request)
        return replace(ask, schema=_schema(run, objection))
    # Until there is code it reads the whole chat. A small model's colleagues give no opinions to weigh.
    heard = remarks(run, turn.agent) if latest and not run.small_model else ""
    return turn.ask(
        "verdict",
        phrase("doing.deciding"),
        paragraphs(change_made(run, latest), evidence(run, latest), heard, request),
        sees="task" if latest else "chat",
        detail=Subject(run.state.current),
        schema=_schema(run, objection),
    )


def _schema(run: CodingRun, objection: str | None) -> Schema:
    """A small model's reasons are often false, so it gives one only where Coder has nothing else to go by."""
    if not (run.small_model and run.state.versions.latest and run.state.mode.changes):
        return verdict_schema("revise") if objection else verdict_schema("approve", "revise")
    if objection:
        return object_schema(verdict={"const": "revise"})
    return {"anyOf": [object_schema(verdict={"const": "approve"}), verdict_schema("revise")]}
