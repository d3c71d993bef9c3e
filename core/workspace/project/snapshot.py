"""A project as it was when a run started."""

import hashlib
import posixpath
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

from ...errors import GreenroomError
from ...phrases import phrase
from ..files import encoding_of
from .manifest import Manifest, open_plain
from .paths import stays_inside


class Snapshot:
    """A copy of a project's files in `folder`. Nobody writes to it, since other snapshots share its files."""

    def __init__(self, root: Path, home: Path, digest: str, manifest: Manifest) -> None:
        self.root, self.home, self.digest, self.manifest = root, home, digest, manifest
        self.folder = home / digest / "files"
        self.paths: Collection[str] = dict.fromkeys(sorted([*manifest.files, *manifest.links])).keys()
        self.notes = manifest.phrases()
        self.credential_files = frozenset(manifest.credential_files)
        self.texts: Mapping[str, str] = _Texts(self)

    def applied_by(self, began: float) -> Path:
        """Return the path of the mark that the result of the run that began then was applied."""
        return self.home / self.digest / f"applied-{began!r}"

    def target(self, path: str) -> str:
        """Return where the path ends if it is a link or lies behind one, and else the path itself."""
        if not stays_inside(path):
            return path
        reached = ""
        for name in path.split("/"):
            reached = posixpath.normpath(posixpath.join(reached, name))
            reached = self.manifest.links.get(reached, reached)
        return reached

    def read(self, path: str) -> bytes:
        """Return a file's bytes. A link reads as its target."""
        file = path if path in self.manifest.files else self.target(path)
        if not (entry := self.manifest.files.get(file)):
            raise GreenroomError(phrase("snapshot.no_such_file", path=path))
        try:
            with open_plain(f"{self.folder}/{file}") as stored:
                data = stored.readall()
        except OSError as error:
            why = phrase("snapshot.copy_unreadable", path=path, cause=error.strerror)
            raise GreenroomError(why) from error
        if hashlib.sha256(data).hexdigest() != entry.sha256:
            raise GreenroomError(phrase("snapshot.copy_damaged", path=path))
        return data


class _Texts(Mapping[str, str]):
    """The files fit to show to a model. Each is read when it is asked for, and none is held in memory."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._read = snapshot.read
        texts = {path for path, entry in snapshot.manifest.files.items() if entry.is_text}
        self._paths = dict.fromkeys(sorted(texts - snapshot.credential_files))

    def __getitem__(self, path: str) -> str:
        if path not in self._paths:
            raise KeyError(path)
        data = self._read(path)
        return data.decode(encoding_of(path, data)).replace("\r\n", "\n").replace("\r", "\n")

    def __contains__(self, path: object) -> bool:
        return path in self._paths

    def __iter__(self) -> Iterator[str]:
        return iter(self._paths)

    def __len__(self) -> int:
        return len(self._paths)
