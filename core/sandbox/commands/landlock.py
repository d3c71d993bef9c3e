"""Confines a command without bubblewrap, and makes for it the calls that Landlock cannot judge.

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

from ..inside import syscalls
from ..inside.confine import EXECUTE, READ, READ_DIR, WRITE_FILE, call, landlock_version, restrict
from . import filters

_ALL_BUT_DEVICES = (1 << 15) - 1 & ~(1 << 6 | 1 << 11)
_OWN_SOCKETS_AND_SIGNALS = 3
_DEVICES = ("/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom")
_RECEIVE, _SEND, _NEW_LISTENER, _CONTINUE = 0xC0502100, 0xC0182101, 8, 1
_AT_FDCWD, _AT_SYMLINK_NOFOLLOW = -100, 0x100
_NEW_USERS_AND_NETWORK, _SET_INTERFACE_FLAGS, _UP = 0x50000000, 0x8914, 1
_NAMES = {number: name for name, number in (syscalls.BROKERED | syscalls.SHARED).items()}


def confine_command(
    listable: list[str], readable: list[str], writable: list[str], environment: dict[str, str]
) -> int:
    """Confines this process, and returns the descriptor on which its brokered calls arrive."""
    try:
        version = landlock_version()
    except OSError:
        version = 0
    if version < 3:  # before that, a file outside could be truncated
        raise OSError("Landlock of Linux 6.2 or later is not available")
    if has_own_network := _can_have_own_network():
        _enter_own_network()
    else:
        environment["GREENROOM_NO_SOCKETS"] = "1"  # for the recorder of pytest
    rights = dict.fromkeys(listable, READ_DIR)
    rights |= dict.fromkeys(readable, READ | EXECUTE) | dict.fromkeys(_DEVICES, READ | WRITE_FILE)
    rights |= dict.fromkeys(writable, _ALL_BUT_DEVICES)
    restrict(rights, _OWN_SOCKETS_AND_SIGNALS if version >= 6 else 0)
    program = ctypes.create_string_buffer(code := filters.with_landlock(has_own_network))
    header = struct.pack("HP", len(code) // 8, ctypes.addressof(program))
    return call("syscall", syscalls.SECCOMP, 1, _NEW_LISTENER, header)


def _can_have_own_network() -> bool:
    """Tried in a spare process, since AppArmor lets the attempt get halfway, and there is no way back."""
    if not (spare := os.fork()):
        try:
            _enter_own_network()
            os._exit(0)
        finally:
            os._exit(1)
    return os.waitpid(spare, 0)[1] == 0


def _enter_own_network() -> None:
    """Leaves the host's network for one that has only a loopback."""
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
    """Answers one call that seccomp has handed over."""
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
