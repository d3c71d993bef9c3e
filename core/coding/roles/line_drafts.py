"""Drafts of one line each. A small model copies a definition, fault and all, but can mend a line."""

from msgspec.structs import replace

from ...log.events import Ask, Step, Turn
from ...log.team import Agent
from ...phrases import phrase
from ...workspace.workspace import fence_tag
from ..events import Subject
from ..state import CodingRun
from .rotation import place_for_draft

TRIES = 6  # for each line. They share a prompt, so together they cost less than one whole draft
SHORT = 20  # lines
ROUNDS = 20
TOKENS = 60


def line_drafts(run: CodingRun, turn: Turn, coder: Agent) -> Step:
    """The drafts for the next suspect line, if there is one. A short definition is first tried whole."""
    state = run.state
    if not (state.opened and state.opened.suspects):
        return []
    first = state.opened.places[0]
    if first.end - first.start < SHORT and not run.answers_in(turn):
        return []
    if not (run.small_model and state.mode.changes and coder.drafts > 1) or run.budget_spent >= 1:
        return []
    sampling = replace(coder.sampling, temperature=1, top_p=1, max_tokens=TOKENS)
    for number in range(1, min(ROUNDS, 2 * len(state.opened.suspects)) + 1):
        if f"{coder.name}/line{number}.1" not in run.asks:
            place, _ = place_for_draft(state.opened.suspects, number)
            line = state.workspace.all_texts(state.base)[place.path].split("\n")[place.focus - 1].strip()
            opening = run.prompt("project.wrong_line", line=line, language=fence_tag([place.path]))
            label, brief = (
                phrase("doing.line", line=place.focus, path=place.path),
                run.prompt("project.one_line"),
            )
            ask = Ask(
                "",
                coder.name,
                turn.key,
                label,
                brief,
                detail=Subject(place=place),
                produces=True,
                sampling=sampling,
            )
            keys = (f"{coder.name}/line{number}.{attempt}" for attempt in range(1, TRIES + 1))
            return [replace(ask, key=key, opening=opening, stop=("\n",)) for key in keys]
    return []
