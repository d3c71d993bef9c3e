"""The sandbox for checks and scripts."""

import sys
from collections.abc import Mapping
from contextlib import AbstractContextManager
from threading import Event as Flag

from ..phrases import phrase
from . import process
from .child import Child, StoppedError
from .selftest import Means, SelfTested, flaw_of

_NAMES = {
    "landlock": "Landlock, seccomp and rlimits",
    "bubblewrap": "bubblewrap, seccomp and rlimits",
    "sandbox-exec": "sandbox-exec (untested)",
}
# Landlock starts faster, but gVisor, Apple's containers and Raspberry Pi OS lack it.
_MEANS: tuple[Means, ...] = ("landlock", "bubblewrap") if sys.platform == "linux" else ("sandbox-exec",)


class Sandbox(SelfTested):
    def __init__(self, unsandboxed: bool = False, means: tuple[Means, ...] = _MEANS) -> None:
        super().__init__(unsandboxed, means)

    def start(
        self, module: str, job: Mapping[str, object], files: Mapping[str, bytes], cancel: Flag, seed: int = 0
    ) -> AbstractContextManager[Child]:
        """Run `main` of a module of core among `files`, with that hash seed."""
        return process.start(module, job, files, self.means, cancel, seed)

    def _flaw(self, means: Means) -> str:
        def run(script: str) -> str:
            with process.start("sandbox.inside.job", {"script": script}, {}, means, Flag()) as child:
                try:
                    return child.receive(30)[-1]  # its only message is why it could not confine itself
                except StoppedError as ending:
                    return f"{child.printed} {ending}"

        return flaw_of(run, {phrase("confinement.fork"): "os.fork() or os._exit(0)"})

    def _detail(self, means: Means, flaws: str) -> str:
        needs_advice = sys.platform == "linux" and not self._unsandboxed
        return _NAMES.get(means) or (phrase("sandbox.what_to_do", why=flaws) if needs_advice else flaws)
