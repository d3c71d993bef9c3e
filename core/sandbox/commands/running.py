"""The policy for commands: a supervisor confines a shell command in a copy of a project."""

import os
import shutil
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from threading import Event as Flag

from ...errors import GreenroomError
from ...phrases import phrase
from ..bubblewrap import bubblewrap
from ..child import Child, ExitedError, Policy, StoppedError, TimeLimitError, launch, python_running
from ..folders import holds_more_than
from ..selftest import Means
from .job import Ending, Job

MEMORY_BYTES = 8 << 30
PROCESSES = 1000
DISK_BYTES = 16 << 30
OUTPUT_BYTES = 32 << 20
_START_SECONDS = 30.0
_MACHINE_FACTS = ["/proc/cpuinfo", "/proc/meminfo", "/proc/stat", "/proc/loadavg", "/proc/uptime"]


def run(job: Job, means: Means, cancel: Flag) -> Ending:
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
def start(job: Job, means: Means, cancel: Flag, harness: Mapping[str, object] = {}) -> Iterator[Child]:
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


def _bubblewrap(job: Job) -> list[str]:
    """Show the copy at the project's own path, so that an editable install leads into it."""
    readable = {path: path for path in job.all_readable} | dict(job.mounts)
    writable = {path: path for path in (job.temporary, *job.writable)}
    writable |= {Path("/tmp"): job.temporary, Path("/dev/shm"): job.temporary, job.root: job.copy}
    return bubblewrap(readable, writable, job.root, "--new-session", "--proc", "/proc", overlays=job.overlays)
