"""The sandbox for commands: a supervisor confines a shell command in a copy of a project."""

import os
import shlex
import shutil
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from threading import Event as Flag

from msgspec.structs import replace

from ...errors import GreenroomError
from ...phrases import joined, phrase
from ..bubblewrap import bubblewrap
from ..child import Child, ExitedError, Policy, StoppedError, TimeLimitError, launch, python_running
from ..folders import ScratchFolder, holds_more_than
from ..sandbox import python_paths
from ..selftest import FORBIDDEN, Means, SelfTested
from .job import CommandJob, Ending

MEMORY_BYTES = 8 << 30
PROCESSES = 1000
DISK_BYTES = 16 << 30
OUTPUT_BYTES = 32 << 20
_START_SECONDS = 30.0
_MACHINE_FACTS = ["/proc/cpuinfo", "/proc/meminfo", "/proc/stat", "/proc/loadavg", "/proc/uptime"]


class CommandSandbox(SelfTested):
    _candidates = ("bubblewrap", "landlock") if sys.platform == "linux" else ()
    _forbidden = FORBIDDEN | {
        "confinement.read_project": "open(os.sys.argv[1])",
        "confinement.chmod_outside": "os.chmod(canary, 0o600)",
    }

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

    def run(self, job: CommandJob, cancel: Flag) -> Ending:
        return run(job, self.means, cancel)

    def _run_test(self, script: str, means: Means) -> str:
        with _test_job("") as job:
            (original := job.root / "canary").touch()
            words = [str(Path(sys.executable).resolve()), "-ISc", script, str(original)]
            ending = run(replace(job, command=shlex.join(words), readable=python_paths()), means, Flag())
        return ending.stopped or ending.output

    def _detail(self, means: Means, flaws: str) -> str:
        if means == "bubblewrap":
            return phrase("confinement.bubblewrap")
        if means == "landlock":
            return joined("join.clauses", [phrase("confinement.landlock"), flaws])
        if sys.platform == "linux":
            return phrase("confinement.needs_means", flaws=flaws)
        return phrase("confinement.needs_linux")


def run(job: CommandJob, means: Means, cancel: Flag) -> Ending:
    """Run the command to its end, or to a limit. Raises CancelledError."""
    began, status, stopped = time.monotonic(), None, ""
    with start(job, means, cancel) as child:
        try:
            child.receive(job.seconds)  # a plain command has no way to send a message
        except ExitedError as ending:
            status = ending.status
        except TimeLimitError as why:
            stopped = phrase("command.timed_out", seconds=why.seconds)
        except StoppedError as why:
            stopped = why.args[0]
    hint = f"\n{phrase('confinement.no_sockets')}\n" if status != 0 and child.refused_a_socket else ""
    # A later run's limit comes from this one's time, so work on many processors counts in full.
    return Ending(child.printed + hint, max(time.monotonic() - began, child.clock.used), status, stopped)


@contextmanager
def start(job: CommandJob, means: Means, cancel: Flag, harness: Mapping[str, object] = {}) -> Iterator[Child]:
    """Start the command. With a `harness` job, it can read that and send messages. Raises CancelledError."""
    memory = min(MEMORY_BYTES, os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 2)
    free = shutil.disk_usage(job.copy).free
    room = min(DISK_BYTES, free // 2)
    orders = {
        "means": means,
        "argv": [*(_bubblewrap(job) if means == "bubblewrap" else []), "/bin/sh", "-c", job.command],
        "folder": str(job.copy),
        "environment": dict(job.environment),
        "readable": [*map(str, job.all_readable), *filter(os.path.exists, _MACHINE_FACTS)],
        "listable": [str(path) for path in job.listable],
        "writable": [str(path) for path in job.all_writable],
        "memory": memory,
        "processes": PROCESSES,
        "is_harness": bool(harness),
    }
    reasons = {
        "output": phrase("command.printed_too_much", limit=OUTPUT_BYTES >> 20),
        "disk": phrase("command.wrote_too_much", limit=room >> 20),
        "memory": phrase("command.used_too_much_memory", limit=memory >> 20),
        "processes": phrase("command.too_many_processes", limit=PROCESSES),
    }

    def is_disk_full() -> bool:
        # The disk's free space is quick to ask for. Only the folders tell who has used it.
        return free - shutil.disk_usage(job.copy).free > room and holds_more_than(job.all_writable, room)

    folder = job.root if means == "bubblewrap" else job.copy
    argv = python_running("sandbox.commands.supervisor")
    policy = Policy(argv, folder, {}, OUTPUT_BYTES, is_disk_full, reasons, supervised=True)
    with launch(policy, {**harness, "orders": orders}, cancel) as child:
        try:
            state, *cause = child.receive(_START_SECONDS)
        except StoppedError as why:
            state, cause = "broken", [child.printed[-300:] or str(why)]
        if state == "broken":
            raise GreenroomError(phrase("confinement.did_not_start", cause=cause[0]))
        yield child


def _bubblewrap(job: CommandJob) -> list[str]:
    """Show the copy at the project's own path, so that an editable install leads into it."""
    readable = {path: path for path in job.all_readable} | dict(job.mounts)
    writable = {path: path for path in (job.temporary, *job.writable)}
    writable |= {Path("/tmp"): job.temporary, Path("/dev/shm"): job.temporary, job.root: job.copy}
    return bubblewrap(readable, writable, job.root, "--new-session", "--proc", "/proc", overlays=job.overlays)


@contextmanager
def _test_job(command: str) -> Iterator[CommandJob]:
    """Yield a job on an empty project."""
    with ScratchFolder() as top:
        for name in ("copy", "root", "tmp"):
            (top / name).mkdir()
        yield CommandJob(command, top / "copy", top / "root", top / "tmp", 30, {})
