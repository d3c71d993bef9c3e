"""Copies of a project for commands to run in. A copy is made once, and put back as it was after each use."""

import os
import shutil
import stat
import subprocess
import threading
from collections.abc import Hashable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from ...errors import InputError
from ...phrases import phrase
from ..folders import ScratchFolder, clear_abandoned, entries_below, remove

IDLE_COPIES = 4
_Stamp = tuple[int, int, int, int]  # mode, inode, size, and the time of change, which no program can set


class Link(NamedTuple):
    target: str


Extra = Path | Link | bytes  # a file to copy or a folder to make, a link, or the bytes of a new file


class Scratch(ScratchFolder):
    """A copy, and the folders that go with it. Only `cache` keeps what a command left in it.

    The copy lies at the path `inside` ("" or "a/b/") of the folder `top`, to which `extras` are added.
    """

    def __init__(self, source: Path, inside: str = "", extras: Mapping[str, Extra] | None = None) -> None:
        self._source, self._inside, self._extras = source, inside, extras or {}
        super().__init__()
        self.top, self.cache = self.folder / "project", self.folder / "cache"
        self.copy = self.top / inside
        self._emptied = [self.folder / name for name in ("home", "tmp", "reports", "tools", "work")]
        self.home, self.temporary, self.reports, self.tools, self.work = self._emptied
        for folder in (self.copy, self.cache, *self._emptied):
            folder.mkdir(parents=True)
        # These files get the present time and the extras keep theirs, so no build is newer than its source.
        copied = subprocess.run(["cp", "-RP", f"{source}/.", self.copy], capture_output=True, check=False)
        if copied.returncode:
            raise OSError(copied.stderr.decode(errors="replace"))
        self._clean = _stamps(self.top)
        for path in [path for path in self._clean if path.endswith(".pyc") and "__pycache__/" in path]:
            (self.top / path).unlink()
            del self._clean[path]
        if self._extras:
            self._add_extras()
        self._touched: dict[str, _Stamp | None] | None = None

    def _add_extras(self) -> None:
        """Add the extras, except where the snapshot has a file or a link in the way."""
        occupied = {path for path, stamp in self._clean.items() if not stat.S_ISDIR(stamp[0])}
        self._extras = {
            name: extra
            for name, extra in self._extras.items()
            if name not in self._clean and occupied.isdisjoint(map(str, PurePosixPath(name).parents))
        }
        for name in self._extras:
            (self.top / name).parent.mkdir(parents=True, exist_ok=True)
            with suppress(FileNotFoundError, PermissionError):  # the user has removed it, or cannot read it
                self._put(name)
        self._clean = _stamps(self.top)

    def _put(self, name: str) -> None:
        """Make a path of the clean copy, from the extras or else from the source."""
        path = self.top / name
        match self._extras.get(name):
            case None:
                shutil.copy(self._source / name.removeprefix(self._inside), path, follow_symlinks=False)
            case Link(target):
                path.symlink_to(target)
            case bytes(data):
                path.write_bytes(data)
            case Path() as real if real.is_dir():
                path.mkdir(exist_ok=True)
            case real:
                shutil.copy2(real, path)

    def write(self, changed: Mapping[str, bytes | None]) -> None:
        """Write or delete (None) these files. Raises InputError for a path that leads out of the copy."""
        for name, data in sorted(changed.items(), key=lambda item: item[1] is not None):
            path, parts = self.copy / name, PurePosixPath(name).parts
            if not parts or ".." in parts or name.startswith("/") or path.parent.resolve() != path.parent:
                raise InputError(phrase("command.path_outside", path=name))
            mode = self._clean.get(self._inside + name, (0,))[0]
            try:
                path.unlink(missing_ok=True)
                if data is not None:
                    path.parent.mkdir(parents=True, exist_ok=True)
                    path.write_bytes(data)
                    path.chmod(stat.S_IMODE(mode) if stat.S_ISREG(mode) else 0o644)
            except (IsADirectoryError, NotADirectoryError, FileExistsError) as error:
                raise InputError(phrase("command.file_and_folder", path=name)) from error

    def touched(self) -> Mapping[str, _Stamp | None]:
        """Return what was written, made or removed (None) in the copy. Ask once the command has ended."""
        touched, inside = self._touched_in_top().items(), self._inside
        return {path.removeprefix(inside): stamp for path, stamp in touched if path.startswith(inside)}

    def _touched_in_top(self) -> Mapping[str, _Stamp | None]:
        if self._touched is None:
            now = _stamps(self.top)
            self._touched = {path: now.get(path) for path, _ in now.items() ^ self._clean.items()}
        return self._touched

    def restore(self) -> None:
        """Undo all changes to the copy, and empty its other folders but `cache`. Raises OSError."""
        touched = sorted(self._touched_in_top().items())
        for name, now in reversed(touched):
            if now and stat.S_ISDIR(now[0]):
                (self.top / name).rmdir()
            elif now:
                (self.top / name).unlink()
        for name, _ in touched:
            if name in self._clean:
                self._put(name)
                self._clean[name] = _stamp((self.top / name).lstat())
        for folder in self._emptied:
            remove(folder)
            folder.mkdir()
        self._touched = None


class Scratches:
    """Keeps a few copies between uses. Thread-safe."""

    def __init__(self) -> None:
        self._idle: list[tuple[Hashable, Scratch]] = []
        self._lock = threading.Lock()

    @contextmanager
    def borrow(
        self, source: Path, key: Hashable, inside: str = "", extras: Mapping[str, Extra] | None = None
    ) -> Iterator[Scratch]:
        """Lend a copy. It is used again for the same source and key, so the key must cover the extras."""
        with self._lock:
            places = [place for place, (kept, _) in enumerate(self._idle) if kept == (source, key)]
            scratch = self._idle.pop(places[-1])[1] if places else None
        if not scratch:
            clear_abandoned()
            scratch = Scratch(source, inside, extras)
        try:
            yield scratch
        finally:
            self._keep(scratch, (source, key))

    def _keep(self, scratch: Scratch, key: Hashable) -> None:
        try:
            scratch.restore()
        except (OSError, RecursionError):  # a folder was removed or locked, so a new copy is simpler
            scratch.discard()
            return
        with self._lock:
            self._idle.append((key, scratch))
            oldest = self._idle.pop(0)[1] if len(self._idle) > IDLE_COPIES else None
        if oldest:  # removing a large copy takes a while, and nobody needs to wait for it
            threading.Thread(target=oldest.discard).start()


def _stamps(folder: Path) -> dict[str, _Stamp]:
    return {path: _stamp(status) for path, status in entries_below(folder)}


def _stamp(status: os.stat_result) -> _Stamp:
    if stat.S_ISDIR(status.st_mode):
        return status.st_mode, 0, 0, 0
    return status.st_mode, status.st_ino, status.st_size, status.st_ctime_ns
