"""The seccomp filters. A script may make only the calls that are listed, and a command all but some."""

import ctypes
import errno
import os
import struct

from . import syscalls

# Classic BPF, and what a filter may answer.
_LOAD, _AND, _IF_EQUAL, _IF_ABOVE, _RETURN = 0x20, 0x54, 0x15, 0x25, 0x06
_ALLOW, _FAIL_WITH, _KILL, _ASK_SUPERVISOR = 0x7FFF0000, 0x00050000, 0x80000000, 0x7FC00000
_ALL_BITS, _CLONE_THREAD = 0xFFFFFFFF, 0x10000
_UNIX, _INET, _INET6, _NETLINK = 1, 2, 10, 16
_STREAM, _SEQPACKET = 1, 5
NEW_LISTENER = 8


def install(code: bytes, flags: int = 0) -> int:
    """Put this process under the filter. With NEW_LISTENER, return the descriptor for the supervisor."""
    program = ctypes.create_string_buffer(code)
    header = struct.pack("HP", len(code) // 8, ctypes.addressof(program))
    return syscalls.call("syscall", syscalls.NUMBERS["seccomp"], 1, flags, header)


def for_script() -> bytes:
    # Before version 3, Landlock lets a file that may only be read be opened with O_TRUNC.
    openings = [0, 1, 2, os.O_WRONLY | os.O_TRUNC, os.O_RDWR | os.O_TRUNC]
    answers = {
        **dict.fromkeys(syscalls.HARMLESS, _op(_RETURN, _ALLOW)),
        **dict.fromkeys(syscalls.METADATA, _fail(0)),  # they succeed and do nothing, for `shutil.copy`
        **dict.fromkeys(("socket", "fork", "vfork", "execve", "execveat"), _fail(errno.EPERM)),
        **dict.fromkeys(("kill", "tgkill"), _only_with(0, [os.getpid()])),
        "open": _only_with(1, openings, os.O_ACCMODE | os.O_TRUNC),
        "openat": _only_with(2, openings, os.O_ACCMODE | os.O_TRUNC),
        "clone": _only_with(0, [_CLONE_THREAD], _CLONE_THREAD),
        "prlimit64": _only_with(0, [0]),
        "ioctl": _only_with(1, [0x5401, 0x5413, 0x5421, 0x5450, 0x5451]),  # is it a terminal; flags
        "fcntl": _only_with(1, [0, 1, 2, 3, 4, 5, 6, 7, 1030]),  # not F_SETOWN, which signals others
        "socketpair": _only_with(1, [_STREAM], 0xF),  # for asyncio. A datagram pair could send elsewhere
    }
    # "Not implemented" makes libc fall back on an older call, as from clone3 to clone.
    return _dispatch(answers) + _fail(errno.ENOSYS)


def for_command_in_bubblewrap() -> bytes:
    # Other kinds of socket, such as a virtual machine's to its host, ignore a network namespace.
    return _for_command({"socket": _only_with(0, [_UNIX, _INET, _INET6, _NETLINK])})


def for_command_in_landlock(has_own_network: bool) -> bytes:
    answers = {
        **dict.fromkeys(syscalls.BETWEEN_PROCESSES, _fail(errno.EPERM)),
        **dict.fromkeys(syscalls.OWNERS, _fail(0)),
        **dict.fromkeys(syscalls.ATTRIBUTES, _fail(errno.ENOTSUP)),
        **dict.fromkeys(("chmod", "fchmod", "fchmodat", "utimensat", "kill"), _op(_RETURN, _ASK_SUPERVISOR)),
        # Landlock would let a Unix socket connect to the host's services.
        "socket": _only_with(0, [_INET, _INET6], verdict=_ALLOW if has_own_network else _ASK_SUPERVISOR),
        "socketpair": _only_with(1, [_STREAM, _SEQPACKET], 0xF),
        "prlimit64": _only_with(0, [0, os.getpid()]),
    }
    return _for_command(answers)


def _for_command(answers: dict[str, bytes]) -> bytes:
    too_new = _op(_IF_ABOVE, syscalls.NEWEST, skip_else=1) + _fail(errno.ENOSYS)
    refused = dict.fromkeys(syscalls.KERNEL_WIDE, _fail(errno.EPERM))
    return _dispatch(refused | answers) + too_new + _op(_RETURN, _ALLOW)


def _dispatch(answers: dict[str, bytes]) -> bytes:
    """Return the start of a filter. What follows it answers the other calls, whose number is loaded."""
    if not syscalls.ARCHITECTURE:
        raise OSError("the sandbox needs 64-bit Python on x86-64 or aarch64")
    native_only = _op(_LOAD, 4) + _op(_IF_EQUAL, syscalls.ARCHITECTURE, skip_if=1) + _op(_RETURN, _KILL)
    numbers = ((syscalls.NUMBERS[name], answer) for name, answer in answers.items())
    return native_only + _op(_LOAD, 0) + b"".join(_when(n, answer) for n, answer in numbers if n >= 0)


def _only_with(argument: int, values: list[int], mask: int = _ALL_BITS, verdict: int = _ALLOW) -> bytes:
    """Refuse a call unless the masked bits of an argument have one of the values."""
    tests = b"".join(_when(value, _op(_RETURN, verdict)) for value in values)
    return _op(_LOAD, 16 + 8 * argument) + _op(_AND, mask) + tests + _fail(errno.EPERM)


def _when(value: int, then: bytes) -> bytes:
    return _op(_IF_EQUAL, value, skip_else=len(then) // 8) + then


def _fail(number: int) -> bytes:
    return _op(_RETURN, _FAIL_WITH | number)


def _op(code: int, operand: int, skip_if: int = 0, skip_else: int = 0) -> bytes:
    return struct.pack("HBBI", code, skip_if, skip_else, operand)
