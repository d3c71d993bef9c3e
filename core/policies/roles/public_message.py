"""Closing a turn with a public message, with a note on whatever went wrong."""

from typing import Any

from msgspec.structs import replace

from ...log.events import NO_ANSWER, Answered, Said, Step, Stopped, Turn
from ...log.run import Run
from ...phrases import phrase
from ...text import gist

CUT_SHORT = {"length": phrase("turn.cut_off"), "loop": phrase("turn.looped")}


def say(run: Run, turn: Turn, answer: Answered, **fields: Any) -> Step:
    """Close the turn with a message made from a model's answer. `fields` are those of `Said`."""
    if not answer.text:
        cause = phrase("turn.only_reasoning" if answer.reasoning else "turn.only_empty", agent=turn.agent)
        return give_up(turn, phrase("join.stop", sentence=cause)) if turn.subtask else [Stopped(cause)]
    used = run.tools.done_in(turn.key)
    sources = tuple(dict.fromkeys(source for done in used for source in done.output.sources))
    said = Said(turn.agent, answer.text, turn.key, answer.reasoning, answer.finish, subtask=turn.subtask)
    said = run.state.present(replace(said, **{"sources": sources} | fields), answer)
    notes = [*said.notes, CUT_SHORT[answer.finish]] if answer.finish in CUT_SHORT else [*said.notes]
    for tool, last in {done.tool: done.output for done in used}.items():
        if last.failed:
            notes.append(phrase("turn.tool_failed", tool=tool, error=gist(last.text, 200)))
    all_failed = len(used) > 1 and all(done.output.failed for done in used)
    failure = said.failure or (phrase("turn.every_tool_call_failed") if all_failed else "")
    return [replace(said, notes=tuple(notes), failure=fields.get("failure", failure))]


def post(turn: Turn, text: str, **fields: Any) -> Step:
    return [Said(turn.agent, text, turn.key, subtask=turn.subtask, **fields)]


def pass_turn(turn: Turn, **fields: Any) -> Step:
    return post(turn, phrase("speech.nothing_to_add"), passed=True, **fields)


def give_up(turn: Turn, why: str) -> Step:
    return post(turn, NO_ANSWER, failure=why)
