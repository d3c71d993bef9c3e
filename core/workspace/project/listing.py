"""The paths of a project on disk: tracked files, and those that git does not ignore."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from subprocess import CompletedProcess

from ...errors import InputError
from ...phrases import phrase
from .paths import is_reserved, stays_inside
from .walk import GENERATED, MARKS_OF_GENERATED, SECONDS_TO_LIST, walk


def listed(root: Path, notes: list[str]) -> Iterator[str]:
    """Yield the project's paths. Those from git's index may be gone from the disk, or lie behind a link."""
    tracked = _ask_git(root, "--cached")
    others = None if tracked is None else _ask_git(root, "--others", "--exclude-standard")
    # A folder that the repository around it ignores whole is a project with no git.
    without_git = tracked is None or not (tracked or others or (root / ".git").exists())
    paths = _walked(root, notes) if without_git else [*(tracked or ()), *_not_generated(root, others or [])]
    for path in paths:
        if not stays_inside(path) or is_reserved(path):
            continue
        if os.path.lexists(f"{root}/{path}/.git") and (root / path).resolve() == root / path:
            yield from (f"{path}/{inner}" for inner in listed(root / path, notes))
        else:
            yield path


def git(root: Path, *arguments: str, data: bytes = b"", **variables: str) -> CompletedProcess[bytes] | None:
    """Run one of git's commands that start no hook and no filter. None where there is no git."""
    if not (program := shutil.which("git")):
        return None
    # Even those could start a file monitor, or fetch for a partial clone.
    environment = {k: v for k, v in os.environ.items() if not k.startswith("GIT_") or "CONFIG" in k}
    environment |= {"GIT_ALLOW_PROTOCOL": "", "GIT_OPTIONAL_LOCKS": "0", "LC_ALL": "C"}
    command = [program, "-C", str(root), "-c", "core.fsmonitor=", *arguments]
    try:
        return subprocess.run(
            command, input=data, env=environment | variables, capture_output=True, timeout=SECONDS_TO_LIST
        )
    except subprocess.TimeoutExpired as error:
        raise InputError(phrase("snapshot.listing_timed_out", seconds=SECONDS_TO_LIST)) from error


def _ask_git(root: Path, *options: str) -> list[str] | None:
    if not (done := git(root, "ls-files", "-z", *options)):
        return None
    if done.returncode == 0:
        return list(dict.fromkeys(os.fsdecode(path).rstrip("/") for path in done.stdout.split(b"\0") if path))
    if b"not a git repository" in done.stderr:
        return None
    # Guessing instead could show a model what git's own lists ignore.
    cause = done.stderr.decode(errors="replace").strip().partition("\n")[0]
    raise InputError(phrase("snapshot.git_failed", root=root, cause=cause))


def _not_generated(root: Path, untracked: list[str]) -> list[str]:
    """Leave out environments and caches, even where nobody has told git to ignore them."""

    @cache
    def is_generated(folder: str) -> bool:
        above, _, name = folder.rpartition("/")
        marks = (f"{root}/{folder}/{mark}" for mark in MARKS_OF_GENERATED)
        return bool(folder) and (name in GENERATED or is_generated(above) or any(map(os.path.lexists, marks)))

    split = ((path, *path.rpartition("/")) for path in untracked)
    return [path for path, folder, _, name in split if name not in GENERATED and not is_generated(folder)]


def _walked(root: Path, notes: list[str]) -> Iterator[str]:
    def children(folder: str) -> dict[str, bool]:
        try:
            with os.scandir(root / folder) as entries:
                return {entry.name: _is_plain_folder(entry) for entry in entries}
        except OSError as error:
            notes.append(phrase("snapshot.unreadable_left_out", path=folder, cause=error.strerror))
            return {}

    def read(path: str) -> bytes:
        file = root / path
        return file.read_bytes() if file.is_file() and not file.is_symlink() else b""

    return walk(children, read)


def _is_plain_folder(entry: os.DirEntry[str]) -> bool:
    """Whether to walk into the entry. A repository is listed as one path, and git is asked about it."""
    return entry.is_dir(follow_symlinks=False) and not os.path.lexists(f"{entry.path}/.git")
