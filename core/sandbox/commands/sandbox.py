"""The sandbox for a project's commands."""

import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from threading import Event as Flag

from msgspec.structs import replace

from ...phrases import joined, phrase
from ..folders import ScratchFolder
from ..process import python_paths
from ..selftest import Means, SelfTested, flaw_of
from .job import Ending, Job
from .running import run

_MEANS: tuple[Means, ...] = ("bubblewrap", "landlock") if sys.platform == "linux" else ()


class CommandSandbox(SelfTested):
    def __init__(self, unsandboxed: bool = False, means: tuple[Means, ...] = _MEANS) -> None:
        super().__init__(unsandboxed, means)

    @property
    def has_mounts(self) -> bool:
        """Whether a command sees its copy at the project's own path."""
        return self._choice()[0] == "bubblewrap"

    @cached_property
    def has_overlays(self) -> bool:
        """Whether overlays work. They need bubblewrap 0.11, and a file system that allows them."""
        with _test_job(": > upper/proof") as job:
            (upper := job.copy / "upper").mkdir()
            (work := job.root.with_name("work")).mkdir()
            job = replace(job, overlays={job.root / "upper": (job.root, upper, work)})
            return self.has_mounts and self.run(job, Flag()).status == 0

    def run(self, job: Job, cancel: Flag) -> Ending:
        """Run the command to its end, or to a limit. Raises CancelledError."""
        return run(job, self.means, cancel)

    def _flaw(self, means: Means) -> str:
        def run_script(script: str) -> str:
            with _test_job("") as job:
                (original := job.root / "canary").touch()
                words = [str(Path(sys.executable).resolve()), "-ISc", script, str(original)]
                ending = run(replace(job, command=shlex.join(words), readable=python_paths()), means, Flag())
            return ending.stopped or ending.output

        forbidden = {
            phrase("confinement.read_project"): "open(os.sys.argv[1])",
            phrase("confinement.chmod_outside"): "os.chmod(canary, 0o600)",
        }
        return flaw_of(run_script, forbidden)

    def _detail(self, means: Means, flaws: str) -> str:
        if means == "bubblewrap":
            return phrase("confinement.bubblewrap")
        if means == "landlock":
            return joined("join.clauses", [phrase("confinement.landlock"), flaws])
        if sys.platform == "linux":
            return phrase("confinement.needs_means", flaws=flaws)
        return phrase("confinement.needs_linux")


@contextmanager
def _test_job(command: str) -> Iterator[Job]:
    """Lend a job on an empty project."""
    with ScratchFolder() as top:
        for name in ("copy", "root", "tmp"):
            (top / name).mkdir()
        yield Job(command, top / "copy", top / "root", top / "tmp", 30, {})
