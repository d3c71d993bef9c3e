"""Runs a script in the sandbox for what it prints and the files that it leaves."""

import re
import stat
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from threading import Event as Flag

from msgspec import Struct

from ..phrases import phrase
from .child import CancelledError, Child, ExitedError, StoppedError
from .folders import entries_below
from .sandbox import Sandbox

SCRIPT_SECONDS = 30.0
_HIDDEN = re.compile(r"(^|/)(\.|__pycache__/)")


class Ran(Struct, frozen=True):
    printed: str
    error: str  # empty when the script reached its end
    files: dict[str, bytes]  # new or changed, by their path in the script's folder


def run_script(sandbox: Sandbox, code: str, files: Mapping[str, bytes], cancel: Flag) -> Ran:
    job = {"script": re.sub(r"\r\n?", "\n", code)}
    with sandbox.start("sandbox.inside.script", job, files, cancel) as child:
        try:
            error = _await_end(child)
            child.stop()
            child.check_disk()
        except CancelledError:
            return Ran(child.printed, phrase("sandbox.script_cancelled"), {})
        except StoppedError as why:  # its files may be half written
            return Ran(child.printed, str(why), {})
        changed = {name: data for name, data in _files(child.folder) if files.get(name) != data}
        return Ran(child.printed, error, changed)


def _await_end(child: Child) -> str:
    """Return the script's error, if any. After its last line it still waits for threads and closes files."""
    deadline = time.monotonic() + SCRIPT_SECONDS  # real time, since no verdict rests on a script
    _, error = child.receive(SCRIPT_SECONDS, deadline)
    with suppress(ExitedError):
        child.receive(SCRIPT_SECONDS, deadline)
    return error


def _files(folder: Path) -> Iterator[tuple[str, bytes]]:
    """Yield the regular files. The process is dead, so none can become a link or a pipe after the look."""
    for path, status in sorted(entries_below(folder)):
        if stat.S_ISREG(status.st_mode) and not _HIDDEN.search(path):
            with suppress(PermissionError):
                yield path, (folder / path).read_bytes()
