"""Making proposed tests the user's own, after which the version is judged again with no model call."""

from typing import Any

from ..engine.chat import Chat
from ..errors import InputError
from ..log.events import Step
from ..phrases import phrase
from .candidates import Candidate
from .events import Accepted, AcceptLevel
from .state import CodingRun, CodingState


def accept_tests(chat: Chat) -> None:
    """Accept all the tests that the chat's change proposes, and start the run that judges it again."""
    with chat.log.lock:
        state: CodingState = chat.log.run.state
        if chat.at_work:
            raise InputError(phrase("project.still_running"))
        version = state.offered
        accepted = version and _acceptable(state.versions[version], "all")
    if not accepted:
        raise InputError(phrase("result.nothing_to_accept"))
    judge_again(chat, phrase("speech.accept_tests"), accepted=accepted)


def judge_again(chat: Chat, words: str, **given: Any) -> None:
    """Start a run that only checks the chat's change, on the folder as it is now."""
    state: CodingState = chat.log.run.state
    earlier_mode = state.verified.mode if state.verified and state.offered == state.base else state.mode_name
    mode = "refactor" if earlier_mode == "refactor" else "change"
    chat.send(words, checks=(), mode=mode, only_checks=True, remembers=False, **given)


def accept_in_advance(run: CodingRun) -> Step:
    """Accept what the user agreed to when they gave the task."""
    state, best = run.state, run.state.versions.best
    accepted = state.task.accepts and best and not best.failing and _acceptable(best, state.task.accepts)
    return [accepted] if accepted and not accepted.files.items() <= state.accepted.files.items() else []


def _acceptable(candidate: Candidate, level: AcceptLevel) -> Accepted | None:
    """A file is accepted whole, so at the level `new` none that also changes a test of the user's is."""
    proposed = candidate.report.proposed if candidate.report else ()
    withheld = {test.file for test in proposed if test.changes_yours and level == "new"}
    tests = [test for test in proposed if test.file in candidate.version and test.file not in withheld]
    to_mend = (t.name for t in tests if t.before in ("failed", "not run") and t.after in ("passed", "failed"))
    return (
        Accepted({test.file: candidate.version[test.file] for test in tests}, tuple(to_mend))
        if tests
        else None
    )
