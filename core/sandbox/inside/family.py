"""A process and its descendants, as Linux's /proc shows them."""

import os
import sys

Fields = list[bytes]  # of /proc/PID/stat, from the third on: the state, the parent, ...


def family(root: int) -> dict[int, Fields]:
    """Return the fields of `root` and its descendants, by process id. Empty on other systems."""
    names = filter(str.isdigit, os.listdir("/proc") if sys.platform == "linux" else [])  # noqa: PTH208
    running = {int(name): fields for name in names if (fields := stat_fields(f"/proc/{name}"))}
    children: dict[int, list[int]] = {}
    for pid, fields in running.items():
        children.setdefault(int(fields[1]), []).append(pid)
    members = [root] if root in running else []
    for pid in members:
        members += children.pop(pid, [])
    return {pid: running[pid] for pid in members}


def stat_fields(folder: str) -> Fields:
    """Return the fields of a process or a thread. Empty if it has ended."""
    try:
        with open(f"{folder}/stat", "rb") as file:  # noqa: PTH123
            return file.read().rpartition(b")")[2].split()
    except OSError:
        return []
