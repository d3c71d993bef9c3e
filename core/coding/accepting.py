"""Making proposed tests the user's own, after which the version is judged again with no model call."""

from ..engine.chat import Chat
from ..errors import InputError
from ..log.events import Step
from ..phrases import phrase
from .applying import is_applied, judge_again
from .candidates import Candidate
from .events import Accepted, AcceptLevel
from .state import CodingRun, CodingState


def accept_tests(chat: Chat) -> None:
    """Accept all the tests that the chat's change proposes, and start the run that judges it again."""
    with chat.log.lock:
        state: CodingState = chat.log.run.state.last_work
        if chat.at_work:
            raise InputError(phrase("project.still_running"))
        best = state.versions.best
        # An attempt that waits for this is not yet the chat's change, if a verified one came before it.
        version = best.version if best and _acceptable(best, "all") else state.offered
        accepted = version and _acceptable(state.versions[version], "all")
    if not accepted:
        raise InputError(phrase("result.nothing_to_accept"))
    if is_applied(chat):
        raise InputError(phrase("result.applied_already"))
    judge_again(chat, phrase("speech.accept_tests"), version, accepted)


def accept_in_advance(run: CodingRun) -> Step:
    """Accept what the user agreed to when they gave the task."""
    state, best = run.state, run.state.versions.best
    accepted = state.task.accepts and best and not best.failing and _acceptable(best, state.task.accepts)
    return [accepted] if accepted and not accepted.files.items() <= state.accepted.files.items() else []


def _acceptable(candidate: Candidate, level: AcceptLevel) -> Accepted | None:
    """Return the proposed tests, by whole files. The level `new` skips a file that changes a user's test."""
    proposed = candidate.report.proposed if candidate.report else ()
    withheld = {test.file for test in proposed if test.changes_yours and level == "new"}
    tests = [test for test in proposed if test.file in candidate.version and test.file not in withheld]
    to_mend = (t.name for t in tests if t.before in ("failed", "not run") and t.after in ("passed", "failed"))
    files = {test.file: candidate.version[test.file] for test in tests}
    return Accepted(files, tuple(to_mend)) if files else None
