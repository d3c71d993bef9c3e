"""The seccomp filters for commands. Compilers and runners use many calls, so these name what is refused."""

import errno
import os

from ..inside import syscalls
from ..inside.confine import ALL_BITS, ALLOW, FAIL_WITH, RETURN, dispatch, only_with, op

_IF_ABOVE, _ASK_SUPERVISOR = 0x25, 0x7FC00000
_UNIX, _INET, _INET6, _NETLINK = 1, 2, 10, 16
_STREAM, _SEQPACKET = 1, 5


def with_namespaces() -> bytes:
    """Other kinds of socket, such as a virtual machine's to its host, ignore a network namespace."""
    return _filter({syscalls.SHARED["socket"]: only_with(0, ALL_BITS, [_UNIX, _INET, _INET6, _NETLINK])})


def with_landlock(has_own_network: bool) -> bytes:
    """Unix sockets are always refused: Landlock would let them connect to the host's services."""
    answers = dict.fromkeys(syscalls.SHARED.values(), _fail(errno.EPERM))
    verdict = ALLOW if has_own_network else _ASK_SUPERVISOR  # which refuses it, and tells Greenroom
    answers[syscalls.SHARED["socket"]] = only_with(0, ALL_BITS, [_INET, _INET6], verdict)
    answers |= dict.fromkeys(syscalls.OWNERS.values(), _fail(0))
    answers |= dict.fromkeys(syscalls.ATTRIBUTES.values(), _fail(errno.ENOTSUP))
    answers |= dict.fromkeys(syscalls.BROKERED.values(), op(RETURN, _ASK_SUPERVISOR))
    answers[syscalls.GUARDED["socketpair"]] = only_with(1, 0xF, [_STREAM, _SEQPACKET])
    answers[syscalls.GUARDED["prlimit64"]] = only_with(0, ALL_BITS, [0, os.getpid()])
    return _filter(answers)


def _filter(answers: dict[int, bytes]) -> bytes:
    refused = dict.fromkeys(syscalls.KERNEL_WIDE.values(), _fail(errno.EPERM))
    unknown = op(_IF_ABOVE, syscalls.NEWEST, skip_else=1) + _fail(errno.ENOSYS)
    return dispatch(refused | answers) + unknown + op(RETURN, ALLOW)


def _fail(number: int) -> bytes:
    return op(RETURN, FAIL_WITH | number)
