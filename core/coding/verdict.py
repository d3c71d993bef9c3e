"""A version's status. This is the one file that can make it `verified`, and no word of a model has a say.

A witness is a check of the user's that failed, or could not run, on their files as they gave them,
and passes now.
"""

import re
from collections import Counter
from collections.abc import Iterable
from pathlib import PurePosixPath
from typing import NamedTuple

from msgspec.structs import replace

from ..phrases import phrase, sentences
from ..verifiers.base import Report
from ..verifiers.commands.judging import listing
from ..workspace.languages import is_python
from ..workspace.patches import changes
from .candidates import Candidate
from .events import Status
from .state import CodingState

LAST_REQUEST_UNTESTED = phrase("result.last_request_untested")


class Verdict(NamedTuple):
    status: Status
    summary: str
    covers_last_request: bool = True  # False where only an earlier request has a witness


def verdict_on(state: CodingState, candidate: Candidate) -> Verdict:
    report, original = candidate.report, state.versions.original
    if report is None or (original and original.report is None):
        return Verdict("unverified", phrase("result.unchecked"))
    if not report.executed:
        return Verdict("unverified", _why_not_run(state, candidate, report))
    if report.model_written and not report.error:
        advice = phrase("result.test_fails" if report.failed else "result.tests_show_behaviour")
        summary = phrase("result.written_tests", passed=report.passed, total=report.total, advice=advice)
        return Verdict("unverified", summary)
    if failure := _failure(state, candidate, report):
        return Verdict("failing", failure)
    if doubt := _doubt(state, candidate, report):
        return Verdict("unverified", doubt)
    if state.mode_name == "refactor":
        return Verdict("verified", sentences(_passed(state, report), phrase("result.refactored")))
    if _covers_last_request(state, report):
        return Verdict("verified", _passed(state, report))
    return Verdict("verified", sentences(_passed(state, report), LAST_REQUEST_UNTESTED), False)


def witnesses(before: Report | None, after: Report) -> list[str]:
    """Return the labels of the checks that pass `after` and did not `before`. None stands for no code."""
    return list(_passing(after) - _passing(before) if before else _passing(after))


def with_old_failures_set_aside(state: CodingState, report: Report) -> Report:
    """Drop the tests that failed before too from the report, if the user's own check says what the task is.

    That takes every accepted test to pass, and every test that the chat's verified change has mended.
    """
    earlier = state.verified and state.verified.report
    required = {*state.accepted.tests, *(earlier.mended if earlier else ())}
    has_own_check = state.accepted.tests or _has_checks_beside_the_suite(state)
    if not (report.old_failures and has_own_check and required <= set(report.mended)):
        return report
    old = [outcome.label for outcome in report.failures if outcome.failed_before]
    if _named_by_user(state, old):
        return report
    return replace(
        report,
        outcomes=tuple(outcome for outcome in report.outcomes if not outcome.failed_before),
        unlisted=replace(report.unlisted, failed=report.unlisted.failed - (report.old_failures - len(old))),
        old_failures=0,
        notes=(*report.notes, phrase("result.set_aside", count=report.old_failures, tests=listing(old))),
    )


def _covers_last_request(state: CodingState, report: Report) -> bool:
    """Whether a witness is of this run's request, and not only of an earlier one in the chat."""
    task, baseline = state.task, state.versions.baseline
    if not baseline or task.try_drafts_first or (task.accepted and task.accepted.tests):
        return True
    if task.skip_agents:
        return not (state.verified and LAST_REQUEST_UNTESTED in state.verified.summary)
    return bool(witnesses(baseline.report, report))


def _passing(report: Report) -> Counter[str]:
    """Count the labels of the passing checks. Of a command's tests, only the mended ones are listed."""
    labels = (each.label for each in report.outcomes if each.passed and each.label != report.command)
    return Counter(labels) | Counter(report.mended)


def _why_not_run(state: CodingState, candidate: Candidate, report: Report) -> str:
    if report.notes:  # they say why
        return phrase("result.tests_not_run")
    has_python = state.run.team.verifier or any(map(is_python, candidate.version))
    return phrase("result.not_run" if has_python else "result.not_python")


def _failure(state: CodingState, candidate: Candidate, report: Report) -> str:
    """Say what fails, or return "" if nothing does."""
    total = report.total - report.skipped
    if report.error:
        return phrase("result.code_does_not_run", error=report.error)
    if not report.failed:
        own = [test.name for test in report.proposed if test.after == "failed"]
        return phrase("result.own_test_fails", tests=listing(own)) if own else ""
    if not report.command or _has_checks_beside_the_suite(state):
        summary = phrase("result.passed_some", passed=report.passed, total=total, s="s" * (total > 1))
    elif report.exit_only:
        summary = phrase("result.command_failed", command=report.command)
    else:
        summary = phrase("result.tests_fail", command=report.command, failed=report.failed, total=total)
    if not candidate.failing:
        return sentences(summary, phrase("result.passes_once_accepted"))
    if report.failed == report.old_failures:
        return sentences(summary, phrase("result.only_old_failures"))
    return summary


def _doubt(state: CodingState, candidate: Candidate, report: Report) -> str:
    """Say why code that fails nothing is still not shown to do what was asked, or return "" if it is."""
    if not report.passed:
        return phrase("result.all_skipped" if report.skipped else "result.no_checks")
    if not (state.mode.changes and changes(state.workspace, candidate.version)):
        return sentences(_passed(state, report), phrase("result.nothing_changed"))
    if named := _named_by_user(state, report.skipped_tests):
        return phrase("result.named_test_skipped", tests=listing(named))
    if state.mode_name == "refactor":
        scrutiny = candidate.scrutiny
        is_run = scrutiny.lines and all(spot.way for spot in scrutiny.unreached)
        return "" if is_run else sentences(_passed(state, report), phrase("result.change_not_run"))
    original = state.versions.original
    if witnesses(original.report if original else None, report):
        return ""
    can_accept = any(test.before != "passed" and test.after == "passed" for test in report.proposed)
    advice = phrase("result.accept_to_verify" if can_accept else "result.add_a_check")
    return sentences(phrase("result.no_witness"), advice)


def _passed(state: CodingState, report: Report) -> str:
    total = report.passed
    if report.command and not _has_checks_beside_the_suite(state):
        name = "result.command_passed" if report.exit_only else "result.tests_pass"
        return phrase(name, command=report.command, total=total, s="s" * (total > 1))
    if total == 1:
        return phrase("result.passed_one_check")
    return phrase("result.passed_all_checks", total=total)


def _has_checks_beside_the_suite(state: CodingState) -> bool:
    """Whether the user gave an assert, an example or a test file, and not just a project with its tests."""
    attached = state.attachments
    return any(each.kind in ("assert", "example") or each.source in attached for each in state.checks)


def _named_by_user(state: CodingState, labels: Iterable[str]) -> list[str]:
    """Return the tests whose own name, without its file, class or parameters, is in the user's request."""
    words = state.request
    return [label for label in labels if re.search(rf"(?<!\w){re.escape(_own_name(label))}(?!\w)", words)]


def _own_name(label: str) -> str:
    """Return the last part of a test's label, or its file's name if a whole file failed or was skipped."""
    file, _, test = label.partition("::")
    if not test:
        return PurePosixPath(file).stem or label
    return re.split(r"::| > |\.(?=\w+$)", test.partition("[")[0])[-1] or test
