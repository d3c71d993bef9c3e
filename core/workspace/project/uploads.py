"""An uploaded folder or zip, as files by relative POSIX path."""

import io
import posixpath
import re
import stat
import zipfile
import zlib
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from typing import TypeVar

from ...credential_files import is_credential_file
from ...errors import InputError, cause_of
from ...phrases import phrase
from ...text import same_or, storable
from .paths import stays_inside
from .walk import DESKTOP_LITTER, walk

MAX_ZIP_BYTES = 20_000_000
MAX_ENTRIES = 200_000  # with those that are dropped, such as node_modules
MAX_FILES = 5_000
MAX_BYTES = 50_000_000
MAX_PATH_BYTES = 1_000
MAX_GITIGNORE_BYTES = 200_000  # all of them together

_ENCRYPTED, _UTF8_NAME = 0x1, 0x800  # a zip entry's flags
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, NotImplementedError)

Item = TypeVar("Item")


def tidy_upload(files: Mapping[str, bytes]) -> dict[str, bytes]:
    kept = _project_in(files.items(), lambda data, most: data[:most])
    _check_size(map(len, kept.values()))
    return kept


def unzipped(name: str, data: bytes) -> dict[str, bytes]:
    """Return the files of a zip. Only those that are kept are unpacked, and a link becomes a copy."""
    if len(data) > MAX_ZIP_BYTES:
        raise InputError(phrase("upload.zip_too_large", name=name, size=len(data), limit=MAX_ZIP_BYTES))
    with explaining_damage(name), zipfile.ZipFile(io.BytesIO(data)) as archive:
        _check_count(data, len(archive.infolist()))
        return _unpacked(name, archive)


@contextmanager
def explaining_damage(name: str) -> Iterator[None]:
    """Turn what a damaged zip raises into an InputError that names it."""
    try:
        yield
    except InputError:
        raise
    except _DAMAGE as error:
        cause = same_or(str(error), cause_of(error))
        raise InputError(phrase("upload.damaged", name=name, cause=cause)) from error


def _check_count(data: bytes, found: int) -> None:
    """Refuse a zip that lists fewer entries than it claims. One wrong length hides them from zipfile."""
    at = data.rindex(b"PK\x05\x06") + 10
    if int.from_bytes(data[at : at + 2], "little") not in (found % 2**16, 2**16 - 1):
        raise zipfile.BadZipFile(phrase("upload.entries_missing"))


def read_entry(name: str, archive: zipfile.ZipFile, entry: zipfile.ZipInfo, most: int) -> bytes:
    """Unpack at most so many bytes of one file in the zip called `name`."""
    if entry.flag_bits & _ENCRYPTED:
        raise InputError(phrase("upload.needs_password", name=name))
    # For other methods, zipfile unpacks without a bound, whatever size the entry claims.
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise InputError(phrase("upload.unusual_compression", name=name))
    with explaining_damage(name), archive.open(entry) as file:
        return file.read(most)


def _unpacked(name: str, archive: zipfile.ZipFile) -> dict[str, bytes]:
    read = partial(read_entry, name, archive)
    entries = (e for e in archive.infolist() if e.file_size or not e.filename.endswith(("/", "\\")))
    kept = _project_in(((_name_of(entry), entry) for entry in entries), read)
    _check_size(entry.file_size for entry in kept.values())
    links = {path: entry for path, entry in kept.items() if stat.S_ISLNK(entry.external_attr >> 16)}
    files = {path: read(entry, entry.file_size + 1) for path, entry in kept.items() if path not in links}
    targets = {path: read(entry, MAX_PATH_BYTES).decode(errors="replace") for path, entry in links.items()}
    return _with_copies(files, targets)


def _name_of(entry: zipfile.ZipInfo) -> str:
    if not entry.flag_bits & _UTF8_NAME:
        with suppress(UnicodeError):  # macOS writes UTF-8 without saying so
            return entry.filename.encode("cp437").decode()
    return entry.filename


def _with_copies(files: dict[str, bytes], targets: Mapping[str, str]) -> dict[str, bytes]:
    """Add a copy of the file or the folder at which each link ends."""
    ends = {path: posixpath.normpath(posixpath.join(path, "..", target)) for path, target in targets.items()}
    originals = sorted(files)
    for path, end in ends.items():
        if targets[path].startswith("/") or not stays_inside(end):
            raise InputError(phrase("upload.link_outside", path=path))
        for _ in range(8):
            end = ends.get(end, end)
        inside = originals[bisect_left(originals, end + "/") : bisect_left(originals, end + "0")]
        for original in [end] if end in files else inside:
            files[path + original.removeprefix(end)] = files[original]
        if len(files) > MAX_FILES:
            break
    _check_size(map(len, files.values()))
    return files


def _folders_of(paths: Iterable[str]) -> dict[str, dict[str, bool]]:
    """Return the names in each folder, such as "" or "a/b/", each with whether it is a folder too."""
    folders: defaultdict[str, dict[str, bool]] = defaultdict(dict)
    for path in paths:
        folder = ""
        for name in path.split("/"):
            is_folder = folder + name != path
            if folders[folder].setdefault(name, is_folder) != is_folder:
                raise InputError(phrase("upload.file_and_folder", name=name))
            folder += f"{name}/"
        if len(folders) > MAX_ENTRIES:
            raise InputError(phrase("upload.too_many_entries", limit=MAX_ENTRIES))
    return folders


def _project_in(named: Iterable[tuple[str, Item]], read: Callable[[Item, int], bytes]) -> dict[str, Item]:
    """Return the items that belong to the project, by path. `read` gives at most so many bytes of one."""
    items = _unwrapped(_by_path(named))
    room = MAX_GITIGNORE_BYTES

    def rules(path: str) -> bytes:
        nonlocal room
        data = read(items[path], room + 1)
        if (room := room - len(data)) < 0:
            raise InputError(phrase("upload.gitignore_too_large", limit=MAX_GITIGNORE_BYTES))
        return data

    paths = set(walk(_folders_of(items).__getitem__, rules))
    # Credential files come along so that their values can be masked. The snapshot drops the ignored ones.
    folders = {"", *map(posixpath.dirname, paths)} if paths else set()
    paths |= {path for path in items if is_credential_file(path) and posixpath.dirname(path) in folders}
    return {path: items[path] for path in sorted(paths)}


def _by_path(named: Iterable[tuple[str, Item]]) -> dict[str, Item]:
    items: dict[str, Item] = {}
    for name, item in named:
        spelled = name.replace("\\", "/")  # as some Windows tools write it
        path = "/".join(part for part in spelled.split("/") if part not in ("", "."))
        if re.match(r"/|[A-Za-z]:/", spelled) or not stays_inside(path):
            raise InputError(phrase("upload.outside", name=name))
        encoded = path.encode(errors="replace")
        if storable(path) != path or len(encoded) > MAX_PATH_BYTES or re.search(rb"[^/]{256}", encoded):
            raise InputError(phrase("upload.bad_name", name=name[:200]))
        if path in items:
            raise InputError(phrase("upload.path_twice", path=path))
        if len(items) == MAX_ENTRIES:
            raise InputError(phrase("upload.too_many_entries", limit=MAX_ENTRIES))
        if DESKTOP_LITTER.isdisjoint(path.split("/")):
            items[path] = item
    return items


def _unwrapped(items: dict[str, Item]) -> dict[str, Item]:
    """Drop the one folder around all the files, unless it is a Python package."""
    wrapper = next(iter(items), "").partition("/")[0] + "/"
    if wrapper + "__init__.py" in items or not all(path.startswith(wrapper) for path in items):
        return items
    return {path.removeprefix(wrapper): item for path, item in items.items()}


def _check_size(sizes: Iterable[int]) -> None:
    counted = list(sizes)
    if not counted:
        raise InputError(phrase("upload.no_files"))
    if len(counted) > MAX_FILES:
        raise InputError(phrase("upload.too_many_files", limit=MAX_FILES))
    if sum(counted) > MAX_BYTES:
        raise InputError(phrase("upload.too_large", size=sum(counted), limit=MAX_BYTES))
