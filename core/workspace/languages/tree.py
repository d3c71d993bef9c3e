"""The snapshot of a project, as test commands need it."""

from collections.abc import Collection
from pathlib import Path
from types import SimpleNamespace
from typing import Protocol


class Tree(Protocol):
    root: Path  # the user's real folder, of which only the environment is read
    folder: Path  # the snapshot's files, without ignored ones, which are never written
    digest: str
    paths: Collection[str]


def with_paths(tree: Tree, new_paths: Collection[str]) -> Tree:
    """Return a tree that also names these paths, so that the toolchains for their languages are found."""
    paths = {*tree.paths, *new_paths}
    return SimpleNamespace(root=tree.root, folder=tree.folder, digest=tree.digest, paths=paths)


def bytes_of(tree: Tree, path: str) -> bytes:
    """Return the file's bytes, or none if there is no such file."""
    file = tree.folder / path
    return file.read_bytes() if path in tree.paths and file.is_file() else b""


def text_of(tree: Tree, path: str) -> str:
    return bytes_of(tree, path).decode("utf-8-sig", errors="replace")
