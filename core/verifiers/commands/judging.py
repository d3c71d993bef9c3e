"""Compares a run of the tests with the baseline: their run on the unchanged project."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

from msgspec import Struct
from msgspec.structs import replace

from ...phrases import phrase
from ...text import gist
from ...workspace.languages import LANGUAGES
from ...workspace.languages.cases import Case
from ...workspace.languages.tree import text_of
from ..base import Outcome, Report, Tally, Trace
from ..screening.files import Changes
from .file_names import belongs_to_tests
from .project import ProjectCommand
from .scripts import names_a_runner, stops_at_a_failure
from .trial import Trial

LISTED = 20  # failures
NAMED = 5  # tests in one sentence
_LABELS = 300  # of mended tests, and of skipped ones
MISSING = phrase("command.test_missing")
_SKIPPED = phrase("command.test_skipped")
_PARTLY_SKIPPED = phrase("command.test_partly_skipped")
_ERROR_LENGTH = 500
_CODE = (*(suffix for each in LANGUAGES for suffix in each.suffixes), ".sh", ".toml", ".ini", ".cfg")


class Baseline(Struct, frozen=True):
    project: ProjectCommand
    trial: Trial
    accepted: Changes  # what gives the project the tests that the user has accepted
    obstacles: tuple[str, ...]  # notes on where the sandbox may be why tests fail
    unsteady: frozenset[tuple[str, str, str]] = frozenset()  # tests whose names differ from run to run
    with_proposed: dict[frozenset[tuple[str, bytes | None]], Trial] = {}  # the last proposed tests' run on it
    witnesses: set[str] = set()  # tests that a version mended, and that then failed on it a second time

    @property
    def expects_tests(self) -> bool:
        return bool(self.trial.runners) or names_a_runner(self.project.script)


def judge(baseline: Baseline, trial: Trial) -> Report:
    """Return the report of a trial, which may be the baseline's own."""
    before, ending, project = baseline.trial, trial.ending, baseline.project
    report, counts = _ending_of(baseline, trial), Counter(case.status for case in trial.cases)
    rewritten = [
        Outcome(path, False, error=phrase("command.file_rewritten", path=path), trace=((path, 0),))
        for path in sorted(trial.rewritten - before.rewritten)
        if path.endswith(_CODE) and belongs_to_tests(path, project.script)
    ]
    if not (trial.runners or baseline.expects_tests):
        why = trial.ending.stopped or (
            phrase("command.exited", status=ending.status) if ending.status else ""
        )
        outcomes = (Outcome(project.command, not why, error=why, trace=trial.trace), *rewritten[:LISTED])
        mended = (project.command,) if before.ending.status != 0 and not why else ()
        note = phrase("command.no_report")
        return replace(report, outcomes=outcomes, notes=(note,), exit_only=True, mended=mended)

    new = new_failures(baseline, trial)
    failed_before = {case.key for case in before.failures} - {case.key for case in new}
    old = [case for case in trial.failures if case.key in failed_before]
    lost = lost_tests(baseline, trial)
    listed = [
        *rewritten,
        *(_failure_of(trial, case, False) for case in new[:LISTED]),
        *(Outcome(case.label, False, error=why, trace=_own_place(case)) for case, why in lost[:LISTED]),
        *(_failure_of(trial, case, True) for case in old[:LISTED]),
    ][:LISTED]
    reasons = Counter(why for _, why in lost)  # each such test counts once, as a failure
    unlisted = Tally(
        counts["passed"] - reasons[_PARTLY_SKIPPED],
        len(rewritten) + len(trial.failures) + len(lost) - len(listed),
        counts["skipped"] - reasons[_SKIPPED],
    )
    notes: tuple[str, ...] = ()
    exit_only = bool(counts["passed"]) and all(case.is_load for case in trial.cases)
    if exit_only:
        notes = (phrase("command.files_as_tests"),)
    may_hide = bool(old) and (project.environment.stops_early or _may_have_stopped(project.script, trial))
    if may_hide and trial is not before:
        notes = (phrase("command.stops_at_a_failure"),)
    return replace(
        report,
        outcomes=tuple(listed),
        unlisted=unlisted,
        notes=notes,
        exit_only=exit_only,
        mended=_labels(mended_tests(baseline, trial)),
        skipped_tests=_labels([case for case in trial.cases if case.status == "skipped"]),
        old_failures=0 if may_hide else len(old),
    )


def judge_selected(baseline: Baseline, trial: Trial, labels: Collection[str]) -> Report | None:
    """Return the failures of a run of only these tests. None if one passed, or if the run shows nothing."""
    cases = [case for case in trial.cases if case.label in labels or case.label.partition("::")[0] in labels]
    failures = [case for case in trial.failures if case.is_load or case in cases]
    did_not_load = bool(trial.trace and not trial.cases)
    if any(case.status == "passed" for case in cases) or not (
        failures or did_not_load or trial.ending.stopped
    ):
        return None
    old = {case.key for case in baseline.trial.failures}
    outcomes = tuple(_failure_of(trial, case, case.key in old) for case in failures[:LISTED])
    notes = (phrase("command.only_failed_tests"),)
    return replace(_ending_of(baseline, trial), outcomes=outcomes, notes=notes, partial=True)


def _ending_of(baseline: Baseline, trial: Trial) -> Report:
    """Return a report with the run's output and its error, and no outcomes yet."""
    ending, error = trial.ending, _error(baseline, trial)
    trace = trial.trace if error else ()
    if trace and ending.status:
        error = phrase("join.lines", first=error, rest=_cause(ending.output))
    return Report(error=error, output=ending.output, command=baseline.project.command, trace=trace)


def new_failures(baseline: Baseline, trial: Trial) -> list[Case]:
    """Return the failures that the unchanged project did not have."""
    known, found = Counter(case.key for case in baseline.trial.failures), []
    for case in trial.failures:
        known[case.key] -= 1
        if known[case.key] < 0:
            found.append(case)
    return found


def mended_tests(baseline: Baseline, trial: Trial) -> list[Case]:
    """Return the passing tests that failed on the unchanged project, or were skipped or not built there."""
    before = baseline.trial
    failing = {case.key for case in trial.failures}
    fine = {case.key for case in before.cases if case.status == "passed"} - {c.key for c in before.failures}
    recovered = {case.key: case for case in before.cases if case.key not in failing and case.key not in fine}
    unloaded = {case.file for case in recovered.values() if case.is_load}
    was_cut_short = before.ending.status != 0 and not (before.complete and before.failures)
    known = {case.key for case in before.cases}
    passes = [case for case in trial.cases if case.status == "passed"]
    could_not_run = (
        case for case in passes if case.key not in known and (was_cut_short or unloaded & {case.file, ""})
    )
    return [*(case for case in passes if case.key in recovered), *could_not_run]


def _may_have_stopped(script: str, trial: Trial) -> bool:
    """Whether a failure may have kept other tests from running. pytest is made to go on."""
    if trial.runners == {"pytest"}:
        script = re.sub(r"\s(-x|--exitfirst|--maxfail)\b", "", script)
    *steps, last = script.split("&&")
    runners = sum(map(names_a_runner, script.splitlines()))  # each script or recipe has its own lines
    return runners > 1 or any(map(names_a_runner, steps)) or stops_at_a_failure(" ".join([*steps, last]))


def _labels(cases: Sequence[Case]) -> tuple[str, ...]:
    return tuple(case.label for case in cases[:_LABELS])


def lost_tests(baseline: Baseline, trial: Trial) -> list[tuple[Case, str]]:
    """Return the tests that ran before and now do not, each with a sentence that says so."""
    before = baseline.trial
    ran = Counter(case.key for case in trial.cases if case.status != "skipped")
    skipped = Counter(case.key for case in trial.cases if case.status == "skipped")
    parts = {case.key: case.skipped_parts for case in trial.cases if case.status == "passed"}
    files = {case.file for case in trial.cases if not case.is_load}
    spare = (ran - Counter(case.key for case in before.cases)).total()  # what unsteady names have become
    # A new failure may be why later tests did not run. An old one did not keep them from running before.
    has_failed = bool(new_failures(baseline, trial)) or (trial.ending.status != 0 and not trial.failures)
    lost = []
    skipped -= Counter(case.key for case in before.cases if case.status == "skipped")
    for case in (case for case in before.cases if case.status != "skipped"):
        if ran[case.key] > 0:
            ran[case.key] -= 1
            if parts.get(case.key, 0) > case.skipped_parts:
                lost.append((case, _PARTLY_SKIPPED))
        elif skipped[case.key] > 0:
            skipped[case.key] -= 1
            lost.append((case, _SKIPPED))
        elif case.key in baseline.unsteady and spare:
            spare -= 1
        elif not has_failed and not (case.is_load and (not case.file or case.file in files)):
            lost.append((case, MISSING))
    return lost


def listing(labels: Sequence[str]) -> str:
    """Name the first few tests, for a sentence."""
    return ", ".join(gist(label, 120) for label in labels[:NAMED]) + (", …" if labels[NAMED:] else "")


def _error(baseline: Baseline, trial: Trial) -> str:
    """Return why the run proves nothing. It is "" for a sound run, and where a failed test is the reason."""
    status = trial.ending.status
    if trial.ending.stopped:
        return trial.ending.stopped
    if trial.failures or not (trial.runners or baseline.expects_tests):
        return ""
    if status and trial.complete and trial.cases:
        return phrase("command.exited_without_failure", status=status)
    if status:
        return phrase("command.unfinished", status=status)
    ran_before = baseline.trial.runners if baseline.trial.cases else set()
    all_reported = trial.complete and trial.runners and ran_before <= trial.runners
    if not all_reported or _has_silent_file(baseline, trial):
        return phrase("command.exited_early")
    return "" if any(case.status == "passed" for case in trial.cases) else phrase("command.none_passed")


def _has_silent_file(baseline: Baseline, trial: Trial) -> bool:
    """Whether a file of node:test reported none of its tests, which Node counts as one pass."""
    tree, passes = baseline.project.tree, [case for case in trial.cases if case.status == "passed"]
    silent = {case.key for case in passes if case.is_load and "node:test" in text_of(tree, case.file)}
    as_before = {case.key for case in baseline.trial.cases if case.status == "passed"}
    return bool(silent - as_before) or 0 < len(silent) == len(passes)


def _failure_of(trial: Trial, case: Case, failed_before: bool) -> Outcome:
    trace = trial.places.trace(case.details)
    if case.file not in dict(trace):
        trace = (*_own_place(case), *trace)
    error = case.error if len(case.error) <= _ERROR_LENGTH else f"{case.error[:_ERROR_LENGTH]}…"
    error = error or phrase("command.test_failed")
    return Outcome(gist(case.label, 300), False, error=error, trace=trace, failed_before=failed_before)


def _own_place(case: Case) -> Trace:
    return ((case.file, case.line),) if case.file else ()


def _cause(output: str) -> str:
    """Return the part of the output that has the error: a compiler's first one, or else the end."""
    first = re.search(r"(?m)^error\b|^\S+:\d+:\d+: ", output)
    return (output[first.start() :][:_ERROR_LENGTH] if first else output[-_ERROR_LENGTH:]).strip()
