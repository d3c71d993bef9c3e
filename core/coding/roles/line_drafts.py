"""Drafts of one line each. A small model copies a definition, fault and all, but can mend a line."""

from msgspec.structs import replace

from ...log.events import Ask, Step, Turn
from ...log.team import Agent
from ...phrases import phrase
from ...text import gist
from ...workspace.finding.outline import Place
from ...workspace.workspace import fence_tag
from ..events import Opened, Subject
from ..state import CodingRun
from .rotation import place_for_draft

TRIES = 6  # for each line. They share a prompt, so together they cost less than one whole draft
SHORT = 20  # lines
ROUNDS, ROUNDS_A_LINE = 24, 3
TOKENS = 60


def line_drafts(run: CodingRun, turn: Turn, coder: Agent) -> Step:
    """Return the drafts for the next suspect line, if any. A short definition is first tried whole."""
    opened = run.state.opened
    if not (opened and opened.suspects and run.small_model and run.state.mode.changes and coder.drafts > 1):
        return []
    is_short = opened.places[0].end - opened.places[0].start < SHORT
    if run.budget_spent >= 1 or (is_short and not run.answers_in(turn)):
        return []
    for number in range(1, min(ROUNDS, ROUNDS_A_LINE * len(opened.suspects)) + 1):
        keys = [f"{coder.name}/line{number}.{attempt}" for attempt in range(1, TRIES + 1)]
        if keys[0] not in run.asks:
            ask = _ask(run, turn, opened, place_for_draft(opened.suspects, number)[0])
            sampling = replace(coder.sampling, temperature=1, top_p=1, max_tokens=TOKENS)
            return [replace(ask, key=key, agent=coder.name, sampling=sampling) for key in keys]
    return []


def _ask(run: CodingRun, turn: Turn, opened: Opened, place: Place) -> Ask:
    """Begin the reply with the line and then the error, since a small model heeds most what it read last."""
    line = run.state.workspace.all_texts(run.state.base)[place.path].split("\n")[place.focus - 1].strip()
    error = next((gist(each.error.partition("\n")[0], 150) for each in opened.failures), "")
    opening = run.prompt("project.wrong_line", line=line, error=error, language=fence_tag([place.path]))
    label, brief = phrase("doing.line", line=place.focus, path=place.path), run.prompt("project.one_line")
    ask = Ask("", turn.agent, turn.key, label, brief, detail=Subject(place=place), produces=True)
    return replace(ask, opening=opening, stop=("\n",))
