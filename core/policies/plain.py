"""The simplest turn: read the chat, and say something."""

from typing import Any

from ..engine.events import Answered, Ask, Said, Step, Stopped, Turn
from ..engine.run import Run
from .evidence import evidence

CUT_SHORT = {
    "length": "Cut off: the reply reached its token limit.",
    "loop": "Cut short: the reply had fallen into a repetition loop.",
}


def plain_turn(run: Run, turn: Turn) -> Step:
    answers = run.answers_in(turn)
    if answers:
        return say(run, turn, answers[0])
    return [
        Ask(
            f"{turn.key}/reply",
            turn.agent,
            turn.key,
            brief=evidence(run.versions.latest),
            sees="chat",
            code=run.current_code,
            writes_code=run.team.agent(turn.agent).role == "plain",
        )
    ]


def say(run: Run, turn: Turn, answer: Answered, **details: Any) -> Step:
    """Close the turn with a public message made from an answer."""
    if not answer.text:
        cause = "used all its tokens on reasoning" if answer.reasoning else "gave only empty replies"
        return [Stopped(f"{turn.agent} {cause}")]
    fields: dict[str, Any] = {"text": answer.text, "code": answer.code, "notes": ()} | details
    if answer.imports:
        fields["notes"] += (f"Added a missing import: {'; '.join(answer.imports)}",)
    if answer.finish in CUT_SHORT:
        fields["notes"] += (CUT_SHORT[answer.finish],)
    report = run.versions[fields["code"]].report if fields["code"] else None
    return [
        Said(
            turn.agent,
            key=turn.key,
            reasoning=answer.reasoning,
            finish=answer.finish,
            report=report,
            **fields,
        )
    ]
