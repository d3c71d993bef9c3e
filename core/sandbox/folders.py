"""Makes, measures and removes the folders in which untrusted code writes."""

import fcntl
import math
import os
import shutil
import subprocess
import tempfile
import weakref
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path

_PREFIX = "greenroom-copy-"


class ScratchFolder:
    """A temporary folder that is locked while this process lives, so that `clear_abandoned` spares it."""

    def __init__(self) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix=_PREFIX)).resolve()
        lock = os.open(self.folder, os.O_RDONLY)
        fcntl.flock(lock, fcntl.LOCK_EX)
        self.discard = weakref.finalize(self, _discard, self.folder, lock)

    def __enter__(self) -> Path:
        return self.folder

    def __exit__(self, *_: object) -> None:
        self.discard()


def clear_abandoned() -> None:
    """Remove the scratch folders of processes that were killed."""
    for folder in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        with suppress(OSError):
            lock = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
            try:
                # An empty one may be new, and not locked yet.
                if os.fstat(lock).st_uid == os.getuid() and any(folder.iterdir()):
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    remove(folder)
            finally:
                os.close(lock)


def _discard(folder: Path, lock: int) -> None:
    remove(folder)
    os.close(lock)


def entries_below(folder: Path) -> Iterator[tuple[str, os.stat_result]]:
    """Yield the relative path and the status of all that a folder holds. No link is followed."""
    pending = [""]
    while pending:
        parent = pending.pop()
        with suppress(FileNotFoundError, NotADirectoryError):  # removed meanwhile
            for entry in list(os.scandir(f"{folder}/{parent}")):
                yield parent + entry.name, entry.stat(follow_symlinks=False)
                if entry.is_dir(follow_symlinks=False):
                    pending.append(f"{parent}{entry.name}/")


def holds_more_than(folders: Iterable[Path], size: int, entries: float = math.inf) -> bool:
    """Return whether the folders hold more than that many bytes or entries."""
    try:
        for _, status in chain.from_iterable(map(entries_below, folders)):
            size, entries = size - max(status.st_size, status.st_blocks * 512), entries - 1
            if size < 0 or entries < 0:
                return True
    except OSError:
        return True  # too deep or unreadable: it could hide anything
    return False


def remove(folder: Path) -> None:
    try:
        shutil.rmtree(folder)
    except (OSError, RecursionError):  # folders without permissions, or nested beyond Python's stack
        for command in (["chmod", "-R", "u+rwx"], ["rm", "-rf"]):
            subprocess.run([*command, folder], capture_output=True, check=False)
