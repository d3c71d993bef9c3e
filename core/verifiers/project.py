"""Judges a version of a project: by its test command, or an upload by its pytest files."""

from collections.abc import Sequence
from pathlib import Path
from threading import Event as Flag

from ..phrases import phrase
from ..workspace.files import File, decoded
from ..workspace.project.snapshot import Snapshot
from ..workspace.project.snapshots import Snapshots
from ..workspace.python.syntax import parse
from ..workspace.workspace import Project, Version, Workspace
from .base import Check, Outcome, Report, Scrutiny, Spot, Verifier
from .commands.runner import CommandRunner
from .commands.trial import Covered
from .python.examining.examiner import Examiner, Lines
from .python.examining.marks import own_lines, statements_in


class ProjectVerifier:
    def __init__(
        self, snapshots: Snapshots, runner: CommandRunner, python: Verifier, examiner: Examiner
    ) -> None:
        self.snapshots, self._runner, self._python, self._examiner = snapshots, runner, python, examiner

    def snapshot(self, project: Project) -> Snapshot:
        return self.snapshots.open(Path(project.root), project.digest)

    def verify(self, workspace: Workspace, version: Version, checks: Sequence[Check], cancel: Flag) -> Report:
        """Raises InputError if the test command cannot start."""
        if not workspace.project.digest:
            return self._python.verify(workspace, version, checks, cancel)
        snapshot = self.snapshot(workspace.project)
        if not checks:
            why = "project.no_command" if workspace.project.root else "project.no_pytest_files"
            return Report(executed=False, notes=(phrase(why),))
        if checks[-1].kind == "command":
            return self._runner.run(snapshot, changed_bytes(workspace, version), checks[-1].source, cancel)
        return self._python.verify(_whole(snapshot), version, checks, cancel)

    def covered(self, workspace: Workspace, version: Version, command: str, cancel: Flag) -> Covered:
        snapshot = self.snapshot(workspace.project)
        return self._runner.covered(snapshot, changed_bytes(workspace, version), command, cancel)

    def examine(
        self,
        workspace: Workspace,
        version: Version,
        checks: Sequence[Check],
        calls: Sequence[str],
        lines: Lines,
        cancel: Flag,
    ) -> tuple[tuple[Outcome, ...], Scrutiny]:
        lines = {path: rows for path, rows in lines.items() if path.endswith(".py")}
        if workspace.project.digest:
            return (), self._scrutiny(workspace, version, checks, lines, cancel)
        return self._examiner.examine(workspace, version, checks, calls, lines, cancel)

    def _scrutiny(
        self,
        workspace: Workspace,
        version: Version,
        checks: Sequence[Check],
        lines: Lines,
        cancel: Flag,
    ) -> Scrutiny:
        """A command is too slow to run again for each mutant, so it gives only the lines that ran."""
        snapshot, texts = self.snapshot(workspace.project), workspace.texts(version)
        if not workspace.project.root:
            return self._examiner.examine(_whole(snapshot), version, checks, (), lines, cancel)[1]
        spans = [
            (path, own_lines(each))
            for path in lines
            for each in statements_in(parse(texts[path]), lines[path])
        ]
        changed, command = changed_bytes(workspace, version), checks[-1].source
        if not (spans and (tests := self._runner.covered(snapshot, changed, command, cancel, list(lines)))):
            return Scrutiny()
        ran = {(path, row) for test in tests.values() for path, rows in test.items() for row in rows}
        unreached = (
            Spot(path, rows[0]) for path, rows in spans if not any((path, row) in ran for row in rows)
        )
        return Scrutiny(len(spans), unreached=tuple(unreached))


def _whole(snapshot: Snapshot) -> Workspace:
    return Workspace(_file(snapshot, path) for path in snapshot.paths)


def changed_bytes(workspace: Workspace, version: Version) -> dict[str, bytes | None]:
    given = workspace.all_texts(None)
    changed = {path: text for path, text in version.items() if text != given.get(path)}
    return {path: text if text is None else workspace.data(path, text) for path, text in changed.items()}


def _file(snapshot: Snapshot, path: str) -> File:
    """Latin-1 carries any bytes as they are."""
    data = snapshot.read(path)
    return decoded(path, data) if path in snapshot.texts else File(path, data.decode("latin-1"), "latin-1")
