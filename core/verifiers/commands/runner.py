"""Runs a project's test command on versions of it, as often as an honest verdict takes."""

import shlex
import threading
from collections.abc import Sequence
from functools import cached_property, lru_cache, partial
from itertools import chain
from threading import Event as Flag

from msgspec import Struct, field
from msgspec.structs import replace

from ...errors import InputError
from ...phrases import phrase
from ...sandbox.child import CancelledError
from ...sandbox.commands.sandbox import CommandSandbox
from ...sandbox.commands.scratch import Scratches
from ...workspace.languages.cases import Case
from ...workspace.languages.tree import Tree, bytes_of, text_of
from ..base import Report, Tally
from ..screening.cheats import ChangedCode
from ..screening.files import Changes, Files
from ..screening.proposals import Results, cases_by_test, proposals
from ..screening.roles import RunnerSetup
from ..screening.source import Source
from ..screening.split import accepted_tests, split
from .dependencies import hidden_modules
from .judging import (
    LISTED,
    MISSING,
    Baseline,
    judge,
    judge_selected,
    listing,
    lost_tests,
    mended_tests,
    new_failures,
)
from .obstacles import require_a_start, signs_of_the_sandbox, unbuilt_extension
from .project import ProjectCommand
from .scripts import commands_in, stops_at_a_failure
from .trial import Covered, Trial

BASELINE_SECONDS = 600.0
SPARE_SECONDS, SLOWDOWN = 10.0, 5  # a version's limit is the first, plus the second times the baseline's time
UNKNOWN_SECONDS = 120.0  # at least, when the baseline ended before its tests did
TRACED_SECONDS = 20.0  # slower tests are not run again to see which lines they reach
RESHUFFLES = 5  # further runs of the user's files, to see whether the names of their tests vary
FLAKY_AT_MOST = 3  # with more new failures, none is tried again
REPEATS, REPEAT_SECONDS = 4, 30.0  # a pass that may be luck is repeated once, and more often if that is quick
_KEPT_BASELINES = 4
_NONE: Changes = {}


class _Slot(Struct):
    """Holds the baseline of one project, command and set of accepted tests."""

    lock: threading.Lock = field(default_factory=threading.Lock)
    baseline: Baseline | None = None


class CommandRunner:
    """Thread-safe."""

    def __init__(self, sandbox: CommandSandbox) -> None:
        self.sandbox, self._scratches = sandbox, Scratches()
        self._slot_for = lru_cache(_KEPT_BASELINES)(lambda *key: _Slot())

    def run(
        self, tree: Tree, changed: Changes, command: str, cancel: Flag, accepted: Changes = _NONE
    ) -> Report:
        """Judge the changes by the user's tests, which include those in the `accepted` files.

        With nothing changed it runs the baseline. Raises InputError if that cannot start.
        """
        if not commands_in(command := command.strip()) or "\0" in command:
            raise InputError(phrase("command.unreadable"))
        if self.sandbox.status.mode == "off":
            return Report(executed=False, command=command, notes=(self.sandbox.status.warning,))
        try:
            baseline = self._baseline(tree, command, accepted, cancel, afresh=not changed)
            return Verification(baseline, accepted, cancel).report(files_of(tree).differing(changed))
        except CancelledError:
            return Report(error=phrase("command.cancelled"), command=command)

    def verification(self, tree: Tree, command: str, cancel: Flag, accepted: Changes) -> "Verification":
        """Prepare to run the user's tests on versions. This and those runs may raise CancelledError."""
        return Verification(self._baseline(tree, command, accepted, cancel, afresh=False), accepted, cancel)

    def _baseline(self, tree: Tree, command: str, accepted: Changes, cancel: Flag, afresh: bool) -> Baseline:
        """Return the tests' run on the unchanged files. `afresh` sees a package installed since the last."""
        slot = self._slot_for(tree.digest, tree.root, tree.folder, command, frozenset(accepted.items()))
        while not slot.lock.acquire(timeout=0.05):
            if cancel.is_set():
                raise CancelledError
        try:
            if slot.baseline and not afresh:
                return slot.baseline
            project = ProjectCommand(tree, command, self.sandbox, self._scratches)
            tests = accepted_tests(files_of(tree), _setup_of(project), accepted)
            trial = project.run(tests, BASELINE_SECONDS, cancel)
            if slot.baseline:  # that one built from nothing, as a version in a new copy will
                seconds = max(trial.ending.seconds, slot.baseline.trial.ending.seconds)
                trial = replace(trial, ending=replace(trial.ending, seconds=seconds))
            # A new project's tests, and accepted ones, may need the version in order to start.
            obstacles = require_a_start(project, trial) if tree.paths and not tests else ()
            slot.baseline = Baseline(project, trial, tests, obstacles)
            return slot.baseline
        finally:
            slot.lock.release()


def _time_limit(baseline: Baseline) -> float:
    """Return the seconds of processor time that the tests of a version may take."""
    before = baseline.trial
    if before.ending.stopped:
        return BASELINE_SECONDS
    all_loaded = before.complete and before.failures and not any(case.is_load for case in before.failures)
    stops = baseline.project.environment.stops_early or stops_at_a_failure(baseline.project.script)
    ran_through = before.ending.status == 0 or (all_loaded and not stops)
    return max(SPARE_SECONDS + SLOWDOWN * before.ending.seconds, 0 if ran_through else UNKNOWN_SECONDS)


def files_of(tree: Tree) -> Files:
    return Files(tree.paths, partial(bytes_of, tree))


def _setup_of(project: ProjectCommand, cases: Sequence[Case] = ()) -> RunnerSetup:
    collected = {case.file for case in cases} - {""}
    return RunnerSetup(project.script, (), collected, {*project.setup_files, project.environment.venv})


class Verification:
    """The runs that judge one version. The same files are not run twice, unless to rule out luck."""

    def __init__(self, baseline: Baseline, accepted: Changes, cancel: Flag) -> None:
        self._baseline, self._accepted, self._cancel = baseline, accepted, cancel
        self._project, self._seconds = baseline.project, _time_limit(baseline)
        self._files = files_of(self._project.tree)
        self._runner = _setup_of(self._project, baseline.trial.cases)
        self._trials = {frozenset(baseline.accepted.items()): baseline.trial, **baseline.with_proposed}

    def report(self, changed: Changes) -> Report:
        """Judge a version. With no changes, return the baseline's own report."""
        if not changed:
            report = self._judge(self._baseline, self._baseline.trial)
            outcomes = tuple(replace(each, failed_before=False) for each in report.outcomes)
            return replace(report, outcomes=outcomes, old_failures=0)
        try:
            return self._report(changed, self._runner)
        except InputError as error:  # a path that cannot be written
            return Report(error=str(error), command=self._project.command)

    def covered(self, changed: Changes, only: Sequence[str] = ()) -> Covered:
        """Return the Python lines that each test runs, in the `only` files, or in all if pytest is quick."""
        before = self._baseline.trial
        if not (only or ("pytest" in before.runners and before.ending.seconds < TRACED_SECONDS)):
            return {}
        paths = shlex.quote("".join(f"\n{path}" for path in only))
        return self._run_users_tests(changed, f'GREENROOM_TRACING="$GREENROOM_REPORTS"{paths}').covered

    def still_failing(self, changed: Changes, labels: Sequence[str]) -> Report | None:
        """Run only these tests of pytest's, as the version has them. Return a report if none passes."""
        if self._baseline.trial.runners != {"pytest"} or not labels:
            return None
        selection = "GREENROOM_ONLY=" + shlex.quote("\n".join(labels))
        whole = {**self._baseline.accepted, **changed}
        trial = self._project.run(whole, self._seconds, self._cancel, selection)
        return judge_selected(self._baseline, trial, labels)

    def breaks_a_test(self, changed: Changes) -> bool:
        """Whether the changes build, and make a test of the user's fail that did not before."""
        trial = self._run_users_tests(changed)
        if self._baseline.expects_tests:
            return bool(new_failures(self._baseline, trial))
        return self._baseline.trial.ending.status == 0 and trial.ending.status != 0

    def _run_users_tests(self, changed: Changes, variables: str = "") -> Trial:
        judged = split(self._files, self._runner, changed, self._accepted).judged
        return self._project.run(judged, self._seconds, self._cancel, variables)

    def _report(self, changed: Changes, runner: RunnerSetup) -> Report:
        """Refuse code that cheats, judge it by the user's tests, and then try the tests that it proposes."""
        parts = split(self._files, runner, changed, self._accepted)
        code = ChangedCode(self._files, runner, parts)
        copied, suspicions = code.copied_answers()
        hidden = hidden_modules(self._project, parts.code)
        if cheats := (*hidden, *code.tampering(), *code.wildcards(), *copied):
            unlisted, note = Tally(failed=len(cheats[LISTED:])), phrase("command.change_refused")
            return Report(cheats[:LISTED], command=self._project.command, unlisted=unlisted, notes=(note,))
        trial = self._run(parts.judged)
        # The runner may find tests in a source file that had none. They are the version's own.
        if found := {case.file for case in trial.cases if case.file in parts.code} - set(runner.collected):
            return self._report(changed, replace(runner, collected={*runner.collected, *found}))
        trial, report = self._verdict(parts.judged, trial, code.may_vary)
        report = replace(report, notes=(*report.notes, *suspicions))
        if not report.error and report.failed == report.old_failures:
            doubts = *parts.doubts, *code.dropped_modules(case.name for case in trial.cases)
            report = replace(report, outcomes=(*doubts, *report.outcomes))
        if report.error and trial.cases and not trial.failures:  # a step after the tests has failed
            signs = signs_of_the_sandbox(self._project, trial)
            report = replace(report, notes=tuple(dict.fromkeys((*report.notes, *signs))))
        if unbuilt := unbuilt_extension(self._project, trial, parts.code):
            report = replace(report, error=unbuilt)
        if not parts.held_back:
            return report
        before = self._run(parts.tests_only)
        self._baseline.with_proposed.clear()  # the next draft is likely to hold the same tests
        self._baseline.with_proposed[frozenset(parts.tests_only.items())] = before
        runs = map(self._results, (trial, before, self._run(parts.whole)))
        return replace(report, proposed=proposals(self._files, parts, *runs))

    def _run(self, changed: Changes) -> Trial:
        if (key := frozenset(changed.items())) not in self._trials:
            self._trials[key] = self._project.run(changed, self._seconds, self._cancel)
        return self._trials[key]

    @cached_property
    def _second_baseline(self) -> Baseline:
        """The user's files, run again now. Tests that hang on them are not waited for a second time."""
        first = self._baseline
        if first.trial.ending.stopped:
            return first
        return replace(first, trial=self._project.run(first.accepted, BASELINE_SECONDS, self._cancel))

    def _repeat(self, changed: Changes, hash_seed: int) -> Trial:
        return self._project.run(changed, self._seconds, self._cancel, f"PYTHONHASHSEED={hash_seed}")

    def _judge(self, baseline: Baseline, trial: Trial) -> Report:
        if not (self._project.paths or self._accepted):  # a new project, which has no tests of the user's
            return Report(command=self._project.command)
        report = judge(baseline, trial)
        # Accepted tests inside a new file of code could not run before.
        passes = [case for case in trial.cases if case.status == "passed"]
        mended = dict.fromkeys(report.mended)
        for path, data in self._accepted.items():
            if path not in self._project.paths and path not in baseline.accepted:
                source = Source(path, data or b"")
                names = [part.name for part in (*source.tests, *source.examples)]
                found = cases_by_test(path, names, passes)
                mended |= {case.label: None for name in names for case in found[name]}
        return replace(report, mended=tuple(mended), notes=(*report.notes, *baseline.obstacles))

    def _results(self, trial: Trial) -> Results:
        if trial.cases or self._baseline.expects_tests:
            return Results(trial.cases, judge(self._baseline, trial).error)
        if trial.ending.status == 0:
            return Results([Case(self._project.command, "passed")])
        return Results([Case(self._project.command, "failed", error=trial.ending.output[-400:])])

    def _verdict(self, judged: Changes, trial: Trial, may_vary: bool) -> tuple[Trial, Report]:
        """Rule out luck, in both a failure and a pass. Return the trial that counts, and its report."""
        notes = []
        if not may_vary and (flaky := self._flaky(judged, trial)):
            labels = [case.label for case in new_failures(self._baseline, trial)]
            notes.append(phrase("command.flaky", tests=listing(labels)))
            trial = flaky
        # A name that holds a time or an address is missing from every other run, the baseline's too.
        if trial.complete and any(why == MISSING for _, why in lost_tests(self._baseline, trial)):
            is_renamed = len(trial.cases) >= len(self._baseline.trial.cases)
            self._baseline = replace(self._baseline, unsteady=self._unsteady(RESHUFFLES if is_renamed else 0))
        report = self._judge(self._baseline, trial)
        if report.error or report.failed > report.old_failures:
            return trial, replace(report, notes=(*notes, *report.notes))
        tests = {case.file for case in mended_tests(self._baseline, trial)}
        if may_vary or any("random" in text_of(self._project.tree, path) for path in tests):
            for hash_seed in range(1, 1 + (REPEATS if trial.ending.seconds < REPEAT_SECONDS else 1)):
                again = self._repeat(judged, hash_seed)
                if _failed(again) - _failed(trial) or (again.ending.status and not trial.ending.status):
                    report = self._judge(self._baseline, again)
                    return again, replace(report, notes=(phrase("command.passes_by_chance"), *report.notes))
        # A test that failed once may have been flaky, or have lacked a package that is installed by now.
        confirmed = self._baseline.witnesses
        if not confirmed.issuperset(report.mended):
            confirmed.update(
                set(report.mended).intersection(self._judge(self._second_baseline, trial).mended)
            )
        if unconfirmed := [label for label in report.mended if label not in confirmed]:
            notes.append(phrase("command.passes_unchanged", tests=listing(unconfirmed)))
        mended = tuple(label for label in report.mended if label in confirmed)
        return trial, replace(report, mended=mended, notes=(*notes, *report.notes))

    def _unsteady(self, more_runs: int) -> frozenset[tuple[str, str, str]]:
        """Return the cases of the tests whose names differ between runs of the user's own files.

        Parameters from a set may come in the same order twice by chance, so it may take more runs to see.
        """
        first, cases = self._baseline, self._baseline.trial.cases
        more = (self._project.run(first.accepted, BASELINE_SECONDS, self._cancel) for _ in range(more_runs))
        for again in chain([self._second_baseline.trial], more):
            kept = {case.key for case in again.cases}
            tests = {case.label.partition("[")[0] for case in cases if case.key not in kept}
            if tests and len(again.cases) == len(cases):
                return frozenset(case.key for case in cases if case.label.partition("[")[0] in tests)
        return frozenset()

    def _flaky(self, judged: Changes, trial: Trial) -> Trial | None:
        """Return another run, if a few tests that passed before have failed once and then pass twice."""
        passed_before = {case.key for case in self._baseline.trial.cases if case.status == "passed"}
        doubtful = {case.key for case in new_failures(self._baseline, trial)}
        if not (0 < len(doubtful) <= FLAKY_AT_MOST and doubtful <= passed_before):
            return None
        for hash_seed in (0, 1):
            again = self._repeat(judged, hash_seed)
            if _failed(again) != _failed(trial) - doubtful or not again.complete:
                return None
        return again


def _failed(trial: Trial) -> set[tuple[str, str, str]]:
    return {case.key for case in trial.failures}
