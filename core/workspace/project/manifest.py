"""What a project holds: each file's hash and mode, each link's target, and what was left out."""

import hashlib
import io
import os
import re
import stat
from functools import cache
from pathlib import Path

import msgspec
from msgspec import Struct

from ...credential_files import is_credential_file
from ...errors import InputError
from ...phrases import Phrase, as_phrase, english, phrase
from ...text import storable
from ..files import MAX_FILE_BYTES, UNDECODABLE, encoding_of, is_binary
from .gitignore import encrypted_in_git
from .listing import listed
from .paths import is_reserved

MAX_FILES = 100_000
MAX_BYTES = 2_000_000_000
MAX_NOTES = 20

_CONTROL = re.compile(r"[\x00-\x1f\x7f]")


class Entry(Struct, frozen=True, array_like=True):
    sha256: str
    mode: int
    is_text: bool  # and small enough to show to a model


class Note(Struct, frozen=True, array_like=True):
    """A phrase taken apart, since JSON would keep only its English."""

    text: str
    id: str
    values: dict[str, str]


class Manifest(Struct, frozen=True):
    files: dict[str, Entry]
    links: dict[str, str]  # to the path from the root at which each ends
    notes: tuple[Note | str, ...]  # an older manifest has plain English
    credential_files: tuple[str, ...] = ()

    def phrases(self) -> tuple[str, ...]:
        return tuple(
            note if isinstance(note, str) else as_phrase(note.text, note.id, note.values)
            for note in self.notes
        )

    def encoded(self) -> bytes:
        return msgspec.json.encode(self, order="sorted")

    def digest(self) -> str:
        return hashlib.sha256(self.encoded()).hexdigest()


def scan(root: Path, private: Path) -> Manifest:
    """Read every file under the resolved path `root`, but none under `private`."""
    notes: list[str] = []
    paths, links = _survey(root, private, notes)
    files = {}
    for path in paths:
        try:
            files[path] = read_entry(root, path, notes)
        except OSError as error:
            notes.append(phrase("snapshot.unreadable_left_out", path=path, cause=error.strerror))
    by_name = (links.get(path, path) for path in (*files, *links) if is_credential_file(path))
    credential_files = files.keys() & {*by_name, *encrypted_in_git(root, files)}
    notes.sort()
    if len(notes) > MAX_NOTES + 1:
        notes[MAX_NOTES:] = [phrase("snapshot.more_left_out", count=len(notes) - MAX_NOTES)]
    stored = tuple(Note(english(n), n.id, n.values) if isinstance(n, Phrase) else n for n in notes)
    return Manifest(files, links, stored, tuple(sorted(credential_files)))


def open_plain(file: str) -> io.FileIO:
    """Open a file to read. Raises OSError if a link or a pipe has taken its place since it was listed."""
    opened = io.FileIO(file, opener=lambda path, flags: os.open(path, flags | os.O_NOFOLLOW | os.O_NONBLOCK))
    opened.seek(0)  # which a pipe refuses
    return opened


def sha256_of(file: str) -> str:
    with open_plain(file) as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest()


def read_entry(root: Path, path: str, notes: list[str]) -> Entry:
    status = os.lstat(file := f"{root}/{path}")
    mode = status.st_mode & 0o777 | stat.S_IRUSR
    if status.st_size > MAX_FILE_BYTES or _CONTROL.search(path):
        return Entry(sha256_of(file), mode, is_text=False)
    with open_plain(file) as opened:
        data = opened.readall()
    try:
        if is_text := not is_binary(data):
            data.decode(encoding_of(path, data))
    except UNDECODABLE:
        notes.append(phrase("snapshot.not_utf8", path=path))
        is_text = False
    return Entry(hashlib.sha256(data).hexdigest(), mode, is_text)


def _survey(root: Path, private: Path, notes: list[str]) -> tuple[list[str], dict[str, str]]:
    """Return the regular files and the links, without reading any, so that too much is refused quickly."""

    @cache
    def is_reachable(folder: str) -> bool:
        real = Path(os.path.realpath(root / folder))
        return real == root / folder and not real.is_relative_to(private)

    paths, links, size = [], {}, 0
    for count, path in enumerate(listed(root, notes), 1):
        if count > MAX_FILES:
            raise InputError(phrase("snapshot.too_many_files", root=root, limit=MAX_FILES))
        if not is_reachable(path.rpartition("/")[0]):
            continue
        try:
            status = os.lstat(f"{root}/{path}")
        except (FileNotFoundError, NotADirectoryError):  # tracked, and deleted since
            continue
        except OSError as error:
            notes.append(phrase("snapshot.unreadable_left_out", path=path, cause=error.strerror))
            continue
        if storable(path) != path:
            notes.append(phrase("snapshot.bad_name_left_out", path=path))
        elif stat.S_ISREG(status.st_mode):
            paths.append(path)
            if (size := size + status.st_size) > MAX_BYTES:
                raise InputError(phrase("snapshot.too_large", root=root, limit=MAX_BYTES))
        elif stat.S_ISLNK(status.st_mode):
            if target := _end_of_link(root, path):
                links[path] = target
            else:
                notes.append(phrase("snapshot.link_left_out", path=path))
        elif not stat.S_ISDIR(status.st_mode):
            notes.append(phrase("snapshot.special_left_out", path=path))
    return paths, links


def _end_of_link(root: Path, path: str) -> str | None:
    target = os.path.relpath(os.path.realpath(root / path), root)
    leaves = target.split("/")[0] == ".." or is_reserved(target) or storable(target) != target
    return None if leaves else target
