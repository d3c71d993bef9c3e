"""Writes a change into the user's folder, all of it or none, and takes it back.

Each apply is recorded before it begins, with the bytes of its files before and after. A record that is
marked unfinished is rolled back: that is how an error, Ctrl-C, a kill and `undo` are all handled.
"""

import fcntl
import os
import shutil
import stat
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from ...errors import GreenroomError, InputError, cause_of
from ...phrases import phrase
from ...text import storable
from .manifest import scan
from .paths import STAGING, folders_above, is_reserved, stays_inside
from .snapshot import Snapshot
from .snapshots import private_folder

Changes = Mapping[str, bytes | None]  # None is a file that is not there

_UNFINISHED = "unfinished"


class Applied(Struct, frozen=True):
    """The record of one apply."""

    root: str
    run: float  # when the run whose result it was began
    before: dict[str, bytes | None]
    after: dict[str, bytes | None]
    modes: dict[str, int]  # of the files that were there
    new_folders: list[str]  # the innermost first
    hard_linked: list[str]  # files with another name, under which the old bytes stay


class ProjectFolder:
    """The user's real folder, as one chat writes to it. Hold `locked` to apply or undo."""

    def __init__(self, root: Path, home: Path, chat: str) -> None:
        """`home` is the folder of the snapshots."""
        self.root, self._home, self._records = root, home, home / "applied" / chat

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Wait for any other apply or undo in this folder, also from another data folder."""
        if not self.root.is_dir():
            raise InputError(phrase("snapshot.no_such_folder", folder=self.root))
        descriptor = os.open(self.root, os.O_RDONLY)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            yield
        finally:
            os.close(descriptor)

    def recover(self) -> None:
        """Roll back what a killed apply or undo of any chat has left half done here."""
        for record in self._records.parent.glob(f"*/{_UNFINISHED}"):
            if _read(record).root == str(self.root):
                self._roll_back(record)

    def due(self, snapshot: Snapshot, changes: Changes) -> dict[str, bytes | None]:
        """Return the changes that have yet to be written. Raises InputError if one could lose anything."""
        due = {}
        for path, data in changes.items():
            self._check_path(path, changes)
            if (found := self._bytes_at(path)) == data:
                continue
            if path not in snapshot.manifest.files and found is not None:
                raise InputError(phrase("apply.unseen", path=path))
            if path in snapshot.paths and found != snapshot.read(path):
                raise InputError(phrase("apply.changed", path=path))
            if found is not None and not (self.root / path).stat().st_mode & stat.S_IWUSR:
                raise InputError(phrase("apply.read_only", path=path))
            due[path] = data
        return due

    def changed_since(self, snapshot: Snapshot) -> set[str]:
        """Return the paths that have been saved, added or deleted since the snapshot."""
        now, then = scan(self.root, private_folder(self._home, self.root)), snapshot.manifest
        old, new = (
            {path: (entry.sha256, entry.mode) for path, entry in each.files.items()} | each.links
            for each in (then, now)
        )
        return {path for path, _ in old.items() ^ new.items()}

    def apply(self, snapshot: Snapshot, changes: Changes, run: float = 0.0) -> Applied:
        """Write the changes, which were made on that snapshot. A file that is already as wanted is left."""
        self.recover()
        after = self.due(snapshot, changes)
        before = {path: snapshot.read(path) if path in snapshot.paths else None for path in after}
        found = {path: (self.root / path).stat() for path in after if path in snapshot.paths}
        folders = {folder for path in after for folder in folders_above(path)}
        applied = Applied(
            str(self.root),
            run,
            before,
            after,
            {path: stat.S_IMODE(status.st_mode) for path, status in found.items()},
            sorted((folder for folder in folders if not (self.root / folder).exists()), reverse=True),
            [path for path, status in found.items() if status.st_nlink > 1],
        )
        if not after:
            return applied
        record = self._records / _UNFINISHED
        try:
            self._records.mkdir(mode=0o700, parents=True, exist_ok=True)
            _write_new(self._records / "draft", msgspec.msgpack.encode(applied), 0o600).replace(record)
            self._replace(before, after, applied.modes)
            record.replace(self._records / f"{len(self._history()):06}")
        except BaseException as error:
            self.recover()
            if isinstance(error, OSError):
                raise GreenroomError(phrase("apply.undone", cause=cause_of(error))) from error
            raise
        for path in (path for path, data in after.items() if data is None):
            with suppress(OSError):  # as with git, a folder goes with its last file
                for folder in folders_above(path):
                    (self.root / folder).rmdir()
        return applied

    def last_applied(self) -> Applied | None:
        """Return the chat's last apply that has not been undone."""
        return _read(history[-1]) if (history := self._history()) else None

    def undo(self) -> Applied:
        """Take back the last apply, or finish taking back a killed one."""
        record = self._records / _UNFINISHED
        if not record.exists():
            self.recover()
            if not (applied := self.last_applied()):
                raise InputError(phrase("undo.nothing"))
            for path in applied.after:
                if not (self._holds(path, applied.after[path]) or self._holds(path, applied.before[path])):
                    raise InputError(phrase("undo.changed", path=path))
            self._history()[-1].replace(record)
        return self._roll_back(record)

    def _history(self) -> list[Path]:
        return sorted(self._records.glob("[0-9]*"))

    def _roll_back(self, record: Path) -> Applied:
        """Put back each file that holds what the apply wrote. One that has been saved since is the user's."""
        applied = _read(record)
        written = {path: data for path, data in applied.after.items() if self._holds(path, data)}
        try:
            shutil.rmtree(self.root / STAGING, ignore_errors=True)
            if written:
                self._replace(written, {path: applied.before[path] for path in written}, applied.modes)
        except OSError as error:
            raise GreenroomError(phrase("undo.failed", cause=cause_of(error))) from error
        for folder in applied.new_folders:
            with suppress(OSError):
                (self.root / folder).rmdir()
        record.unlink()
        return applied

    def _replace(self, old: Changes, new: Changes, modes: Mapping[str, int]) -> None:
        """Stage every file, and then rename each into place, so that each is whole at every moment."""
        staging = self.root / STAGING
        shutil.rmtree(staging, ignore_errors=True)
        try:
            staging.mkdir(mode=0o700)
            (staging / ".gitignore").write_text("*\n")
            staged = {
                path: _write_new(staging / str(number), data, modes.get(path))
                for number, (path, data) in enumerate(new.items())
                if data is not None
            }
            for path in new:
                file = self.root / path
                if not self._holds(path, old[path]):  # an editor may have saved it meanwhile
                    raise InputError(phrase("apply.changed", path=path))
                if path not in staged:
                    file.unlink()
                    continue
                if file.exists():
                    _copy_owner_and_mode(file, staged[path])
                file.parent.mkdir(parents=True, exist_ok=True)
                staged[path].replace(file)
        finally:
            shutil.rmtree(staging, ignore_errors=True)

    def _check_path(self, path: str, changes: Changes) -> None:
        if not stays_inside(path) or storable(path) != path:
            raise InputError(phrase("apply.outside", path=path))
        if is_reserved(path) or (self.root / path).is_relative_to(private_folder(self._home, self.root)):
            raise InputError(phrase("apply.reserved", path=path))
        if any(folder in changes for folder in folders_above(path)):
            raise InputError(phrase("apply.file_and_folder", path=path))

    def _holds(self, path: str, data: bytes | None) -> bool:
        with suppress(InputError):
            return self._bytes_at(path) == data
        return False

    def _bytes_at(self, path: str) -> bytes | None:
        """Read a plain file, or return None if nothing is there. Raises InputError for anything else."""
        file = self.root / path
        if os.path.realpath(file) != str(file):
            raise InputError(phrase("apply.link", path=path))
        try:
            if not stat.S_ISREG(file.lstat().st_mode):
                raise InputError(phrase("apply.not_plain", path=path))
            return file.read_bytes()
        except FileNotFoundError:
            return None
        except OSError as error:
            raise InputError(phrase("apply.unusable", path=path, cause=error.strerror)) from error


def _read(record: Path) -> Applied:
    return msgspec.msgpack.decode(record.read_bytes(), type=Applied)


def _write_new(path: Path, data: bytes, mode: int | None) -> Path:
    with path.open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    if mode is not None:
        path.chmod(mode)
    return path


def _copy_owner_and_mode(original: Path, staged: Path) -> None:
    with suppress(PermissionError):
        os.chown(staged, original.stat().st_uid, original.stat().st_gid)
    shutil.copystat(original, staged)
    os.utime(staged)  # or a build would take its old output for fresh
