"""What a run has come to, as far as its words go."""

from typing import Any, Literal

from msgspec import Struct

from ..phrases import phrase
from .run import Run

EARLIER = phrase("result.later_attempt_did_worse")
KEPT = phrase("result.later_attempt_no_better")


class Conclusion(Struct, frozen=True):
    """The result of a run in words. A domain's own result has these members too."""

    status: Literal["answered", "none"]
    summary: str
    notes: tuple[str, ...] = ()
    text: str | None = None

    @property
    def succeeded(self) -> bool | None:
        """Whether the task is known to be done. None where nothing can tell."""
        return None


def result(run: Run) -> Any:
    return run.state.result() or conclusion(run)


def conclusion(run: Run) -> Conclusion:
    notes, text = (*answer_notes(run), *crew_notes(run)), run.answer.text if run.answer else None
    if not run.turns or (not run.answer and (run.crew.subtasks or run.messages[-1].failure)):
        return Conclusion("none", phrase("result.no_answer"), notes, text)
    return Conclusion("answered", phrase("result.prose"), notes, text)


def answer_notes(run: Run) -> tuple[str, ...]:
    if (answer := run.answer) is None:
        return ()
    why = KEPT if any(said.keeps for said in run.said.values()) else EARLIER
    return answer.notes if answer is run.said.get(answer.source, answer) else (why, *answer.notes)


def crew_notes(run: Run) -> list[str]:
    crew = run.crew
    notes = [
        phrase("result.task_failed", task=task.name, why=crew.settled[task.name].failure)
        for task in crew.failed
    ]
    if crew.subtasks and crew.ready:
        notes.append(phrase("result.unfinished", task=crew.ready[0].name))
    return notes
