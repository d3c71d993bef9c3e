"""The credentials of a project's snapshot, to be masked wherever they turn up."""

import os
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from ...credential_files import Credential, credentials_in, is_credential_file, mask_file
from ..files import MAX_FILE_BYTES
from .manifest import MAX_FILES
from .paths import is_reserved
from .snapshot import Snapshot
from .snapshots import private_folder
from .walk import GENERATED, MARKS_OF_GENERATED

# Files by their path and hash, so that a later run reads only the changed ones.
_WITHOUT_CREDENTIALS: set[tuple[str, str]] = set()


def project_credentials(snapshot: Snapshot, *, with_ignored: bool) -> Iterator[Credential]:
    """Yield the values in the credential files, and those that a pattern finds in the other files."""
    for path in snapshot.texts:
        if (key := (path, snapshot.manifest.files[path].sha256)) not in _WITHOUT_CREDENTIALS:
            yield from (found := credentials_in(snapshot.texts[path], path, is_secret_file=False))
            if not found:
                _WITHOUT_CREDENTIALS.add(key)
    for path in snapshot.credential_files:
        yield from credentials_in(_text_of(snapshot.folder / path), path, is_secret_file=True)
    for file in _unlisted_files(snapshot) if with_ignored else ():
        yield from credentials_in(_text_of(file), file.name, is_secret_file=is_credential_file(str(file)))


def uploaded_credentials(files: Mapping[str, bytes]) -> Iterator[Credential]:
    """Yield the values in an upload's credential files, of which its snapshot may keep none."""
    for path in filter(is_credential_file, files):
        yield from credentials_in(_as_text(files[path]), path, is_secret_file=True)


def is_public(snapshot: Snapshot, value: str) -> bool:
    """Whether a model can read the value in the files anyway, as it can "postgres"."""
    return any(value in text and value in mask_file(text, path) for path, text in snapshot.texts.items())


def _text_of(file: Path) -> str:
    with suppress(OSError):
        if file.is_file() and file.stat().st_size <= MAX_FILE_BYTES:
            return _as_text(file.read_bytes())
    return ""


def _as_text(data: bytes) -> str:
    """Return "" for data that is large or binary."""
    if len(data) > MAX_FILE_BYTES or b"\0" in data:
        return ""
    return data.decode("utf-8-sig", "replace").replace("\r", "")


def _unlisted_files(snapshot: Snapshot) -> Iterator[Path]:
    """Yield the folder's files that the snapshot lacks, the shallowest first, but no installed packages."""
    private, room = private_folder(snapshot.home, snapshot.root), MAX_FILES
    waiting = deque([""])
    while waiting and room > 0:
        folder = waiting.popleft()
        with suppress(OSError), os.scandir(snapshot.root / folder) as found:
            entries = {entry.name: entry for entry in found if not is_reserved(entry.name)}
            if folder and not MARKS_OF_GENERATED.isdisjoint(entries):
                continue
            for name, entry in entries.items():
                if entry.is_dir(follow_symlinks=False):
                    if name not in GENERATED and Path(entry.path) != private:
                        waiting.append(f"{folder}{name}/")
                elif folder + name not in snapshot.paths:
                    room -= 1
                    yield Path(entry.path)
