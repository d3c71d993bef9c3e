"""Takes a process's rights away for good: rlimits, and on Linux Landlock and seccomp."""

import os
import resource
import struct
import sys

from . import seccomp
from .syscalls import call

_PR_SET_PDEATHSIG, _PR_SET_NO_NEW_PRIVS = 1, 38
_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446

# Landlock's rights.
_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIR, _REFER, _TRUNCATE = (1 << bit for bit in (0, 1, 2, 3, 13, 14))
_READ = _READ_FILE | _READ_DIR
_ON_A_FILE = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE
_REMOVE_AND_MAKE = 1 << 4 | 1 << 5 | 1 << 7 | 1 << 8  # folders and plain files; no links or devices
_ALL_BUT_DEVICES = (1 << 15) - 1 & ~(1 << 6 | 1 << 11)
_OWN_SOCKETS_AND_SIGNALS = 3
_DEVICES = ("/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom")


def confine_script(means: str, readable: list[str], memory: int, file_size: int, cpu_seconds: int) -> None:
    """Leave this process its working folder to write in, `readable` to read, and nothing else."""
    limits = {
        resource.RLIMIT_CORE: 0,
        resource.RLIMIT_CPU: cpu_seconds,
        resource.RLIMIT_FSIZE: file_size,
        resource.RLIMIT_NOFILE: 64,
    }
    if sys.platform == "linux":  # macOS refuses a limit on memory
        limits[resource.RLIMIT_AS] = memory
        call("prctl", _PR_SET_PDEATHSIG, 9, 0, 0, 0)  # die with the parent, even if that is killed
    for kind, value in limits.items():
        ceiling = resource.getrlimit(kind)[1]
        allowed = value if ceiling == resource.RLIM_INFINITY else min(value, ceiling)
        resource.setrlimit(kind, (allowed, allowed))
    if means == "landlock":
        rights = dict.fromkeys(readable, _READ) | {os.devnull: _READ | _WRITE_FILE}
        _restrict(rights | {".": _READ | _WRITE_FILE | _REMOVE_AND_MAKE | _REFER | _TRUNCATE})
    if means in ("landlock", "bubblewrap"):
        seccomp.install(seccomp.for_script())


def confine_command(listable: list[str], readable: list[str], writable: list[str], has_network: bool) -> int:
    """Confine this process with Landlock. Return the descriptor on which its brokered calls arrive."""
    if (version := _landlock_version()) < 3:  # before that, a file outside could be truncated
        raise OSError("Landlock of Linux 6.2 or later is not available")
    rights = dict.fromkeys(listable, _READ_DIR) | dict.fromkeys(readable, _READ | _EXECUTE)
    rights |= dict.fromkeys(_DEVICES, _READ | _WRITE_FILE) | dict.fromkeys(writable, _ALL_BUT_DEVICES)
    _restrict(rights, _OWN_SOCKETS_AND_SIGNALS if version >= 6 else 0)
    return seccomp.install(seccomp.for_command_in_landlock(has_network), seccomp.NEW_LISTENER)


def _landlock_version() -> int:
    try:
        return call("syscall", _CREATE_RULESET, 0, 0, 1)
    except OSError as error:
        raise OSError(f"this kernel does not offer Landlock ({error.strerror})") from error


def _restrict(rights: dict[str, int], scopes: int = 0) -> None:
    """Leave these Landlock rights below each path, and no capability."""
    call("prctl", _PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    known = (1 << {1: 13, 2: 14}.get(_landlock_version(), 15)) - 1
    ruleset = call("syscall", _CREATE_RULESET, struct.pack("QQQ", known, 0, scopes), 24, 0)
    for path, granted in rights.items():
        possible = known if os.path.isdir(path) else known & _ON_A_FILE  # noqa: PTH112
        handle = os.open(path, os.O_PATH)
        call("syscall", _ADD_RULE, ruleset, 1, struct.pack("=Qi", granted & possible, handle), 0)
        os.close(handle)
    call("syscall", _RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)
    call("capset", struct.pack("Ii", 0x20080522, 0), bytes(24))
