"""A project's credentials: the files that hold them, and the values to mask wherever they turn up."""

import os
import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from ...filters import MASK, is_generated, looks_secret, mask_credentials, named_credentials
from ..files import MAX_FILE_BYTES
from .credential_files import is_credential_file
from .manifest import MAX_FILES
from .paths import is_reserved
from .snapshot import Snapshot
from .snapshots import private_folder
from .walk import GENERATED, MARKS_OF_GENERATED

_SETTING = re.compile(  # the value is only looked at, since it may hold the next setting
    r"""(?P<name>[\w.-]{1,80}+)["']?[ \t]*[=:][ \t]*
    (?= "(?P<double>[^"\n]{1,300})" | '(?P<single>[^'\n]{1,300})' | (?P<bare>[^\s{\["'].{0,300}) )""",
    re.VERBOSE,
)
_UNNAMED_PASSWORD = re.compile(  # in a .netrc, in a .pgpass, or alone on its line
    r"\bpassword[ \t]+([^\s=:]\S*)|^(?:[^:\s]*:){4}(.+)$|^[ \t]*([^\s=:#\[-][^\s=:]{7,}=*)$", re.MULTILINE
)
_SECRET_NAME = re.compile(r"(?:pass(?:word|wd|phrase)?|pwd?|secret|key|token|salt|pin)[_\d]*$", re.IGNORECASE)
_ORDINARY = re.compile(  # numbers, paths, addresses and switches
    r"[\d.:]*|(?:\w+:|[.~]*)/.*|true|false|none|null|localhost|development|production", re.IGNORECASE
)
_CERTIFICATE = re.compile(r"-----BEGIN CERTIFICATE-----[^-]*")
_WITHOUT_CREDENTIALS: set[str] = set()  # files by their hash, so that a later run reads only the changed ones


class ProjectCredentials:
    """The values in a project's credential files, and those that a pattern finds in its other files."""

    def __init__(self, snapshot: Snapshot, *, with_ignored: bool) -> None:
        self._snapshot = snapshot
        self.values: set[str] = set()
        self.distinctive: set[str] = set()
        self.is_public = cache(self._is_public)
        for path in snapshot.texts:
            if (digest := snapshot.manifest.files[path].sha256) not in _WITHOUT_CREDENTIALS:
                self._add_named(found := named_credentials(snapshot.texts[path]))
                if not found:
                    _WITHOUT_CREDENTIALS.add(digest)
        for path in snapshot.credential_files:
            self._add_file(snapshot.folder / path, holds_credentials=True)
        for file in _unlisted_files(snapshot) if with_ignored else ():
            self._add_file(file, is_credential_file(file.as_posix()))
        self.values = {value for value in self.values if len(value) >= 4 and MASK not in value}
        self.distinctive &= self.values

    def _add_named(self, values: set[str]) -> None:
        self.values |= values
        self.distinctive |= {value for value in values if looks_secret(value, 8)}

    def _add_file(self, file: Path, holds_credentials: bool) -> None:
        try:
            data = file.read_bytes() if file.is_file() and file.stat().st_size <= MAX_FILE_BYTES else b""
        except OSError:  # then the tests cannot read it either
            return
        if b"\0" in data:
            return
        text = data.decode("utf-8-sig", "replace").replace("\r", "")
        self._add_named(named_credentials(text))
        if not holds_credentials:
            return
        text = _CERTIFICATE.sub("", text)
        self._add_named({"".join(groups) for groups in _UNNAMED_PASSWORD.findall(text)})
        self._add_named(set(filter(is_generated, re.findall(r"[\w+/-]{12,}", text.replace("\\n", "\n")))))
        for setting in _SETTING.finditer(text):
            value = setting["double"] or setting["single"] or setting["bare"].partition(" #")[0].strip()
            is_secret = _SECRET_NAME.search(setting["name"])
            if is_secret and (len(value) >= 6 or not _ORDINARY.fullmatch(value)):
                self._add_named({value})
            elif len(value) >= 8 and not _ORDINARY.fullmatch(value):
                self.values.add(value)

    def _is_public(self, value: str) -> bool:
        texts = () if value in self.distinctive else self._snapshot.texts.values()
        return any(value in text and value in mask_credentials(text) for text in texts)


def _unlisted_files(snapshot: Snapshot) -> Iterator[Path]:
    """Yield the folder's files that the snapshot lacks, the shallowest first, but no installed packages."""
    private, room = private_folder(snapshot.home, snapshot.root), MAX_FILES
    waiting = deque([""])
    while waiting and room > 0:
        folder = waiting.popleft()
        with suppress(OSError), os.scandir(snapshot.root / folder) as found:
            entries = {entry.name: entry for entry in found if not is_reserved(entry.name)}
            for name, entry in (
                entries.items() if not folder or MARKS_OF_GENERATED.isdisjoint(entries) else ()
            ):
                if entry.is_dir(follow_symlinks=False):
                    if name not in GENERATED and Path(entry.path) != private:
                        waiting.append(f"{folder}{name}/")
                elif folder + name not in snapshot.paths:
                    room -= 1
                    yield Path(entry.path)
