"""Measures and removes folders in which untrusted code has written."""

import math
import os
import shutil
import subprocess
from collections.abc import Iterable
from pathlib import Path


def holds_more_than(folders: Iterable[Path], size: int, entries: float = math.inf) -> bool:
    """Return whether the folders hold more than that many bytes or entries."""
    pending = [str(folder) for folder in folders]
    while pending:
        try:
            for entry in list(os.scandir(pending.pop())):
                status = entry.stat(follow_symlinks=False)
                size, entries = size - max(status.st_size, status.st_blocks * 512), entries - 1
                if size < 0 or entries < 0:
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
