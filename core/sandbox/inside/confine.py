"""Takes this process's rights away for good: rlimits, and on Linux Landlock and seccomp."""

import ctypes
import errno
import os
import resource
import struct
import sys

from . import syscalls

_libc = ctypes.CDLL(None, use_errno=True)

_PR_SET_PDEATHSIG, _PR_SET_SECCOMP, _PR_SET_NO_NEW_PRIVS = 1, 22, 38
_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446

# Landlock's rights.
EXECUTE, WRITE_FILE, _READ_FILE, READ_DIR, _REFER, _TRUNCATE = 1, 1 << 1, 1 << 2, 1 << 3, 1 << 13, 1 << 14
READ = _READ_FILE | READ_DIR
_ON_A_FILE = EXECUTE | WRITE_FILE | _READ_FILE | _TRUNCATE
_REMOVE_AND_MAKE = 1 << 4 | 1 << 5 | 1 << 7 | 1 << 8  # folders and plain files; no links or devices

# Classic BPF, and what a seccomp filter may answer.
_LOAD, _AND, _IF_EQUAL, RETURN = 0x20, 0x54, 0x15, 0x06
ALLOW, FAIL_WITH, _KILL = 0x7FFF0000, 0x00050000, 0x80000000
ALL_BITS = 0xFFFFFFFF
_CLONE_THREAD = 0x10000


def limit(memory: int, file_size: int, cpu_seconds: int) -> None:
    limits = {
        resource.RLIMIT_CORE: 0,
        resource.RLIMIT_CPU: cpu_seconds,
        resource.RLIMIT_FSIZE: file_size,
        resource.RLIMIT_NOFILE: 64,
    }
    if sys.platform == "linux":  # macOS refuses a limit on memory
        limits[resource.RLIMIT_AS] = memory
        call("prctl", _PR_SET_PDEATHSIG, 9, 0, 0, 0)  # do not outlive a parent that was killed
    for kind, value in limits.items():
        ceiling = resource.getrlimit(kind)[1]
        allowed = value if ceiling == resource.RLIM_INFINITY else min(value, ceiling)
        resource.setrlimit(kind, (allowed, allowed))


def confine(readable: list[str] | None) -> None:
    """
    Leaves only the working folder to write in, `readable` to read, and no way to reach anything else.
    None where bubblewrap has already taken the other files away.
    """
    if syscalls.ARCHITECTURE is None or sys.maxsize < 2**32:
        raise OSError("the sandbox needs 64-bit Python on x86-64 or aarch64")
    if readable is not None:
        rights = dict.fromkeys(readable, READ)
        rights[os.devnull] = READ | WRITE_FILE
        rights["."] = READ | WRITE_FILE | _REMOVE_AND_MAKE | _REFER | _TRUNCATE
        try:
            restrict(rights)
        except OSError as error:
            raise OSError(f"this kernel does not offer Landlock ({error.strerror})") from error
    program = ctypes.create_string_buffer(code := _filter())
    call("prctl", _PR_SET_SECCOMP, 2, struct.pack("HP", len(code) // 8, ctypes.addressof(program)), 0, 0)


def landlock_version() -> int:
    return call("syscall", _CREATE_RULESET, 0, 0, 1)


def has_landlock() -> bool:
    try:
        return landlock_version() > 0
    except OSError:
        return False


def restrict(rights: dict[str, int], scopes: int = 0) -> None:
    """Leaves these Landlock rights below each path, and no capability."""
    call("prctl", _PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    known = (1 << {1: 13, 2: 14}.get(landlock_version(), 15)) - 1
    ruleset = call("syscall", _CREATE_RULESET, struct.pack("QQQ", known, 0, scopes), 24, 0)
    for path, granted in rights.items():
        possible = known if os.path.isdir(path) else known & _ON_A_FILE  # noqa: PTH112
        handle = os.open(path, os.O_PATH)
        call("syscall", _ADD_RULE, ruleset, 1, struct.pack("=Qi", granted & possible, handle), 0)
        os.close(handle)
    call("syscall", _RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)
    call("capset", struct.pack("Ii", 0x20080522, 0), bytes(24))


def _filter() -> bytes:
    # Before version 3, Landlock lets a file that may only be read be opened with O_TRUNC.
    opening = (os.O_ACCMODE | os.O_TRUNC, [0, 1, 2, os.O_WRONLY | os.O_TRUNC, os.O_RDWR | os.O_TRUNC])
    guards = {  # which argument, which of its bits, and the values that they may have
        "open": (1, *opening),
        "openat": (2, *opening),
        "clone": (0, _CLONE_THREAD, [_CLONE_THREAD]),
        "kill": (0, ALL_BITS, [os.getpid()]),
        "tgkill": (0, ALL_BITS, [os.getpid()]),
        "prlimit64": (0, ALL_BITS, [0]),
        "ioctl": (1, ALL_BITS, [0x5401, 0x5413, 0x5421, 0x5450, 0x5451]),  # is it a terminal; flags
        "fcntl": (1, ALL_BITS, [0, 1, 2, 3, 4, 5, 6, 7, 1030]),  # not F_SETOWN, which signals others
        "socketpair": (1, 0xF, [1]),  # asyncio needs a stream pair; a datagram one could send elsewhere
    }
    refuse = op(RETURN, FAIL_WITH | errno.EPERM)
    answers = dict.fromkeys(syscalls.ALLOWED.values(), op(RETURN, ALLOW))
    answers |= dict.fromkeys(syscalls.IGNORED.values(), op(RETURN, FAIL_WITH | 0))
    answers |= dict.fromkeys(syscalls.REFUSED.values(), refuse)
    for name, number in syscalls.GUARDED.items():
        answers[number] = only_with(*guards[name])
    # "Not implemented" makes libc fall back on an older call, as from clone3 to clone.
    return dispatch(answers) + op(RETURN, FAIL_WITH | errno.ENOSYS)


def only_with(argument: int, mask: int, values: list[int], verdict: int = ALLOW) -> bytes:
    """Refuses a call unless these bits of an argument have one of the values."""
    tests = b"".join(_when(value, op(RETURN, verdict)) for value in values)
    return op(_LOAD, 16 + 8 * argument) + op(_AND, mask) + tests + op(RETURN, FAIL_WITH | errno.EPERM)


def dispatch(answers: dict[int, bytes]) -> bytes:
    """The start of a filter. What follows it answers the other calls, whose number is loaded."""
    native_only = op(_LOAD, 4) + op(_IF_EQUAL, syscalls.ARCHITECTURE or 0, skip_if=1) + op(RETURN, _KILL)
    return native_only + op(_LOAD, 0) + b"".join(_when(number, answer) for number, answer in answers.items())


def _when(value: int, then: bytes) -> bytes:
    return op(_IF_EQUAL, value, skip_else=len(then) // 8) + then


def op(code: int, operand: int, skip_if: int = 0, skip_else: int = 0) -> bytes:
    return struct.pack("HBBI", code, skip_if, skip_else, operand)


def call(function: str, *arguments: int | bytes) -> int:
    values = (ctypes.c_long(value) if isinstance(value, int) else value for value in arguments)
    result: int = getattr(_libc, function)(*values)
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result
