"""The process between Greenroom and a command. It confines the command, limits it, and outlives it.

It stays outside the sandbox and adopts every orphan. When the command ends, or the channel closes because
Greenroom is done or dead, it kills whatever is left, and exits with the command's status. It sends "started"
or "broken", and perhaps "over" with the name of a limit. Every run pays for its imports, so they are few.
"""

from __future__ import annotations

import os
import resource
import select
import signal
import socket
import sys
import time
from contextlib import suppress

from ..inside import seccomp
from ..inside.confine import confine_command
from ..inside.family import Fields, family
from ..inside.job import read_job
from ..inside.syscalls import call
from .broker import answer_call, try_own_network

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, NoReturn

_PR_SET_CHILD_SUBREAPER = 36
_MEASURE_SECONDS = 0.1
_STOPPED = 128 + signal.SIGKILL


def main() -> None:
    job, send = read_job()
    if sys.platform == "linux":
        call("prctl", _PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    woken, wake = os.pipe()
    os.set_blocking(wake, False)
    signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(_STOPPED))
    ours, theirs = socket.socketpair()
    if not (command := os.fork()):
        _become_command(job["orders"], job["channel"], theirs)
    try:
        theirs.close()
        said, listeners, _, _ = socket.recv_fds(ours, 1000, 1)
        if said != b"confined":
            send("broken", said.decode(errors="replace"))
            return
        send("started")
        ours.send(b"go")  # only now, so that a harness's messages come second
        status = _watch(command, job["orders"], job["channel"], woken, listeners, send)
    finally:
        _kill_all(command)
    os._exit(status)


def _become_command(orders: dict[str, Any], channel: int, supervisor: socket.socket) -> NoReturn:
    try:
        os.setsid()
        os.chdir(orders["folder"])
        if orders["is_harness"]:
            os.lseek(0, 0, os.SEEK_SET)
            os.set_inheritable(channel, True)
        else:
            os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores them, and that is inherited
            signal.signal(number, signal.SIG_DFL)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with suppress(OSError):  # if the machine runs out of memory, the command goes first
            os.write(os.open("/proc/self/oom_score_adj", os.O_WRONLY), b"1000")
        argv, listeners = orders["argv"], []
        if orders["means"] == "landlock":
            if not (has_network := try_own_network()):
                orders["environment"]["GREENROOM_NO_SOCKETS"] = "1"  # for the recorder of pytest
            listeners = [
                confine_command(orders["listable"], orders["readable"], orders["writable"], has_network)
            ]
        elif orders["means"] == "bubblewrap":
            reading, writing = os.pipe()
            os.write(writing, seccomp.for_command_in_bubblewrap())
            os.set_inheritable(reading, True)
            argv[1:1] = ["--seccomp", str(reading)]
        socket.send_fds(supervisor, [b"confined"], listeners)
        if supervisor.recv(2):
            os.execve(argv[0], argv, orders["environment"])
    except (OSError, ValueError) as error:
        print(error, file=sys.stderr)
        supervisor.send(str(error).encode())
    finally:
        os._exit(126)


def _watch(
    command: int,
    orders: dict[str, Any],
    channel: int,
    woken: int,
    listeners: list[int],
    send: Callable[..., None],
) -> int:
    """Wait until the command ends or must be stopped, and return its status as a shell would."""
    next_measure = time.monotonic() + _MEASURE_SECONDS
    poller = select.poll()
    for descriptor in (channel, woken, *listeners):
        poller.register(descriptor, select.POLLIN)
    while True:
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            if ended[0] == command:
                status = os.waitstatus_to_exitcode(ended[1])
                return status if status >= 0 else 128 - status
        for descriptor, event in poller.poll(_MEASURE_SECONDS * 1000):
            if descriptor == channel:
                return _STOPPED
            if descriptor == woken:
                os.read(woken, 4096)
            elif event & select.POLLIN:
                answer_call(descriptor, orders["writable"], _descendants, send)
        if time.monotonic() > next_measure:
            members = _descendants().values()
            memory = sum(int(fields[21]) for fields in members) * resource.getpagesize()
            for limit, used in (("processes", len(members)), ("memory", memory)):
                if used > orders[limit]:
                    send("over", limit)
                    return _STOPPED
            next_measure = time.monotonic() + _MEASURE_SECONDS


def _descendants() -> dict[int, Fields]:
    return {pid: fields for pid, fields in family(os.getpid()).items() if pid != os.getpid()}


def _kill_all(command: int) -> None:
    with suppress(OSError):
        os.killpg(command, signal.SIGKILL)
    with suppress(ChildProcessError):  # nobody is left
        while True:
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass
            for process in _descendants():
                with suppress(OSError):
                    os.kill(process, signal.SIGKILL)
            time.sleep(0.002)
