"""Judges a version of any workspace. Each check goes to the runner for its kind."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from threading import Event as Flag

from msgspec.structs import replace

from ..errors import InputError
from ..phrases import phrase
from ..sandbox.child import CancelledError
from ..sandbox.sandbox import Sandbox
from ..workspace.project.snapshot import Snapshot
from ..workspace.project.snapshots import Snapshots
from ..workspace.workspace import Project, Version, Workspace
from .base import Check, Outcome, Report, Scrutiny
from .commands.reach import reach
from .commands.runner import CommandRunner, Verification, files_of
from .commands.shell import Shell
from .commands.trial import Covered
from .python.examining.examiner import Lines, examine
from .python.verifier import PythonVerifier
from .subject import PythonSubject, accepted_files, changed_bytes, command_of


class ProjectVerifier:
    def __init__(self, snapshots: Snapshots, runner: CommandRunner, sandbox: Sandbox) -> None:
        self.snapshots, self._runner, self.shell = snapshots, runner, Shell(runner.sandbox)
        self._python = PythonVerifier(sandbox, runner.sandbox)

    def snapshot(self, project: Project) -> Snapshot:
        return self.snapshots.open(Path(project.root), project.digest)

    def verify(self, workspace: Workspace, version: Version, checks: Sequence[Check], cancel: Flag) -> Report:
        """The outcomes of Python checks come first. Raises InputError if the test command cannot start."""
        snapshot, command = self._snapshot_of(workspace), command_of(checks)
        subject = PythonSubject(workspace, snapshot, version, checks, self._python, cancel)
        if not command:
            return subject.report(with_proposals=True)
        if not (snapshot and workspace.project.root):  # only the owner of a folder may run commands
            raise InputError(phrase("project.needed"))
        changed = changed_bytes(workspace, version)
        report = self._runner.run(snapshot, changed, command, cancel, accepted_files(workspace, checks))
        if not (subject.checks and report.executed):
            return report
        other = subject.report(with_proposals=False)
        return replace(
            report,
            outcomes=(*other.outcomes, *(each for each in report.outcomes if each not in other.outcomes)),
            error=report.error or other.error,
            notes=tuple(dict.fromkeys((*report.notes, *other.notes))),
            skipped_tests=(*report.skipped_tests, *other.skipped_tests),
        )

    def still_failing(
        self,
        workspace: Workspace,
        version: Version,
        checks: Sequence[Check],
        labels: Sequence[str],
        cancel: Flag,
    ) -> Report | None:
        """Run only the command's tests with these labels, which is a quick way to rule a draft out.

        Return a failing, `partial` report if none of them passes. After None, only `verify` can tell.
        """
        if command_of(checks) and workspace.project.root and self._runner.sandbox.status.mode != "off":
            with suppress(CancelledError, InputError):
                tests = self._verification(workspace, checks, cancel)
                return tests.still_failing(changed_bytes(workspace, version), labels)
        return None

    def covered(
        self, workspace: Workspace, version: Version, checks: Sequence[Check], cancel: Flag
    ) -> Covered:
        """Return the Python lines that each of the command's tests runs, if they are quick."""
        with suppress(CancelledError):
            return self._verification(workspace, checks, cancel).covered(changed_bytes(workspace, version))
        return {}

    def examine(
        self,
        workspace: Workspace,
        version: Version,
        checks: Sequence[Check],
        calls: Sequence[str],
        lines: Lines,
        cancel: Flag,
    ) -> tuple[tuple[Outcome, ...], Scrutiny]:
        """Return what the calls give, and how closely the checks hold those lines.

        A folder's tests are too slow to run again for each mutant, so they give only the lines that ran.
        """
        snapshot, command = self._snapshot_of(workspace), command_of(checks)
        subject = PythonSubject(workspace, snapshot, version, checks, self._python, cancel)
        if not (snapshot and workspace.project.root):
            judged = subject.codebase(subject.split.judged)
            return examine(self._python.sandbox, judged, subject.checks, calls, lines, cancel)
        setup = [check for check in checks if check.kind in ("setup", "example") and not check.want]
        probes = [*setup, *(Check(call, "probe") for call in calls)]
        outcomes = subject.run(subject.split.judged, probes).outcomes[-len(calls) :] if calls else ()
        if not command:
            return outcomes, Scrutiny()
        code = {path: rows for path, rows in lines.items() if path not in subject.split.held_back}
        with suppress(CancelledError):
            tests = self._verification(workspace, checks, cancel)
            return outcomes, reach(tests, files_of(snapshot), changed_bytes(workspace, version), code)
        return outcomes, Scrutiny()

    def _verification(self, workspace: Workspace, checks: Sequence[Check], cancel: Flag) -> Verification:
        snapshot, accepted = self.snapshot(workspace.project), accepted_files(workspace, checks)
        return self._runner.verification(snapshot, command_of(checks), cancel, accepted)

    def _snapshot_of(self, workspace: Workspace) -> Snapshot | None:
        return self.snapshot(workspace.project) if workspace.project.digest else None
