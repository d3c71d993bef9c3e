"""Which paths may belong to a project."""

from pathlib import PurePosixPath

STAGING = ".greenroom-apply"  # in the project, since a file can be renamed into place only within one mount


def stays_inside(path: str) -> bool:
    """Whether it is a plain relative POSIX path, as far as its spelling tells."""
    return "\0" not in path and all(part not in ("", ".", "..") for part in path.split("/"))


def is_reserved(path: str) -> bool:
    """Whether it lies in git's folder or ours, however capitalised, as some file systems ignore that."""
    return any(part in (".git", STAGING) for part in path.casefold().split("/"))


def folders_above(path: str) -> list[str]:
    """Return the folders that hold the path, innermost first, without the root."""
    return [str(parent) for parent in PurePosixPath(path).parents[:-1]]
