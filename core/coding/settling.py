"""When a run needs no further turn, whatever its team's terminations say."""

from ..log.events import Step, Stopped
from ..phrases import phrase
from .state import CodingRun


def settled(run: CodingRun) -> Step:
    reason = "" if run.inbox else _reason(run)
    return [Stopped(phrase(reason))] if reason else []


def _reason(run: CodingRun) -> str:
    task, versions = run.state.task, run.state.versions
    by_hand, best, latest = versions.of(run.task), versions.best, versions.latest
    # Code that came with the user's message needs no agent, unless it fails checks that came with it.
    has_checks = any(check.kind != "command" for check in task.checks)
    if not run.turns and (task.skip_agents or (by_hand and not (has_checks and by_hand.failing))):
        return "stop.checked_as_given"
    if task.since and run.state.diff == "":
        return "stop.nothing_since"
    if not run.turns and task.try_drafts_first and best and best.green:
        return "stop.draft_at_hand"
    is_copy = latest and latest is versions.baseline and run.messages[-1].source in run.authors
    if is_copy and run.small_model and run.state.places and run.state.mode.changes and not run.crew.subtasks:
        return "stop.only_copied"  # the others would spend minutes on approving the user's own code
    if latest and latest.changes_passing_behaviour and latest is not best:
        return "stop.revision_in_question"
    is_answered = run.answer and run.answer.source in run.authors and not run.crew.subtasks
    return "stop.question_answered" if run.state.mode_name == "explain" and is_answered else ""
