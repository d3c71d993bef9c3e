"""What the supervisor does for a command under Landlock: a network of its own, and some system calls.

A linker has to mark its output executable, but Landlock would let `chmod` reach any file of the user's.
So seccomp hands such calls to the supervisor, which makes them only where the command may write.
"""

import ctypes
import errno
import fcntl
import os
import socket
import struct
from collections.abc import Callable, Collection
from contextlib import suppress

from ..inside.syscalls import NUMBERS, call

_RECEIVE, _SEND, _CONTINUE = 0xC0502100, 0xC0182101, 1
_AT_FDCWD, _AT_SYMLINK_NOFOLLOW = -100, 0x100
_NEW_USERS_AND_NETWORK, _SET_INTERFACE_FLAGS, _UP = 0x50000000, 0x8914, 1
_NAMES = {number: name for name, number in NUMBERS.items()}


def try_own_network() -> bool:
    """Move this process to a network that has only a loopback, and return whether that was allowed."""
    if not (spare := os.fork()):  # AppArmor lets the attempt get halfway, and there is no way back
        try:
            _enter_own_network()
            os._exit(0)
        finally:
            os._exit(1)
    if is_allowed := os.waitpid(spare, 0)[1] == 0:
        _enter_own_network()
    return is_allowed


def _enter_own_network() -> None:
    user, group = os.geteuid(), os.getegid()
    call("unshare", _NEW_USERS_AND_NETWORK)
    settings = {"setgroups": "deny", "uid_map": f"{user} {user} 1", "gid_map": f"{group} {group} 1"}
    for name, text in settings.items():
        with open(f"/proc/self/{name}", "w") as file:  # noqa: PTH123
            file.write(text)
    with socket.socket() as handle:
        fcntl.ioctl(handle, _SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", _UP))


def answer_call(
    listener: int, writable: list[str], family: Callable[[], Collection[int]], send: Callable[..., None]
) -> None:
    """Answer one call that seccomp has handed over."""
    with suppress(OSError):  # the caller has died meanwhile
        request = fcntl.ioctl(listener, _RECEIVE, bytes(80))
        identity, caller, _, number, _, _, *arguments = struct.unpack("QIIiIQ6Q", request)
        failure = flags = 0
        if _NAMES[number] == "socket":
            failure = errno.EPERM
            send("no socket")
        elif _NAMES[number] == "kill":
            target = ctypes.c_int(arguments[0]).value
            failure, flags = (0, _CONTINUE) if not target or abs(target) in family() else (errno.ESRCH, 0)
        else:
            try:
                _change_file(caller, _NAMES[number], arguments, writable)
            except (OSError, OverflowError) as error:
                failure = getattr(error, "errno", None) or errno.EFAULT
        fcntl.ioctl(listener, _SEND, struct.pack("QqiI", identity, 0, -failure, flags))


def _change_file(caller: int, name: str, arguments: list[int], writable: list[str]) -> None:
    if name == "chmod":
        arguments = [_AT_FDCWD, *arguments]
    elif name == "fchmod":
        arguments = [arguments[0], 0, arguments[1]]
    start, address, value, flags = ctypes.c_int(arguments[0]).value, *arguments[1:3], [*arguments, 0][3]
    path = f"/proc/{caller}/cwd" if start == _AT_FDCWD else f"/proc/{caller}/fd/{start}"
    if address:
        given = os.fsdecode(_read(caller, address, 4096).partition(b"\0")[0])
        path = os.path.join(path, given.replace("/proc/self/", f"/proc/{caller}/"))  # noqa: PTH118
    is_link = name == "utimensat" and address and flags & _AT_SYMLINK_NOFOLLOW
    # The file is held open from the check to the change, so the caller cannot swap it.
    handle = os.open(path, os.O_PATH | (os.O_NOFOLLOW if is_link else 0))
    try:
        held = f"/proc/self/fd/{handle}"
        if not f"{os.readlink(held)}/".startswith(tuple(f"{folder}/" for folder in writable)):  # noqa: PTH115
            raise PermissionError(errno.EPERM, "outside the copy")
        if name == "utimensat":
            call("utimensat", _AT_FDCWD, held.encode(), _read(caller, value, 32) if value else 0, 0)
        else:
            os.chmod(held, value & 0o1777)  # noqa: PTH101
    finally:
        os.close(handle)


def _read(process: int, address: int, size: int) -> bytes:
    memory = os.open(f"/proc/{process}/mem", os.O_RDONLY)
    try:
        return os.pread(memory, size, address)
    finally:
        os.close(memory)
