"""A copy of the database that outlives a Space's disk, on a mount where SQLite itself cannot work."""

import logging
import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from .core.errors import InputError, StorageError
from .storage.database import Database
from .storage.repeating import repeating

EVERY_SECONDS = 300.0
RESTORED = (
    "The database was restored from its mirror, which holds no credentials and no copies of projects. "
    "Files that held credentials, and uploaded projects, have to be sent again."
)


@contextmanager
def mirrored(database: Path, mirror: Path, every: float = EVERY_SECONDS) -> Iterator[None]:
    """Restore a missing database, and save it at the start, now and then, and at the end."""
    if mirror.resolve() == database.resolve():
        raise InputError(f"The mirror {mirror} is the database itself. Keep --data-dir on the local disk.")
    if mirror.exists() and not database.exists():
        database.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        _replace(database, by=mirror)
        logging.getLogger(__name__).warning(RESTORED)
    _save(database, mirror)  # a wrong path shows now, while there is nothing to lose
    try:
        with repeating(lambda: _save(database, mirror), every, "The database could not be mirrored"):
            yield
    finally:
        _save(database, mirror)


def _save(database: Path, mirror: Path) -> None:
    with closing(Database(database)) as source, TemporaryDirectory(dir=database.parent) as folder:
        source.copy_to(snapshot := Path(folder) / database.name)
        _replace(mirror, by=snapshot)


def _replace(file: Path, by: Path) -> None:
    """Replace a file by a copy of another, whole or not at all."""
    draft = file.with_name(f"{file.name}.partial")
    try:
        draft.touch(mode=0o600)
        shutil.copyfile(by, draft)
        draft.replace(file)
    except OSError as error:
        raise StorageError(f"Cannot write {file}: {error.strerror}.") from error
