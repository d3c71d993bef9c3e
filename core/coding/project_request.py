"""The folder or upload that comes with a task: its snapshot, and its own tests."""

import re
import tempfile
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path, PurePosixPath

from ..engine.imported import is_imported
from ..errors import InputError
from ..phrases import phrase
from ..verifiers.base import Check
from ..verifiers.commands.environment import usual_command
from ..verifiers.python.reading.test_files import file_checks
from ..workspace.files import File
from ..workspace.languages.tree import bytes_of
from ..workspace.project.preferences import preferences
from ..workspace.project.revisions import fork_point
from ..workspace.project.snapshot import Snapshot
from ..workspace.project.snapshots import Snapshots
from ..workspace.workspace import Project
from .request import Extras
from .state import CodingRun

_PYTEST_FILE = re.compile(r"test_.*\.py|.*_test\.py|tests?\.py")


def snapshot_for(
    snapshots: Snapshots, extras: Extras, previous: CodingRun | None
) -> tuple[Snapshot | None, str]:
    """The run's snapshot, if it has one, and its folder, which is read again for each run."""
    earlier = previous.state.project if previous and previous.state.project.digest else None
    if previous and earlier and is_imported(previous):  # anyone can write a log that names a folder
        raise InputError(phrase("project.imported"))
    given = extras.project or earlier
    if not (given or extras.upload):
        if extras.names_a_project and extras.since is None:
            raise InputError(phrase("project.unnamed" if extras.test is None else "project.needed"))
        return None, ""
    if isinstance(extras.upload, Mapping):
        snapshot, root = _of_upload(snapshots, extras.upload), ""
    elif isinstance(given, Project) and not given.root:
        snapshot, root = snapshots.open(Path(), given.digest), ""
    else:
        snapshot = snapshots.take(Path(given.root if isinstance(given, Project) else given or ""))
        root = str(snapshot.root)
    if earlier.root != root if earlier else previous and previous.state.offered:
        raise InputError(phrase("project.another"))
    return snapshot, root


def with_revision(extras: Extras, root: str) -> Extras:
    """Refuse a revision that the folder lacks. One that comes with no mode asks for a review."""
    if extras.since is None:
        return extras
    if not root or extras.mode not in (None, "review", "explain"):
        raise InputError(phrase("snapshot.since_needs"))
    fork_point(Path(root), extras.since)
    return extras._replace(mode=extras.mode or "review")


def own_tests(
    snapshot: Snapshot, root: str, test: str | None, earlier: tuple[Check, ...]
) -> tuple[Check, ...]:
    """A folder's test command, or an upload's pytest files: whoever uploads may run no command."""
    if not root:
        if test is not None:
            raise InputError(phrase("project.needed"))
        names = (path for path in snapshot.texts if _PYTEST_FILE.fullmatch(PurePosixPath(path).name))
        return file_checks([File(path, snapshot.texts[path]) for path in names])
    if test is not None and not test.strip():
        raise InputError(phrase("project.empty_command"))
    preferred = preferences(partial(bytes_of, snapshot)).test.strip()
    command = test or command_in(earlier) or preferred or usual_command(snapshot)
    return (Check(command.strip(), "command"),) if command else ()


def command_in(checks: tuple[Check, ...]) -> str | None:
    return next((check.source for check in checks if check.kind == "command"), None)


def beside(snapshot: Snapshot, files: Sequence[File]) -> tuple[File, ...]:
    """The attachments that are not just the project's own files again."""
    for file in files:
        if file.name in snapshot.paths and snapshot.texts.get(file.name) != file.text:
            raise InputError(phrase("project.attachment_name", name=file.name))
    return tuple(file for file in files if file.name not in snapshot.paths)


def _of_upload(snapshots: Snapshots, files: Mapping[str, bytes]) -> Snapshot:
    with tempfile.TemporaryDirectory() as folder:
        for path, data in files.items():
            Path(folder, path).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, path).write_bytes(data)
        return snapshots.take(Path(folder))
