"""Crews, graphs and flows: every node whose needs are met starts, side by side."""

from ..log.events import NO_ANSWER, Progress, Said, Step, Stopped, Turn
from ..log.graphs import Subtask
from ..log.run import Run
from ..phrases import phrase
from ..text import paragraphs
from .breaker import breaker

COMPLETE = phrase("stop.tasks_done")


def graph(run: Run) -> Step:
    for subtask in run.crew.failed:
        if subtask.on_failure == "abort":
            return [Stopped(phrase("stop.task_failed", task=subtask.name))]
    return start_ready(run) or [Stopped(COMPLETE)]


def flow_complete(run: Run) -> str | None:
    """Return the reason to stop a flow that has run out. As in AutoGen, it comes before any termination's."""
    return phrase("stop.flow_complete") if run.team.flow and not run.crew.ready else None


def start_ready(run: Run) -> Step:
    turns: list[Turn] = []
    for subtask in run.crew.ready:
        state = breaker(run, subtask.agent) if subtask.name else "closed"  # a flow's nodes have no names
        # There is one piece of work, and a half-open breaker allows one trial.
        alone = subtask.name and (subtask.agent in run.authors or state == "half-open")
        if not (alone and any(turn.agent == subtask.agent for turn in turns)):
            method = "rest" if state == "open" else subtask.method
            key, brief = run.turn_key(len(turns)), _assignment(run, subtask)
            turns.append(Turn(key, subtask.agent, subtask=subtask.name, method=method, brief=brief))
    return [Progress(run.crew.checklist(turn.subtask for turn in turns), tuple(turns))] if turns else []


def _delivered(run: Run, subtask: Subtask) -> list[Said]:
    settled = run.crew.settled
    return [settled[edge.source] for edge in subtask.dependencies if edge.source in settled]


def _assignment(run: Run, subtask: Subtask) -> str:
    parts = [_handed_in(run, said) for said in _delivered(run, subtask)]
    if (earlier := run.crew.earlier.get(subtask.name)) and run.state.work_in(earlier) is None:
        parts.append(run.prompt("graph.earlier", text=earlier.text))
    if setback := run.crew.setbacks.get(subtask.name):
        feedback = run.prompt("graph.sent_back", agent=setback.source, text=setback.text)
        parts.append(run.prompt("graph.last_try", why=setback.failure) if setback.failure else feedback)
    return paragraphs(*parts, subtask.brief and run.prompt("graph.part", brief=subtask.brief))


def _handed_in(run: Run, said: Said) -> str:
    """Describe a finished subtask for the next. Its work is left out, because every ask shows that."""
    is_work = run.state.work_in(said) is not None
    if said.failure:
        name = "graph.failed" if is_work or said.text == NO_ANSWER else "graph.failed_with_text"
        return run.prompt(name, task=said.subtask, why=said.failure, text=said.text)
    return "" if is_work else run.prompt("graph.result", task=said.subtask, agent=said.source, text=said.text)
