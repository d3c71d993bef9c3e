"""The policy for checks and scripts: one Python process in a scratch folder, which confines itself."""

import json
import os
import shutil
import site
import subprocess
import sys
import sysconfig
import tempfile
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from ..errors import GreenroomError
from ..phrases import phrase
from .bubblewrap import bubblewrap
from .child import CORE, Child, Policy, launch, python_running

MEMORY_BYTES = 1 << 30
FILE_BYTES = 16 << 20
CPU_SECONDS = 120
DISK_BYTES = 64 << 20
DISK_ENTRIES = 2000
OUTPUT_BYTES = 8 << 20
_SYSTEM_PATHS = [
    *("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/local/lib", "/etc/ld.so.cache"),
    *("/usr/share/zoneinfo", "/etc/localtime", "/usr/share/fonts", "/dev/urandom"),
]
_MACOS_PATHS = [
    "/System/Library",
    "/System/Volumes/Preboot",
    "/private/var/db/dyld",
    "/private/var/db/timezone",
]


@contextmanager
def start(
    module: str,
    job: Mapping[str, object],
    files: Mapping[str, bytes],
    confined: bool,
    cancel: threading.Event,
    hash_seed: int = 0,
) -> Iterator[Child]:
    """Runs `main` of a module of core among `files`. On leaving, the process is dead and the folder gone."""
    settings = {
        "confine": confined and sys.platform == "linux",
        "limits": (MEMORY_BYTES, FILE_BYTES, CPU_SECONDS),
        "packages": site_packages(),
        "readable": None if confined and uses_bubblewrap() else _readable(),
    }
    with ExitStack() as stack:
        try:
            folder = Path(tempfile.mkdtemp(prefix="greenroom-")).resolve()
            stack.callback(remove, folder)
            for name, data in files.items():
                if not (path := (folder / name).resolve()).is_relative_to(folder):
                    raise GreenroomError(f"The path {name!r} leads out of the workspace.")
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(data)
            policy = _policy(module, folder, confined, hash_seed)
            child = stack.enter_context(launch(policy, {**job, **settings}, cancel))
        except OSError as error:
            raise GreenroomError(f"The checks could not be started: {error}") from error
        yield child


def _policy(module: str, folder: Path, confined: bool, hash_seed: int) -> Policy:
    command = python_running(module)
    if confined and sys.platform == "darwin":
        command = ["/usr/bin/sandbox-exec", "-p", _macos_profile(folder), *command]
    elif confined and uses_bubblewrap():
        command = [*_bubblewrap(folder), *command]
    environment = {
        "HOME": str(folder),
        "TMPDIR": str(folder),
        "PYTHONHASHSEED": str(hash_seed),
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        # Each arena and BLAS thread reserves address space that counts against the memory limit.
        "MALLOC_ARENA_MAX": "1",
        "OPENBLAS_NUM_THREADS": "1",
        "OMP_NUM_THREADS": "1",
    }
    reasons = {
        "output": phrase("sandbox.printed_too_much", limit=OUTPUT_BYTES >> 20),
        "disk": phrase("sandbox.wrote_too_much", limit=DISK_BYTES >> 20, files=DISK_ENTRIES),
    }
    return Policy(command, folder, environment, OUTPUT_BYTES, lambda: _is_overfull(folder), reasons)


def site_packages() -> list[str]:
    return [*([site.getusersitepackages()] if site.ENABLE_USER_SITE else []), *site.getsitepackages()]


def _readable() -> list[str]:
    """Python and its libraries, but not all of `sys.path`: a checkout may hold keys or the database."""
    python = [sysconfig.get_path("stdlib"), f"{sys.base_prefix}/lib", *site_packages()]
    return [path for path in [*python, *_SYSTEM_PATHS] if os.access(path, os.F_OK)]


def uses_bubblewrap() -> bool:
    """Landlock is quicker, but gVisor, Apple's containers and Raspberry Pi OS lack it."""
    if sys.platform != "linux":
        return False
    from .inside.confine import has_landlock

    return not has_landlock() and bool(shutil.which("bwrap"))


def _bubblewrap(folder: Path) -> list[str]:
    python = Path(sys.executable)
    paths = [*map(Path, _readable()), python.parent, python.resolve().parent, Path(sys.prefix, "pyvenv.cfg")]
    readable = {path: path for path in [*paths, CORE] if path.exists() and not path.is_relative_to("/dev")}
    return bubblewrap(readable, {folder: folder}, folder)


def _macos_profile(folder: Path) -> str:
    def under(*paths: str | Path) -> str:
        return " ".join(f"(subpath {json.dumps(str(Path(p).resolve()), ensure_ascii=False)})" for p in paths)

    python = under(sys.prefix, sys.base_prefix, sys.executable)
    libraries = under(*_readable(), *_MACOS_PATHS, "/opt/homebrew/Cellar", CORE)
    return f"""(version 1) (deny default)
        (allow process-exec {python}) (allow sysctl-read file-read-metadata) (allow signal (target self))
        (allow file-read* file-map-executable (literal "/") {python} {libraries})
        (allow file-read* file-write* {under(folder, os.devnull)})"""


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


def remove(folder: Path) -> None:
    try:
        shutil.rmtree(folder)
    except (OSError, RecursionError):  # folders without permissions, or nested beyond Python's stack
        for command in (["chmod", "-R", "u+rwx"], ["rm", "-rf"]):
            subprocess.run([*command, folder], capture_output=True, check=False)
