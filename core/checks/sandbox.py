"""One harness process in a scratch folder, watched from outside."""

import json
import marshal
import os
import selectors
import shutil
import signal
import subprocess
import sys
import sysconfig
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from ..errors import GreenroomError
from .files import site_packages

MEMORY_BYTES = 1 << 30
FILE_BYTES = 16 << 20
DISK_BYTES = 64 << 20
DISK_ENTRIES = 2000
OUTPUT_BYTES = 8 << 20
KEPT_OUTPUT_BYTES = 8000
CPU_SECONDS = 120

_POLL_SECONDS = 0.02
_START = "import sys; sys.path.append(sys.argv[1]); from harness.main import main; sys.path.pop(); main()"
_SYSTEM_PATHS = [
    *("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/local/lib", "/etc/ld.so.cache"),
    *("/usr/share/zoneinfo", "/etc/localtime", "/dev/urandom"),
]
_MACOS_PATHS = [
    "/System/Library",
    "/System/Volumes/Preboot",
    "/private/var/db/dyld",
    "/private/var/db/timezone",
]


class StoppedError(Exception):
    """No message came. The text says why."""


class TimeLimitError(StoppedError):
    pass


class CancelledError(Exception):
    pass


class Child:
    """Receives the harness's messages while it holds the process to its limits."""

    def __init__(
        self,
        process: subprocess.Popen[bytes],
        selector: selectors.BaseSelector,
        token: str,
        folder: Path,
        cancel: threading.Event | None,
    ) -> None:
        self._process, self._selector, self._folder, self._cancel = process, selector, folder, cancel
        self._prefix = f"{token} ".encode()
        self._messages: list[list[str]] = []
        self._partial = self._output = b""
        self._written = 0
        self._next_disk_check = 0.0

    @property
    def output(self) -> str:
        text = self._output[:KEPT_OUTPUT_BYTES].decode(errors="replace")
        return text + ("\n[more output was left out]" if len(self._output) > KEPT_OUTPUT_BYTES else "")

    def receive(self, seconds: float) -> list[str]:
        deadline = time.monotonic() + seconds
        while True:
            if self._cancel and self._cancel.is_set():
                raise CancelledError
            if self._messages:
                return self._messages.pop(0)
            if self._written > OUTPUT_BYTES:
                raise StoppedError(f"The program printed more than {OUTPUT_BYTES >> 20} MB")
            status, late = self._process.poll(), time.monotonic() > deadline
            busy = self._read(0 if status is not None else _POLL_SECONDS)
            self._check_disk()
            if status is not None and not busy:
                raise StoppedError(_ending(status))
            if late and not self._messages:
                raise TimeLimitError(f"Timed out after {seconds:g} s")

    def _read(self, seconds: float) -> bool:
        events = self._selector.select(seconds)
        for key, _ in events:
            data = os.read(key.fd, 1 << 16)
            self._written += len(data)
            if not data:
                self._selector.unregister(key.fd)
            elif key.data == "output":
                self._output = (self._output + data)[: KEPT_OUTPUT_BYTES + 1]
            else:
                *lines, self._partial = (self._partial + data).split(b"\n")
                for line in lines:
                    with suppress(ValueError):  # the program wrote into the middle of a message
                        if line.startswith(self._prefix):
                            fields = line.decode().split(" ")[1:]
                            self._messages.append([bytes.fromhex(field).decode() for field in fields])
        return bool(events)

    def _check_disk(self) -> None:
        """No rlimit caps a folder, so it is measured as the program runs."""
        if time.monotonic() < self._next_disk_check:
            return
        if _is_overfull(self._folder):
            self._messages.clear()
            raise StoppedError(f"The program wrote more than {DISK_BYTES >> 20} MB or {DISK_ENTRIES} files")
        self._next_disk_check = time.monotonic() + _POLL_SECONDS


@contextmanager
def start(
    job: Mapping[str, object], files: Mapping[str, str], confined: bool, cancel: threading.Event | None
) -> Iterator[Child]:
    """Starts the harness among `files`. On leaving, the process is dead and the folder gone."""
    with ExitStack() as stack:
        try:
            folder = Path(tempfile.mkdtemp(prefix="greenroom-")).resolve()
            stack.callback(_remove, folder)
            for name, text in files.items():
                (folder / Path(name).name).write_text(text, "utf-8", "replace")
            receiving, sending = os.pipe()
            stack.callback(os.close, receiving)
            try:
                process = stack.enter_context(_spawn(folder, sending, confined))
            finally:
                os.close(sending)
        except OSError as error:
            raise GreenroomError(f"The checks could not be started: {error}") from error
        stack.callback(_kill, process)
        assert process.stdin and process.stdout

        token = os.urandom(16).hex()
        settings = {
            "token": token,
            "channel": sending,
            "confine": confined and sys.platform == "linux",
            "limits": (MEMORY_BYTES, FILE_BYTES, CPU_SECONDS),
            "packages": site_packages(),
            "readable": _readable(),
        }
        with suppress(BrokenPipeError), process.stdin:  # a process that died is reported by `receive`
            process.stdin.write(marshal.dumps({**job, **settings}))  # type: ignore[dict-item]
        selector = stack.enter_context(selectors.DefaultSelector())
        selector.register(process.stdout, selectors.EVENT_READ, "output")
        selector.register(receiving, selectors.EVENT_READ, "messages")
        yield Child(process, selector, token, folder, cancel)


def _spawn(folder: Path, channel: int, confined: bool) -> subprocess.Popen[bytes]:
    # -S leaves out .pth files, which would put an editable checkout on the path.
    command = [
        sys.executable,
        "-SPu",
        "-Xutf8",
        "-Wignore",
        "-c",
        _START,
        str(Path(__file__).resolve().parent),
    ]
    if confined and sys.platform == "darwin":
        command = ["/usr/bin/sandbox-exec", "-p", _macos_profile(folder), *command]
    environment = {
        "HOME": str(folder),
        "TMPDIR": str(folder),
        "PYTHONHASHSEED": "0",
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        # Each arena and BLAS thread reserves address space that counts against the memory limit.
        "MALLOC_ARENA_MAX": "1",
        "OPENBLAS_NUM_THREADS": "1",
        "OMP_NUM_THREADS": "1",
    }
    environment |= {
        name: os.environ[name] for name in ("LD_LIBRARY_PATH", "PYTHONHOME") if name in os.environ
    }
    return subprocess.Popen(
        command,
        cwd=folder,
        env=environment,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        pass_fds=[channel],
        start_new_session=True,
    )


def _readable() -> list[str]:
    """Python and its libraries, but not all of `sys.path`: a checkout may hold keys or the database."""
    python = [sysconfig.get_path("stdlib"), f"{sys.base_prefix}/lib", *site_packages()]
    return [path for path in [*python, *_SYSTEM_PATHS] if os.access(path, os.F_OK)]


def _macos_profile(folder: Path) -> str:
    def under(*paths: str | Path) -> str:
        return " ".join(f"(subpath {json.dumps(str(Path(p).resolve()), ensure_ascii=False)})" for p in paths)

    python = under(sys.prefix, sys.base_prefix, sys.executable)
    libraries = under(*_readable(), *_MACOS_PATHS, "/opt/homebrew/Cellar", Path(__file__).parent)
    return f"""(version 1) (deny default)
        (allow process-exec {python}) (allow sysctl-read file-read-metadata) (allow signal (target self))
        (allow file-read* file-map-executable (literal "/") {python} {libraries})
        (allow file-read* file-write* {under(folder, os.devnull)})"""


def _ending(status: int) -> str:
    if status < 0:
        return f"The program crashed ({signal.strsignal(-status)})"
    return f"The program exited early (status {status})"


def _is_overfull(folder: Path) -> bool:
    size, entries, pending = 0, 0, [str(folder)]
    while pending:
        try:
            for entry in list(os.scandir(pending.pop())):
                size, entries = size + entry.stat(follow_symlinks=False).st_size, entries + 1
                if size > DISK_BYTES or entries > DISK_ENTRIES:
                    return True
                if entry.is_dir(follow_symlinks=False):
                    pending.append(entry.path)
        except (FileNotFoundError, NotADirectoryError):
            continue  # removed meanwhile
        except OSError:
            return True  # too deep or unreadable: it could hide anything
    return False


def _kill(process: subprocess.Popen[bytes]) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)


def _remove(folder: Path) -> None:
    try:
        shutil.rmtree(folder)
    except (OSError, RecursionError):  # folders without permissions, or nested beyond Python's stack
        for command in (["chmod", "-R", "u+rwx"], ["rm", "-rf"]):
            subprocess.run([*command, folder], capture_output=True, check=False)
