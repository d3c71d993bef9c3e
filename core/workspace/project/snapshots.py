"""The folder in which snapshots are kept.

DIGEST/manifest.json, DIGEST/files/   a snapshot, which appears and goes in one rename
DIGEST/applied-TIME                   a mark for each run whose change was applied
HASH.latest                           the digest last taken of a root, to share unchanged files with
applied/CHAT/                         the records of a chat's applies, for `undo`
users/CHAT                            the digests that a chat has used
scratch/                              the work of whoever holds the lock
"""

import hashlib
import os
import re
import shutil
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec
from filelock import FileLock

from ...errors import GreenroomError, InputError, cause_of
from ...phrases import phrase
from .manifest import Entry, Manifest, open_plain, read_entry, scan, sha256_of
from .paths import is_reserved
from .snapshot import Snapshot

SECONDS_SPARED = 600

_DIGEST = re.compile(r"[0-9a-f]{64}")


@contextmanager
def scratch_in(home: Path) -> Iterator[Path]:
    """Take the lock, and give a path at which nothing is, whatever a killed process left there."""
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    with FileLock(home / "lock"):
        shutil.rmtree(home / "scratch", ignore_errors=True)
        try:
            yield home / "scratch"
        finally:
            shutil.rmtree(home / "scratch", ignore_errors=True)


def private_folder(home: Path, root: Path) -> Path:
    """Return the folder that no snapshot may hold: the data folder, or `home` if the project lies in that."""
    return home if root.is_relative_to(home.parent) else home.parent


class Snapshots:
    def __init__(self, home: Path) -> None:
        """`home` is a folder directly inside the data folder."""
        self.home = home.parent.resolve() / home.name

    def take(self, root: Path) -> Snapshot:
        root = self._project(root)
        try:
            manifest = scan(root, private_folder(self.home, root))
        except OSError as error:
            raise InputError(phrase("snapshot.unreadable", root=root, cause=cause_of(error))) from error
        latest = self.home / f"{hashlib.sha256(bytes(root)).hexdigest()}.latest"
        try:
            with scratch_in(self.home) as scratch:
                if not self._holds(root, manifest.digest()):
                    earlier = self.find(root, latest.read_text()) if latest.exists() else None
                    manifest = self._store(root, manifest, earlier, scratch)
                digest = manifest.digest()
                os.utime(self.home / digest)  # so that `sweep` spares it
                latest.write_text(digest)
        except OSError as error:
            raise GreenroomError(phrase("snapshot.not_saved", root=root, cause=cause_of(error))) from error
        return Snapshot(root, self.home, digest, manifest)

    def open(self, root: Path, digest: str) -> Snapshot:
        if not (snapshot := self.find(Path(os.path.realpath(root)), digest)):
            gone = "snapshot.upload_gone" if root == Path() else "snapshot.copy_gone"
            raise GreenroomError(phrase(gone, root=root))
        return snapshot

    def find(self, root: Path, digest: str) -> Snapshot | None:
        """Return the snapshot, or None if it is damaged or missing, as after a restore from a backup."""
        if _DIGEST.fullmatch(digest):
            with suppress(OSError):
                data = (self.home / digest / "manifest.json").read_bytes()
                if hashlib.sha256(data).hexdigest() == digest and (self.home / digest / "files").is_dir():
                    return Snapshot(root, self.home, digest, msgspec.json.decode(data, type=Manifest))
        return None

    def claim(self, user: str, digest: str) -> None:
        """Keep the snapshot until this chat is released."""
        (self.home / "users").mkdir(mode=0o700, parents=True, exist_ok=True)
        with (self.home / "users" / user).open("a") as claims:
            print(digest, file=claims)

    def release(self, user: str) -> None:
        """Remove the snapshots that only this chat has claimed, and the chat's records of its applies."""
        shutil.rmtree(self.home / "applied" / user, ignore_errors=True)
        if (claims := self.home / "users" / user).exists():
            released = claims.read_text().split()
            claims.unlink()
            self.sweep(released)

    def sweep(self, released: Collection[str] = ()) -> None:
        """Remove the unclaimed snapshots that are released or old. A run may be about to claim a new one."""
        if not self.home.is_dir():
            return
        with scratch_in(self.home) as scratch:
            claimed = {digest for user in self.home.glob("users/*") for digest in user.read_text().split()}
            for path in list(self.home.iterdir()):
                if not _DIGEST.fullmatch(path.name) or path.name in claimed:
                    continue
                if path.name in released or time.time() - path.stat().st_mtime > SECONDS_SPARED:
                    shutil.rmtree(path.rename(scratch))
            for latest in self.home.glob("*.latest"):
                if not (self.home / latest.read_text() / "files").exists():
                    latest.unlink()

    def _project(self, given: Path) -> Path:
        root = Path(os.path.realpath(os.path.expanduser(given)))  # noqa: PTH111  (pathlib's raises)
        if not os.path.lexists(root):
            raise InputError(phrase("snapshot.no_such_folder", folder=given))
        if not root.is_dir():
            raise InputError(phrase("snapshot.not_a_folder", path=given))
        if Path.home().resolve().is_relative_to(root):
            raise InputError(phrase("snapshot.holds_home", root=root))
        if root == self.home.parent or root.is_relative_to(self.home) or is_reserved(root.as_posix()):
            raise InputError(phrase("snapshot.reserved", root=root))
        return root

    def _holds(self, root: Path, digest: str) -> bool:
        saved = self.find(root, digest)
        return saved is not None and all(_has(saved, *file) for file in saved.manifest.files.items())

    def _store(self, root: Path, manifest: Manifest, earlier: Snapshot | None, scratch: Path) -> Manifest:
        """Copy the files and return their manifest, which differs if one has been saved since the scan."""
        folder = scratch / "new/files"
        for parent in {path.rpartition("/")[0] for path in ("", *manifest.files, *manifest.links)}:
            (folder / parent).mkdir(parents=True, exist_ok=True)
        files = {path: _put(root, path, entry, earlier, folder) for path, entry in manifest.files.items()}
        for path, target in manifest.links.items():
            (folder / path).symlink_to(os.path.relpath(folder / target, (folder / path).parent))
        manifest = msgspec.structs.replace(manifest, files=files)
        (scratch / "new/manifest.json").write_bytes(manifest.encoded())
        if not self._holds(root, digest := manifest.digest()):
            with suppress(FileNotFoundError):
                (self.home / digest).rename(scratch / "damaged")
            (scratch / "new").rename(self.home / digest)
        return manifest


def _has(snapshot: Snapshot, path: str, entry: Entry) -> bool:
    """Whether the snapshot really holds that file. A power cut can leave a stored one empty."""
    with suppress(OSError):
        is_listed = snapshot.manifest.files.get(path) == entry
        return is_listed and sha256_of(f"{snapshot.folder}/{path}") == entry.sha256
    return False


def _put(root: Path, path: str, entry: Entry, earlier: Snapshot | None, folder: Path) -> Entry:
    """Store a file, as a link to the earlier snapshot's if that is the same, and return its entry."""
    stored = f"{folder}/{path}"
    if earlier and _has(earlier, path, entry):
        with suppress(OSError):  # not every file system has hard links
            os.link(f"{earlier.folder}/{path}", stored)
            return entry
    with open_plain(f"{root}/{path}") as original, Path(stored).open("xb") as copy:
        shutil.copyfileobj(original, copy)
        os.fchmod(copy.fileno(), entry.mode)
    return entry if sha256_of(stored) == entry.sha256 else read_entry(folder, path, [])
