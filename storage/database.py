"""The SQLite file, shared safely between threads and between processes."""

import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from threading import RLock
from typing import Any, TypeVar

import msgspec
import sqlite_utils
from filelock import FileLock

from ..core.errors import InputError, StorageError
from ..core.phrases import phrase, sentences
from ..core.workspace.project.snapshots import Snapshots
from .migrations import migrations

SCRUBBED_AT_ONCE = 32 * 2**20  # bytes; rewriting takes about 10 ms a megabyte, and every run waits

Record = TypeVar("Record", bound=msgspec.Struct)


def owned_by(owners: Sequence[str] | None) -> str:
    """Return the condition that takes these owners as its values. None stands for anyone."""
    return "TRUE" if owners is None else f"owner IN ({', '.join('?' * len(owners))})"


class Database:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = RLock()
        self._has_remnants = False
        with self.explaining_errors():
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            connection = sqlite3.connect(path, timeout=30, check_same_thread=False)
            self._db = sqlite_utils.Database(connection, execute_plugins=False)
            # Switching to WAL does not wait for other processes, so those starting together take turns.
            with FileLock(path.with_suffix(".lock")):
                self._refuse_if_newer()
                self._db.enable_wal()
                migrations.apply(self._db)
            self._db.execute("PRAGMA synchronous = NORMAL")
            self._db.execute("PRAGMA foreign_keys = ON")
            self._db.execute("PRAGMA secure_delete = ON")

    @contextmanager
    def reading(self) -> Iterator[sqlite_utils.Database]:
        with self._lock, self.explaining_errors():
            yield self._db

    @contextmanager
    def transaction(self) -> Iterator[sqlite_utils.Database]:
        """Write all or nothing. IMMEDIATE, as a deferred one that has read cannot wait to write."""
        with self.reading() as db:
            db.conn.execute("BEGIN IMMEDIATE")
            try:
                yield db
                db.conn.commit()
            finally:
                db.conn.rollback()

    @contextmanager
    def explaining_errors(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            cause = error.strerror if isinstance(error, OSError) else error
            raise StorageError(phrase("storage.cannot_use", path=self.path, cause=cause)) from error

    def rows(self, query: str, *values: object) -> list[Any]:
        with self.reading() as db:
            return db.execute(query, values).fetchall()

    def records(self, shape: type[Record], source: str, *values: object) -> list[Record]:
        """Read rows as Structs whose fields are columns. `source` is the query from its table's name on."""
        fields = shape.__struct_fields__
        rows = self.rows(f"SELECT {', '.join(fields)} FROM {source}", *values)
        return [msgspec.convert(dict(zip(fields, row, strict=True)), shape, strict=False) for row in rows]

    def write(self, statement: str, *values: object) -> int:
        """Run one statement as a transaction, and return how many rows it changed."""
        with self.transaction() as db:
            return db.execute(statement, values).rowcount

    def mark_used(self, table: str, where: str, *values: object) -> None:
        """Restart the retention period of these rows. On a full disk, reading must still work."""
        with suppress(StorageError):
            self.write(f"UPDATE {table} SET used = ? WHERE {where}", time.time(), *values)

    def lock_file(self, id: str) -> Path:
        """Return the lock file of a chat or a benchmark."""
        return self.path.parent / "locks" / id

    @property
    def snapshots(self) -> Snapshots:
        return Snapshots(self.path.parent / "snapshots")

    def secrets_file(self, id: str) -> Path:
        """Return the file of a chat's credentials. It is apart, so that no backup or mirror holds them."""
        return self.path.parent / "secrets" / f"{id}.json"

    def left_out_of_copies(self) -> str:
        """Say what lies beside the database and so is in no copy of it. Empty if nothing does."""
        secrets, snapshots = self.path.parent / "secrets", self.snapshots.home
        found = {
            "storage.credentials_left_out": (secrets, len(list(secrets.glob("*.json")))),
            "storage.projects_left_out": (snapshots, len(list(snapshots.glob("users/*")))),
        }
        return sentences(*(phrase(id, folder=at, count=count) for id, (at, count) in found.items() if count))

    def scrub(self) -> None:
        """Remove what is left of deleted rows, by rewriting the file.

        SQLite overwrites a row, but not its copies in the write-ahead log or on pages that it once left.
        """
        with self.reading() as db:
            self._has_remnants = True
            if self.path.stat().st_size <= SCRUBBED_AT_ONCE:
                self._rewrite()
            db.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def copy_to(self, path: Path) -> None:
        """Write a whole copy, even while runs write. Copying the file would miss the latest rows."""
        try:
            path.touch(mode=0o600, exist_ok=False)
        except OSError as error:
            raise InputError(f"Cannot create {path}: {error.strerror}.") from error
        try:
            with self._lock, closing(sqlite3.connect(path)) as copy:
                self._db.conn.backup(copy)
        except sqlite3.Error as error:
            path.unlink()
            raise StorageError(f"Cannot write {path}: {error}.") from error

    def damage(self) -> str:
        """Describe the damage to the file, or return "" if it is sound."""
        with self._lock:
            try:
                (verdict,) = self._db.execute("PRAGMA integrity_check(1)").fetchone()
            except sqlite3.DatabaseError as error:
                return str(error)
        return "" if verdict == "ok" else " ".join(verdict.split())

    def close(self) -> None:
        with self._lock:
            if self._has_remnants:
                self._rewrite()
            self._db.close()

    def _rewrite(self) -> None:
        with suppress(sqlite3.OperationalError):  # on a full disk, deleting must still work
            self._db.vacuum()
            self._has_remnants = False

    def _refuse_if_newer(self) -> None:
        known = migrations.pending(sqlite_utils.Database(memory=True, execute_plugins=False))
        if {each.name for each in migrations.applied(self._db)} - {each.name for each in known}:
            self._db.close()
            raise StorageError(
                f"The database {self.path} was written by a newer Greenroom. "
                "Upgrade, or choose another folder with --data-dir."
            )
