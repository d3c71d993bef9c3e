"""A project's files as git holds them at an earlier revision."""

import hashlib
import os
from pathlib import Path

from ...errors import InputError
from ...phrases import phrase
from ...text import gist
from .listing import git
from .snapshot import Snapshot


def fork_point(root: Path, revision: str) -> str:
    """Return the commit at which the checked-out branch left `revision`. Raises InputError."""
    done = git(root, "merge-base", "--end-of-options", revision, "HEAD") if "\0" not in revision else None
    if done is None or done.returncode:
        raise InputError(phrase("snapshot.no_revision", revision=gist(revision, 80), root=root))
    return done.stdout.decode().strip()


def texts_before(snapshot: Snapshot, commit: str) -> dict[str, bytes | None]:
    """Return the old bytes of each text file that differs from the commit's, or None if it is new.

    A deleted file has no bytes, since nothing says that a model may see them. The files are hashed here,
    because `git diff` would run the filters that the repository's settings name.
    """
    blobs = {}
    for entry in filter(None, _output(snapshot.root, "ls-tree", "-rz", commit).split(b"\0")):
        head, _, name = entry.partition(b"\t")
        if head.startswith(b"100"):  # a regular file
            blobs[os.fsdecode(name)] = head.split()[2].decode()
    before: dict[str, bytes | None] = dict.fromkeys(blobs.keys() - snapshot.paths, b"")
    for path in snapshot.texts:
        if path not in blobs:
            before[path] = None
        elif blobs[path] != _blob_id(snapshot.read(path), "sha1" if len(commit) == 40 else "sha256"):
            before[path] = _output(snapshot.root, "cat-file", "blob", blobs[path])
    return before


def _blob_id(data: bytes, algorithm: str) -> str:
    return hashlib.new(algorithm, b"blob %d\0%s" % (len(data), data)).hexdigest()


def _output(root: Path, *arguments: str) -> bytes:
    done = git(root, *arguments)
    return done.stdout if done else b""
