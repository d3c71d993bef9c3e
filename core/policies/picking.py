"""Having a model pick a name, or waiting for the user."""

from collections.abc import Iterable

from ..log.events import Question, Step, Stopped, Turn
from ..log.run import Run
from ..models.structured import object_schema, parse_answer
from ..phrases import phrase
from ..prose import named


def picked(reply: str, field: str, names: Iterable[str], why: str = "") -> tuple[list[str], str]:
    """Return the names in a field of the reply, or else in its prose, and the text of the field `why`."""
    parsed = parse_answer(reply, object_schema(**{field: {"type": "string"}}))
    return (named(parsed[field], names), str(parsed.get(why, ""))) if parsed else (named(reply, names), "")


def wait_for_user(key: str, prompt: str) -> Step:
    return [Stopped(phrase("stop.waits_for_message"), "waiting", question=Question(key, prompt))]


def state_of_work(run: Run) -> str:
    lines = [
        run.state.evidence(),
        run.verdict and run.prompt("speakers.verdict", verdict=run.verdict),
        run.last_speaker and run.prompt("speakers.last", agent=run.last_speaker),
    ]
    return "\n".join(filter(None, lines))


def human_turn(run: Run, turn: Turn) -> Step:
    return wait_for_user(turn.key, phrase("speakers.your_turn", agent=turn.agent))
