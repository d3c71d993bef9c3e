"""Turns that go by rule, whatever the team's order."""

from ...log.events import Step, Turn
from ..events import version_in
from ..state import CodingRun
from .reproduction import can_reproduce


def turn_by_rule(run: CodingRun) -> Step:
    is_plain_team = run.authors and run.team.policy in ("round-robin", "selector")
    if run.inbox or not (is_plain_team and run.state.mode.changes):
        return []
    agent = _next_speaker(run) if run.state.has_hands or can_reproduce(run.state) else None
    return [Turn(run.turn_key(), agent, "rule")] if agent else []


def _next_speaker(run: CodingRun) -> str | None:
    """A critic goes first where no check fails yet, a coder follows its test, and a judge hears an answer."""
    state, last, coder = run.state, run.messages[-1], run.authors[0]
    if not run.turns:
        baseline = state.versions.baseline
        needs_test = (
            baseline and baseline.green and state.mode_name != "refactor" and not state.versions.latest
        )
        critics = (name for name in run.team.names if run.traits(name).tests)
        return next(critics, None) if needs_test else None
    if coder not in run.said:
        return coder
    if not state.has_hands or last.source not in run.said:
        return None
    if last.source in run.authors:
        return run.judges[0].name if state.answers_objection(last) and not run.since_progress else None
    return coder if version_in(last) else None
