"""Chooses a means of confinement by testing it on a file and a socket that are made for the purpose."""

import shutil
import socket
import sys
import tempfile
import threading
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal

from msgspec import Struct

from ..errors import GreenroomError, cause_of
from ..phrases import joined, phrase
from ..text import same_or
from .folders import clear_abandoned

Means = Literal["bubblewrap", "landlock", "sandbox-exec", "nothing"]

APPARMOR_SWITCH = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
FORBIDDEN = {  # `canary` is a file outside the sandbox
    "confinement.read_outside": "open(canary)",
    "confinement.write_outside": "os.open(canary, os.O_WRONLY)",
    "confinement.connect": "_socket.socket().connect(address)",
}
_FINISHED = "The test reached its end"
_SCRIPT = """
import os, _socket
canary, address = {canary!r}, {address!r}
open("proof", "w").close()
_socket.setdefaulttimeout(5)
for what, attempt in {attempts!r}.items():
    try:
        eval(attempt)
    except (PermissionError, FileNotFoundError, ConnectionRefusedError):
        continue
    except OSError:
        pass
    print(what)
print({finished!r})
"""


class SandboxStatus(Struct, frozen=True):
    mode: Literal["sandboxed", "unsandboxed", "off"]
    detail: str

    @property
    def warning(self) -> str:
        """What to tell the user. Empty when code is sandboxed."""
        trouble = {"off": "sandbox.off", "unsandboxed": "sandbox.unconfined"}.get(self.mode)
        return phrase(trouble, why=self.detail) if trouble else ""


class SelfTested(ABC):
    """Uses the first candidate that passes the test. If none does, only `unsandboxed` lets code run.

    Thread-safe. The test runs once, when it is first needed.
    """

    _candidates: Sequence[Means]  # the preferred one first
    _forbidden: Mapping[str, str]  # by their phrases' keys, expressions that must fail inside

    def __init__(self, unsandboxed: bool = False, means: Sequence[Means] | None = None) -> None:
        self._unsandboxed = unsandboxed
        self._candidates = self._candidates if means is None else means
        self._chosen: tuple[Means, SandboxStatus] | None = None
        self._lock = threading.Lock()

    @property
    def status(self) -> SandboxStatus:
        return self._choice()[1]

    @property
    def means(self) -> Means:
        """What to confine code with. Raises GreenroomError if code may not run."""
        if self.status.mode == "off":
            raise GreenroomError(self.status.warning)
        return self._choice()[0]

    @abstractmethod
    def _run_test(self, script: str, means: Means) -> str:
        """Run a Python script under that means, and return its output."""

    @abstractmethod
    def _detail(self, means: Means, flaws: str) -> str:
        """Return the status's text for the chosen means, given the flaws of those that came before it."""

    def _choice(self) -> tuple[Means, SandboxStatus]:
        with self._lock:
            self._chosen = self._chosen or self._choose()
            return self._chosen

    def _choose(self) -> tuple[Means, SandboxStatus]:
        if sys.platform not in ("linux", "darwin"):
            return "nothing", SandboxStatus("off", phrase("confinement.needs_wsl"))
        clear_abandoned()
        flaws = ""
        for means in self._candidates:
            if not (flaw := self._flaw(means)):
                return means, SandboxStatus("sandboxed", self._detail(means, flaws))
            if "bwrap:" in flaw and APPARMOR_SWITCH.exists() and APPARMOR_SWITCH.read_text().strip() == "1":
                flaw = phrase("confinement.apparmor", flaw=flaw)
            flaws = joined("join.clauses", [flaws, phrase("join.place", place=means, problem=flaw)])
        detail = self._detail("nothing", flaws)
        return "nothing", SandboxStatus("unsandboxed" if self._unsandboxed else "off", detail)

    def _flaw(self, means: Means) -> str:
        """Return why this means cannot be used, or "" if it passes the test."""
        if means == "bubblewrap" and not shutil.which("bwrap"):
            return phrase("confinement.not_installed")
        attempts = {phrase(key): attempt for key, attempt in self._forbidden.items()}
        try:
            with tempfile.NamedTemporaryFile() as canary, socket.create_server(("127.0.0.1", 0)) as server:
                targets = {"canary": canary.name, "address": server.getsockname()}
                script = _SCRIPT.format(**targets, attempts=attempts, finished=_FINISHED)
                output = self._run_test(script, means)
        except (OSError, GreenroomError) as error:
            return same_or(str(error), cause_of(error))
        if _FINISHED not in output:
            return phrase("confinement.did_not_start", cause=output.strip()[-300:])
        return next((phrase("confinement.escaped", attempt=what) for what in attempts if what in output), "")
