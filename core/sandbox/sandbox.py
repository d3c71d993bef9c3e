"""The sandbox for checks and scripts: one Python process in a scratch folder, which confines itself."""

import json
import os
import site
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import partial
from pathlib import Path
from threading import Event as Flag

from ..errors import GreenroomError
from ..phrases import phrase
from .bubblewrap import bubblewrap
from .child import CORE, Child, Policy, StoppedError, launch, python_running
from .folders import ScratchFolder, holds_more_than
from .selftest import FORBIDDEN, Means, SelfTested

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
    *("/System/Library", "/System/Volumes/Preboot", "/opt/homebrew/Cellar"),
    *("/private/var/db/dyld", "/private/var/db/timezone"),
]
# Each arena and BLAS thread reserves address space that counts against the memory limit.
_ONE_THREAD = dict.fromkeys(("MALLOC_ARENA_MAX", "OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"), "1")
_NAMES = {
    "landlock": "Landlock, seccomp and rlimits",
    "bubblewrap": "bubblewrap, seccomp and rlimits",
    "sandbox-exec": "sandbox-exec (untested)",
}


class Sandbox(SelfTested):
    # Landlock starts faster, but gVisor, Apple's containers and Raspberry Pi OS lack it.
    _candidates = ("landlock", "bubblewrap") if sys.platform == "linux" else ("sandbox-exec",)
    _forbidden = FORBIDDEN | {"confinement.fork": "os.fork() or os._exit(0)"}

    def start(
        self, module: str, job: Mapping[str, object], files: Mapping[str, bytes], cancel: Flag, seed: int = 0
    ) -> AbstractContextManager[Child]:
        """Run `main` of a module of core among `files`. On leaving, the process and its folder are gone."""
        return _start(self.means, module, job, files, cancel, seed)

    def _run_test(self, script: str, means: Means) -> str:
        with _start(means, "sandbox.inside.job", {"script": script}, {}, Flag(), 0) as child:
            try:
                return child.receive(30)[-1]  # its only message is why it could not confine itself
            except StoppedError as ending:
                return f"{child.printed} {ending}"

    def _detail(self, means: Means, flaws: str) -> str:
        needs_advice = sys.platform == "linux" and not self._unsandboxed
        return _NAMES.get(means) or (phrase("sandbox.what_to_do", why=flaws) if needs_advice else flaws)


@contextmanager
def _start(
    means: Means, module: str, job: Mapping[str, object], files: Mapping[str, bytes], cancel: Flag, seed: int
) -> Iterator[Child]:
    limits = MEMORY_BYTES, FILE_BYTES, CPU_SECONDS
    job = {**job, "means": means, "limits": limits, "packages": site_packages(), "readable": _readable()}
    with ExitStack() as stack:
        try:
            folder = stack.enter_context(ScratchFolder())
            for name, data in files.items():
                if not (path := (folder / name).resolve()).is_relative_to(folder):
                    raise GreenroomError(f"The path {name!r} leads out of the workspace.")
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(data)
            child = stack.enter_context(launch(_policy(module, folder, means, seed), job, cancel))
        except OSError as error:
            raise GreenroomError(f"The checks could not be started: {error}") from error
        yield child


def _policy(module: str, folder: Path, means: Means, seed: int) -> Policy:
    command = python_running(module)
    if means == "sandbox-exec":
        command = ["/usr/bin/sandbox-exec", "-p", _macos_profile(folder), *command]
    elif means == "bubblewrap":
        paths = [*map(Path, _readable()), *python_paths(), CORE]
        readable = {path: path for path in paths if not path.is_relative_to("/dev")}
        command = [*bubblewrap(readable, {folder: folder}, folder), *command]
    environment = {"HOME": str(folder), "TMPDIR": str(folder), "PYTHONHASHSEED": str(seed)}
    environment |= {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", **_ONE_THREAD}
    reasons = {
        "output": phrase("sandbox.printed_too_much", limit=OUTPUT_BYTES >> 20),
        "disk": phrase("sandbox.wrote_too_much", limit=DISK_BYTES >> 20, files=DISK_ENTRIES),
    }
    is_disk_full = partial(holds_more_than, [folder], DISK_BYTES, DISK_ENTRIES)
    return Policy(command, folder, environment, OUTPUT_BYTES, is_disk_full, reasons)


def site_packages() -> list[str]:
    return [*([site.getusersitepackages()] if site.ENABLE_USER_SITE else []), *site.getsitepackages()]


def python_paths() -> list[Path]:
    """Return what a sandbox must show for Greenroom's own Python to start in it."""
    python, base = Path(sys.executable), Path(sys.base_prefix)
    programs = [python.parent, python.resolve().parent, Path(sys.prefix, "pyvenv.cfg")]
    libraries = [*map(Path, site_packages()), base / "lib", base / sys.platlibdir]
    return [path for path in [*programs, *libraries] if os.access(path, os.F_OK)]


def _readable() -> list[str]:
    """Return Python's libraries, but not all of `sys.path`: a checkout may hold keys or the database."""
    python = [sysconfig.get_path("stdlib"), f"{sys.base_prefix}/lib", *site_packages()]
    return [path for path in [*python, *_SYSTEM_PATHS] if os.access(path, os.F_OK)]


def _macos_profile(folder: Path) -> str:
    def under(*paths: str | Path) -> str:
        return " ".join(f"(subpath {json.dumps(str(Path(p).resolve()), ensure_ascii=False)})" for p in paths)

    python = under(sys.prefix, sys.base_prefix, sys.executable)
    libraries = under(*_readable(), *_MACOS_PATHS, CORE)
    return f"""(version 1) (deny default)
        (allow process-exec {python}) (allow sysctl-read file-read-metadata) (allow signal (target self))
        (allow file-read* file-map-executable (literal "/") {python} {libraries})
        (allow file-read* file-write* {under(folder, os.devnull)})"""
