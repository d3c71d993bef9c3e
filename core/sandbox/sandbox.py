"""Whether code may run here, and whether confined. The sandbox is believed only after a test."""

import sys
import threading
from typing import Literal

from msgspec import Struct

from ..phrases import phrase
from .process import uses_bubblewrap
from .proof import flaw_of
from .script import run_script


class SandboxStatus(Struct, frozen=True):
    mode: Literal["sandboxed", "unsandboxed", "off"]
    detail: str

    @property
    def warning(self) -> str:
        """Empty when all is well."""
        trouble = {"off": "sandbox.off", "unsandboxed": "sandbox.unconfined"}.get(self.mode)
        return phrase(trouble, why=self.detail) if trouble else ""


class Sandbox:
    """Thread-safe. `unsandboxed` lets code run unconfined, but only where the sandbox does not work."""

    def __init__(self, unsandboxed: bool = False) -> None:
        self._unsandboxed = unsandboxed
        self._status: SandboxStatus | None = None
        self._lock = threading.Lock()

    @property
    def status(self) -> SandboxStatus:
        with self._lock:
            self._status = self._status or self._find_status()
            return self._status

    def _find_status(self) -> SandboxStatus:
        if sys.platform not in ("linux", "darwin"):
            return SandboxStatus("off", "code runs on Linux and macOS only; on Windows, use WSL 2")
        if flaw := flaw_of(_run_confined, {phrase("confinement.fork"): "os.fork() or os._exit(0)"}):
            if sys.platform == "linux" and not self._unsandboxed:
                flaw = phrase("sandbox.what_to_do", why=flaw.rstrip("."))
            return SandboxStatus("unsandboxed" if self._unsandboxed else "off", flaw)
        files = "bubblewrap" if uses_bubblewrap() else "Landlock"
        means = f"{files}, seccomp and rlimits" if sys.platform == "linux" else "sandbox-exec (untested)"
        return SandboxStatus("sandboxed", means)


def _run_confined(script: str) -> str:
    ran = run_script(script, {}, True, threading.Event())
    return f"{ran.printed} {ran.error}"
