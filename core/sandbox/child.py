"""The launcher: starts a process with a job, receives its messages, and holds it to its limits."""

import marshal
import math
import os
import selectors
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from threading import Event as Flag

from msgspec import Struct

from ..phrases import phrase
from .clock import Clock

CORE = Path(__file__).resolve().parents[1]
KEPT_OUTPUT_BYTES = 8000
_POLL_SECONDS = 0.02
_WAITING_FACTOR, _MOST_EXTRA_WAITING = 5, 60.0  # how much longer code may sleep or block than compute
_MARSHAL_VERSION = 4  # which every Python that a project may use can read
_NEEDED_TO_START = ("LD_LIBRARY_PATH", "PYTHONHOME")
_START = "import sys; sys.path.append(sys.argv[1]); from core.{} import main; sys.path.pop(); main()"


class StoppedError(Exception):
    """No message came. The text says why."""


class TimeLimitError(StoppedError):
    def __init__(self, phrase_key: str, seconds: float) -> None:
        super().__init__(phrase(phrase_key, seconds=seconds))
        self.seconds = seconds


class ExitedError(StoppedError):
    def __init__(self, status: int) -> None:
        number = -status if status < 0 else status - 128  # a shell and bubblewrap add 128 to a signal
        super().__init__(
            phrase("sandbox.program_crashed", signal=signal.strsignal(number))
            if number in signal.valid_signals()
            else phrase("sandbox.program_exited_early", status=status)
        )
        self.status = status


class CancelledError(Exception):
    pass


class Policy(Struct, frozen=True):
    argv: list[str]
    folder: Path  # its working folder, as the program sees it
    environment: Mapping[str, str]
    output_bytes: int
    is_disk_full: Callable[[], bool]
    reasons: Mapping[str, str]  # what to say at each limit: "output", "disk", and any that a supervisor names
    supervised: bool = False  # the process is a supervisor, which ends the program when it is told to


class Child:
    """A running process. Its limits are enforced only while `receive` waits."""

    def __init__(
        self,
        policy: Policy,
        process: subprocess.Popen[bytes],
        channel: socket.socket,
        token: str,
        cancel: Flag,
    ) -> None:
        self._policy, self._process, self._channel, self._cancel = policy, process, channel, cancel
        self.folder, self.clock = policy.folder, Clock(process.pid)
        self.refused_a_socket = False
        self._prefix = f"{token} ".encode()
        self._messages: list[list[str]] = []
        self._partial, self._output = b"", bytearray()
        self._written, self._next_disk_check = 0, 0.0
        self._selector = selectors.PollSelector()
        assert process.stdout
        self._selector.register(process.stdout, selectors.EVENT_READ, "output")
        self._selector.register(channel, selectors.EVENT_READ, "messages")

    @property
    def output(self) -> str:
        """The start of what it printed."""
        text = self._output[:KEPT_OUTPUT_BYTES].decode(errors="replace")
        return text + ("\n[more output was left out]" if len(self._output) > KEPT_OUTPUT_BYTES else "")

    @property
    def printed(self) -> str:
        """All that it printed."""
        return self._output.decode(errors="replace")

    def receive(self, seconds: float, deadline: float = math.inf) -> list[str]:
        """Return the next message. Raises StoppedError after that much processor time, or at the deadline."""
        waiting_limit = min(_WAITING_FACTOR * seconds, seconds + _MOST_EXTRA_WAITING)
        self.clock.start_step()
        while not self._cancel.is_set():
            if self._messages:
                return self._messages.pop(0)
            if self._written > self._policy.output_bytes:
                raise StoppedError(self._policy.reasons["output"])
            self.clock.sample()
            status = self._process.poll()
            busy = self._read(0 if status is not None else _POLL_SECONDS)
            if time.monotonic() > self._next_disk_check:
                self.check_disk()
            if status is not None and not busy:
                raise ExitedError(status)
            if not self._messages and (self.clock.computed_over(seconds) or time.monotonic() > deadline):
                raise TimeLimitError("sandbox.timed_out", seconds)
            if not self._messages and self.clock.waiting > waiting_limit:
                raise TimeLimitError("sandbox.timed_out_waiting", waiting_limit)
        raise CancelledError

    def stop(self) -> None:
        """End the process and all that it started, and wait for that."""
        with suppress(OSError):
            if self._policy.supervised:
                self._channel.shutdown(socket.SHUT_WR)
            else:
                os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()

    def check_disk(self) -> None:
        """Raise StoppedError if the process has written too much. No rlimit caps a folder."""
        began = time.thread_time()
        if self._policy.is_disk_full():
            self._messages.clear()
            raise StoppedError(self._policy.reasons["disk"])
        self._next_disk_check = time.monotonic() + max(_POLL_SECONDS, time.thread_time() - began)

    def _read(self, seconds: float) -> bool:
        """Take in what has arrived, and return whether anything had."""
        if not self._selector.get_map():
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(seconds)
            return False
        events = self._selector.select(seconds)
        for key, _ in events:
            data = os.read(key.fd, 1 << 16)
            self._written += len(data)
            if not data:
                self._selector.unregister(key.fd)
            elif key.data == "output":
                self._output += data
            else:
                *lines, self._partial = (self._partial + data).split(b"\n")
                for line in (line for line in lines if line.startswith(self._prefix)):
                    with suppress(ValueError):  # the program wrote into the middle of a message
                        self._hear([bytes.fromhex(word).decode() for word in line.decode().split(" ")[1:]])
        return bool(events)

    def _hear(self, message: list[str]) -> None:
        if message[0] == "over":
            raise StoppedError(self._policy.reasons.get(message[-1], ""))
        if message[0] == "no socket":
            self.refused_a_socket = True
        else:
            self._messages.append(message)


@contextmanager
def launch(policy: Policy, job: Mapping[str, object], cancel: Flag) -> Iterator[Child]:
    """Start a process that calls `inside.job.read_job`. On leaving, it and its descendants are dead."""
    with ExitStack() as stack:
        ours, theirs = socket.socketpair()
        stack.enter_context(ours)
        token = os.urandom(16).hex()
        with theirs, tempfile.TemporaryFile() as file:
            marshal.dump({**job, "token": token, "channel": theirs.fileno()}, file, _MARSHAL_VERSION)
            file.seek(0)
            needed = {name: os.environ[name] for name in _NEEDED_TO_START if name in os.environ}
            process = subprocess.Popen(
                policy.argv,
                cwd="/" if policy.supervised else policy.folder,
                env={**policy.environment, **needed},
                stdin=file,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )
        stack.enter_context(process)
        child = Child(policy, process, ours, token, cancel)
        stack.callback(child.stop)
        yield child


def python_running(module: str) -> list[str]:
    """Return the command that runs `main` of a module of core."""
    # -S leaves out .pth files, which would put an editable checkout on the path.
    return [sys.executable, "-SPu", "-Xutf8", "-Wignore", "-c", _START.format(module), str(CORE.parent)]
