"""Large memory pages for the weights. Decoding reads them all for each token, a tenth faster this way."""

import ctypes
import sys
from contextlib import suppress
from pathlib import Path

_MADV_COLLAPSE = 25  # since Linux 6.1; an older kernel refuses it, and nothing changes
_LARGE = 12 << 20  # more than a thread's stack
_AT_ONCE = 32 << 20  # other threads cannot allocate during a call


def use_large_pages() -> None:
    """Ask for large pages in every large anonymous mapping, since fbgemm hides where its weights are."""
    if sys.platform != "linux":
        return
    madvise = ctypes.CDLL(None).madvise
    madvise.argtypes = ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int
    with suppress(OSError):
        for line in Path("/proc/self/maps").read_bytes().splitlines():
            span, rights, _, _, inode, *_ = line.split()
            start, end = (int(address, 16) for address in span.split(b"-"))
            if rights == b"rw-p" and inode == b"0" and end - start >= _LARGE:
                for block in range(start - start % _AT_ONCE, end, _AT_ONCE):
                    first = max(block, start)
                    madvise(first, min(block + _AT_ONCE, end) - first, _MADV_COLLAPSE)
