"""The snapshot of a project, as test commands need it."""

from collections.abc import Collection
from pathlib import Path
from types import SimpleNamespace
from typing import Protocol


class Tree(Protocol):
    @property
    def root(self) -> Path:
        """The user's real folder. Only its environment is read, and nothing is written."""

    @property
    def folder(self) -> Path:
        """The snapshot's files, without ignored ones. It is never written."""

    @property
    def digest(self) -> str: ...

    @property
    def paths(self) -> Collection[str]: ...


def with_paths(tree: Tree, new_paths: Collection[str]) -> Tree:
    """Return a tree that also names these paths, so that the toolchains for their languages are found."""
    paths = {*tree.paths, *new_paths}
    return SimpleNamespace(root=tree.root, folder=tree.folder, digest=tree.digest, paths=paths)


def bytes_of(tree: Tree, path: str) -> bytes:
    """Empty where there is no such file."""
    file = tree.folder / path
    return file.read_bytes() if path in tree.paths and file.is_file() else b""


def text_of(tree: Tree, path: str) -> str:
    return bytes_of(tree, path).decode("utf-8-sig", errors="replace")
