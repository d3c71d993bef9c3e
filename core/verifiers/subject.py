"""A version under the checks that are no command: asserts, examples, probes and Python test files."""

from collections.abc import Sequence
from functools import cached_property
from threading import Event as Flag

from msgspec.structs import replace

from ..phrases import phrase
from ..workspace.languages import is_python
from ..workspace.languages.cases import Case
from ..workspace.project.snapshot import Snapshot
from ..workspace.workspace import Version, Workspace
from .base import Check, Outcome, ProposedTest, Report
from .commands.runner import files_of
from .python.codebase import Codebase
from .python.verifier import PythonVerifier
from .screening.cheats import ChangedCode
from .screening.files import Changes, Files
from .screening.proposals import Results, proposals
from .screening.roles import RunnerSetup
from .screening.source import Source
from .screening.split import Split, accepted_tests, split


class PythonSubject:
    def __init__(
        self,
        workspace: Workspace,
        snapshot: Snapshot | None,
        version: Version,
        checks: Sequence[Check],
        python: PythonVerifier,
        cancel: Flag,
    ) -> None:
        self._workspace, self._snapshot, self._version = workspace, snapshot, workspace.placed(version)
        self._python, self._cancel = python, cancel
        self._attached = {
            path: workspace.data(path, file.text)
            for path, file in workspace.files.items()
            if not (snapshot and path in snapshot.paths)
        }
        self._files = (files_of(snapshot) if snapshot else Files((), lambda path: b"")).after(self._attached)
        self._accepted = accepted_files(workspace, checks)
        self.checks = [check for check in checks if check.kind not in ("command", "accepted", "deleted")]
        if not command_of(checks):
            self.checks = _with_test_files(self.checks, self._accepted)
        test_files = {check.source for check in self.checks if check.kind == "tests"}
        asserts = [f"{check.source}\n{check.want}" for check in self.checks if check.kind != "tests"]
        # A check may name a new test file, to run it as it is.
        subjects = {workspace.target, *(test_files - {*self._files.paths, *self._accepted})}
        self._runner = RunnerSetup("", asserts, test_files - subjects, (), subjects)

    @cached_property
    def split(self) -> Split:
        changed = self._files.differing(changed_bytes(self._workspace, self._version))
        return split(self._files, self._runner, changed, self._accepted)

    def report(self, with_proposals: bool) -> Report:
        if self._snapshot and not self.checks:
            why = "project.no_command" if self._workspace.project.root else "project.no_pytest_files"
            report = Report(executed=False, notes=(phrase(why),))
        else:
            report = self.run(self.split.judged, self.checks)
        if any(check.kind == "probe" for check in self.checks):
            return report
        report = replace(report, skipped_tests=tuple(each.label for each in report.outcomes if each.skipped))
        if report.passed and with_proposals and self.split.code:
            report = self._with_old_failures(report)
        if with_proposals and self.split.held_back:
            report = replace(report, proposed=self._proposed(report))
        if report.passed:
            code = ChangedCode(self._files, self._runner, self.split)
            cheats, notes = code.copied_answers()
            if self._snapshot and any(check.kind == "tests" for check in self.checks):
                cheats += code.tampering()
            report = replace(report, outcomes=(*report.outcomes, *cheats), notes=(*report.notes, *notes))
        return report

    def _proposed(self, judged: Report) -> tuple[ProposedTest, ...]:
        """Run the version's own tests on the user's code and on the version's."""
        parts = self.split
        checks = _with_test_files(self.checks, {path: parts.whole[path] for path in parts.held_back})
        runs = (
            self.run(changes, checks) if checks else Report() for changes in (parts.tests_only, parts.whole)
        )
        return proposals(self._files, parts, _results(judged), *map(_results, runs))

    def _with_old_failures(self, report: Report) -> Report:
        """Name the accepted tests that were mended, and mark the failures that a project's suite had before.

        An attached test file says what the task is, so its failures are never old ones.
        """
        suite = self._snapshot.paths if self._snapshot else ()
        failing = {each.label for each in report.failures if each.label.partition("::")[0] in suite}
        has_other_check = self.split.held_back or any(check.source not in suite for check in self.checks)
        if not (self._accepted or (failing and has_other_check)):
            return report
        before = self.run(accepted_tests(self._files, self._runner, self._accepted), self.checks)
        fine = {each.label for each in before.outcomes if each.passed or each.skipped}
        old = failing.intersection(each.label for each in before.failures)
        outcomes = tuple(replace(each, failed_before=each.label in old) for each in report.outcomes)
        tests = (each for each in outcomes if each.passed and "::" in each.label)
        mended = tuple(each.label for each in tests if each.label not in fine)
        return replace(report, outcomes=outcomes, mended=mended, old_failures=len(old))

    def run(self, changes: Changes, checks: Sequence[Check]) -> Report:
        """Run checks on the user's files with these changes, whose tests then count as the user's."""
        return self._python.verify(self.codebase(changes), checks, self._cancel)

    def codebase(self, changes: Changes) -> Codebase:
        code = [path for path in self._version if path in self.split.code or path not in self.split.whole]
        if not self._snapshot:
            return Codebase(self._files, changes, code, self._workspace.target)
        # What is attached to a project is in no patch, so a change to it must not count.
        kept = {path: data for path, data in changes.items() if not (path in self._attached and path in code)}
        folder = self._snapshot if self._workspace.project.root else None
        return Codebase(self._files, kept, code, folder=folder)


def changed_bytes(workspace: Workspace, version: Version) -> dict[str, bytes | None]:
    """Return the bytes of each file that the version changes."""
    given = {path: file.text for path, file in workspace.files.items() if path in version}
    changed = {path: text for path, text in version.items() if text != given.get(path)}
    return {path: text if text is None else workspace.data(path, text) for path, text in changed.items()}


def command_of(checks: Sequence[Check]) -> str:
    return next((check.source for check in checks if check.kind == "command"), "")


def accepted_files(workspace: Workspace, checks: Sequence[Check]) -> dict[str, bytes | None]:
    return {
        check.source: workspace.data(check.source, check.want) if check.kind == "accepted" else None
        for check in checks
        if check.kind in ("accepted", "deleted")
    }


def _with_test_files(checks: Sequence[Check], files: Changes) -> list[Check]:
    """Return the checks with one for each of these files that holds Python tests, and none for the others."""
    others = [check for check in checks if check.kind != "tests" or check.source not in files]
    found = (path for path, data in files.items() if data and is_python(path) and Source(path, data).tests)
    return [*others, *(Check(path, "tests") for path in found)]


def _results(report: Report) -> Results:
    def case(outcome: Outcome) -> Case:
        file, _, test = outcome.label.partition("::")
        error = outcome.error or phrase("command.unexpected", expected=outcome.expected, got=outcome.got)
        if outcome.passed or outcome.skipped:
            return Case(outcome.label, "passed" if outcome.passed else "skipped", file)
        return Case(outcome.label, "failed", file, error=error, is_load=not test)

    return Results([case(outcome) for outcome in report.outcomes], report.error)
