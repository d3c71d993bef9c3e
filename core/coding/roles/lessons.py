"""What is worth remembering: a failure, and the code that then passed. No model has a say in it."""

from ...log.events import Learned, Step
from ...memory.memory import MAX_TEXT
from ...text import fenced, gist
from ..evidence import describe, evidence
from ..state import CodingRun
from ..verdict import verdict_on

IMPORTANCE = 0.8


def reflect(run: CodingRun) -> Step:
    state, best = run.state, run.state.versions.best
    if not run.started.remembers or run.learned or best is None:
        return []
    # A spare draft that failed after the first one had passed teaches nothing.
    drawn = filter(None, (state.versions.of(run.answers[key]) for key in run.asks if key in run.answers))
    first = next(drawn, None)
    if not (first and first.report and first.report.failing and verdict_on(state, best).status == "verified"):
        return []
    failure = gist(first.report.error or describe(first.report.failures[0]), 200)
    text = run.prompt("lesson.cured", failure=failure, code=fenced(state.shown(best), ""))
    return [Learned(text, evidence(run, first), IMPORTANCE)] if len(text) <= MAX_TEXT else []
