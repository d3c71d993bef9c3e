"""What a project holds: each file's hash and mode, each link's target, and what was left out."""

import codecs
import hashlib
import io
import os
import re
import stat
import tokenize
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

import msgspec
from msgspec import Struct

from ...credential_files import is_credential_file
from ...errors import InputError
from ...phrases import Phrase, as_phrase, english, phrase
from ...text import storable
from ..files import MAX_FILE_BYTES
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


def text_of(path: str, data: bytes) -> str:
    may_declare = path.endswith(".py") and b"coding" in data  # looking for a declaration is slow
    encoding = tokenize.detect_encoding(io.BytesIO(data).readline)[0] if may_declare else "utf-8-sig"
    return data.decode(encoding).replace("\r\n", "\n").replace("\r", "\n")


def scan(root: Path, private: Path) -> Manifest:
    """Reads every file under `root`, which is resolved, but none under `private`."""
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
    return Manifest(files, links, tuple(map(_stored, notes)), tuple(sorted(credential_files)))


def _stored(note: str) -> Note | str:
    return Note(english(note), note.id, note.values) if isinstance(note, Phrase) else note


def chunks_of(file: str) -> Iterator[bytes]:
    # The flags matter if a link or a pipe has taken the file's place since it was listed.
    descriptor = os.open(file, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    try:
        while chunk := os.read(descriptor, 2**16):
            yield chunk
    finally:
        os.close(descriptor)


def sha256_of(chunks: Iterable[bytes]) -> str:
    digest = hashlib.sha256()
    for chunk in chunks:
        digest.update(chunk)
    return digest.hexdigest()


def read_entry(root: Path, path: str, notes: list[str]) -> Entry:
    status, chunks = os.lstat(f"{root}/{path}"), chunks_of(f"{root}/{path}")
    mode = status.st_mode & 0o777 | stat.S_IRUSR
    if status.st_size > MAX_FILE_BYTES or _CONTROL.search(path):
        return Entry(sha256_of(chunks), mode, is_text=False)
    data = b"".join(chunks)
    return Entry(sha256_of([data]), mode, _is_text(path, data, notes))


def _is_text(path: str, data: bytes, notes: list[str]) -> bool:
    if b"\0" in data and not data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return False
    try:
        text_of(path, data)
    except (SyntaxError, UnicodeError, LookupError):
        notes.append(phrase("snapshot.not_utf8", path=path))
        return False
    return True


def _survey(root: Path, private: Path, notes: list[str]) -> tuple[list[str], dict[str, str]]:
    """The regular files and the links. It reads none, so that too much is refused quickly."""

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
