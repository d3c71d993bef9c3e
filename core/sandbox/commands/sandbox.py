"""Whether a project's commands may run here, and by what means. A sandbox is believed only after a test."""

import shlex
import shutil
import sys
import tempfile
import threading
from collections.abc import Mapping
from contextlib import AbstractContextManager
from functools import cached_property
from pathlib import Path
from threading import Event as Flag

from ...errors import GreenroomError
from ...phrases import joined, phrase
from ..child import Child
from ..process import remove
from ..proof import flaw_of
from ..sandbox import SandboxStatus
from .job import Ending, Job
from .running import Means, run, start

APPARMOR_SWITCH = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")


class CommandSandbox:
    """Thread-safe. `unsandboxed` lets commands run unconfined, but only where no sandbox works."""

    def __init__(
        self, unsandboxed: bool = False, means: tuple[Means, ...] = ("bubblewrap", "landlock")
    ) -> None:
        self._unsandboxed, self._candidates = unsandboxed, means
        self._found: tuple[Means, SandboxStatus] | None = None
        self._lock = threading.Lock()

    @property
    def status(self) -> SandboxStatus:
        return self._tested()[1]

    @property
    def has_mounts(self) -> bool:
        """Whether a command sees its copy at the project's own path."""
        return self._tested()[0] == "bubblewrap"

    @cached_property
    def has_overlays(self) -> bool:
        """They take bubblewrap 0.11 or later, and a temporary folder on a file system that allows them."""
        if not self.has_mounts:
            return False
        folder = Path(tempfile.mkdtemp()).resolve()
        try:
            root, copy, lower, work = folders = [folder / name for name in ("root", "copy", "lower", "work")]
            for each in (*folders, copy / "upper", folder / "tmp"):
                each.mkdir()
            overlays = {root / "upper": (lower, copy / "upper", work)}
            job = Job(": > upper/proof", copy, root, folder / "tmp", 30, {}, overlays=overlays)
            return self.run(job, Flag()).status == 0
        finally:
            remove(folder)

    def run(self, job: Job, cancel: Flag) -> Ending:
        """Runs the command to its end, or to a limit. Raises CancelledError."""
        return run(job, self._usable_means(), cancel)

    def start(self, job: Job, harness: Mapping[str, object], cancel: Flag) -> AbstractContextManager[Child]:
        """Starts a command that reads the `harness` job and sends messages. Raises CancelledError."""
        return start(job, self._usable_means(), cancel, harness)

    def _usable_means(self) -> Means:
        means, status = self._tested()
        if status.mode == "off":
            raise GreenroomError(status.warning)
        return means

    def _tested(self) -> tuple[Means, SandboxStatus]:
        with self._lock:
            self._found = self._found or self._find()
            return self._found

    def _find(self) -> tuple[Means, SandboxStatus]:
        if sys.platform not in ("linux", "darwin"):
            return "nothing", SandboxStatus("off", phrase("confinement.needs_wsl"))
        detail = phrase("confinement.needs_linux")
        if sys.platform == "linux":
            flaws: list[str] = []
            for means in self._candidates:
                if not (flaw := _flaw(means)):
                    return means, SandboxStatus("sandboxed", _described(means, flaws))
                flaws.append(phrase("join.place", place=means, problem=flaw))
            detail = phrase("confinement.needs_means", flaws=joined("join.clauses", flaws))
        return "nothing", SandboxStatus("unsandboxed" if self._unsandboxed else "off", detail)


def _described(means: Means, flaws: list[str]) -> str:
    """Names the means, and says why a better one is not in use."""
    if means == "bubblewrap":
        return phrase("confinement.bubblewrap")
    return joined("join.clauses", [phrase("confinement.landlock"), *flaws])


def _flaw(means: Means) -> str:
    """Why this means cannot be used, or "" if it passes the test."""
    if means == "bubblewrap" and not shutil.which("bwrap"):
        return phrase("confinement.not_installed")
    with tempfile.TemporaryDirectory() as name:
        root, copy, temporary = folders = [Path(name, part).resolve() for part in ("root", "copy", "tmp")]
        for folder in folders:
            folder.mkdir()
        (original := root / "canary").touch()

        def run_confined(script: str) -> str:
            python = Path(sys.executable).resolve()
            readable = [python, Path(sys.base_prefix, "lib"), Path(sys.base_prefix, sys.platlibdir)]
            job = Job(shlex.join([str(python), "-ISc", script]), copy, root, temporary, 30, {}, readable)
            ending = run(job, means, Flag())
            return ending.stopped or ending.output

        forbidden = {
            phrase("confinement.read_project"): f"open({str(original)!r})",
            phrase("confinement.chmod_outside"): "os.chmod({canary}, 0o600)",
        }
        flaw = flaw_of(run_confined, forbidden)
    is_restricted = APPARMOR_SWITCH.exists() and APPARMOR_SWITCH.read_text().strip() == "1"
    return phrase("confinement.apparmor", flaw=flaw) if "bwrap:" in flaw and is_restricted else flaw
