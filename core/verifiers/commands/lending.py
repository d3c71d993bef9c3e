"""What a copy gets besides the snapshot, so that it behaves as the user's own folder does.

That is everything else in the project's workspace: ignored files, git's history, and a monorepo's other
members. A small folder is copied. A large one is lent where it lies, and is never written.
"""

import fnmatch
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path

from ...credential_files import is_credential_file
from ...sandbox.commands.scratch import Extra, Link
from ...workspace.languages import LANGUAGES
from ...workspace.languages.environment import Environment
from ...workspace.project.listing import listed
from ...workspace.project.paths import STAGING, folders_above
from .environment import holds_more_than_projects
from .history import git_parts

SMALL_FILES, SMALL_BYTES = 2000, 64 << 20  # of a folder that is copied
SMALL_INSTALLATION = 100  # the files of one that tests seldom write to: installed packages, or git's objects
COPIED_FILES, COPIED_BYTES = 10_000, 256 << 20  # in all

_INSTALLED = re.compile(
    "|".join(fnmatch.translate(name) for language in LANGUAGES for name in language.installed.split())
)
_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")
_BUILD_MARKS = ("CACHEDIR.TAG", "maven-status")  # such a folder is left out, and is built again
_LEFT_OUT = ("__pycache__", STAGING)
_MANIFESTS = tuple(name for language in LANGUAGES for name in language.manifests)


class Loan:
    """The files that a copy gets besides the snapshot. Paths are relative to the workspace's top."""

    def __init__(self, environment: Environment, only_installed: bool) -> None:
        self.extras: dict[str, Extra] = {}  # what is put in the copy
        self.large: dict[str, Path] = {}  # what is lent where it lies
        self.readable: list[Path] = []  # packages outside the workspace that are linked into it
        self.listable: list[Path] = []  # the folders of those that are lent in part
        self.withheld: list[str] = []  # credential files outside the project, and links that lead out
        self.modified: list[int] = []  # the times of the files that are copied
        tree, self._top, self._root = environment.tree, environment.top, environment.root
        self.inside = "".join(f"{part}/" for part in self._root.relative_to(self._top).parts)  # the project
        if not (tree.root.is_absolute() and tree.root.is_dir()):  # an upload has no folder
            return
        self._only_installed = only_installed or holds_more_than_projects(self._root)
        self._snapshot, self._bytes_left = tree.folder.resolve(), COPIED_BYTES
        # A file that git lists now, and the snapshot lacks, was made since. It is no part of this version.
        newer = (path for path in listed(self._root, []) if not Path(self._root, path).is_symlink())
        self._skipped = {self.inside + path for path in (*tree.paths, *newer, *environment.build_folders)}
        self._opened = {folder for path in self._skipped for folder in folders_above(path)}
        self._add_entries(self._root, self.inside)  # first, since there is only so much room
        if self.inside:
            self._skipped.add(self.inside.removesuffix("/"))
            self._add_entries(self._top, "")
        for package in environment.linked_packages:
            self._add_linked_package(package.resolve())

    def holds(self, path: str) -> bool:
        """Whether that path of the project is one of the user's ignored files."""
        path = self.inside + path
        is_lent = path in self.extras or any(each in self.large for each in (path, *folders_above(path)))
        return is_lent and os.path.lexists(self._top / path)

    def names(self) -> list[str]:
        """Return the outermost files and folders of the project that are lent."""
        outermost = {
            next(each for each in (*reversed(folders_above(path)), path) if each not in self._opened)
            for path in (*self.extras, *self.large)
            if path.startswith(self.inside)
        }
        return sorted(path.removeprefix(self.inside) for path in outermost)

    def link(self, real: Path) -> Link:
        """Return a link like this one. Where it stays in the workspace, it leads into the copy."""
        target = Path(os.path.normpath(real.parent / real.readlink()))
        return Link(os.path.relpath(target, real.parent) if target.is_relative_to(self._top) else str(target))

    def _add_entries(self, folder: Path, prefix: str) -> None:
        for real in entries(folder):
            path = prefix + real.name
            if path in self._skipped:
                continue
            if path in self._opened and is_plain_folder(real):
                self._add_entries(real, f"{path}/")
            elif not self._snapshot.is_relative_to(real):  # Greenroom's own data
                self._add(real, path)

    def _add(self, real: Path, path: str) -> None:
        if is_plain_folder(real) and _has_any(real, _ENVIRONMENT_MARKS):
            self._add_python_environment(real, path)
        elif _is_installed(real):
            self._copy_or_lend(real, path, SMALL_INSTALLATION)
        elif self._only_installed or (is_plain_folder(real) and _has_any(real, _BUILD_MARKS)):
            return
        elif real.name == ".git":
            for name, part in git_parts(real):
                if isinstance(part, bytes):
                    self.extras[f"{path}/{name}"] = part
                else:
                    self._copy_or_lend(part, f"{path}/{name}", SMALL_INSTALLATION)
        elif is_plain_folder(real) and any(map(self._is_private, _walk(real, into_installed=False))):
            self._add_entries(real, f"{path}/")
        elif self._is_private(real) and not is_plain_folder(real):
            self.withheld.append(path)
        else:
            self._copy_or_lend(real, path, SMALL_FILES)

    def _is_private(self, real: Path) -> bool:
        """Whether it is a .git folder, or a neighbour's credential file, whose values nothing would mask."""
        is_neighbours = not real.is_relative_to(self._root) and is_credential_file(real.as_posix())
        return real.name == ".git" or is_neighbours

    def _add_python_environment(self, folder: Path, path: str) -> None:
        """Add a virtual environment, without the passwords that pip.conf and its checkouts may hold."""
        for real in entries(folder):
            if real.name == "src":
                self._add(real, f"{path}/src")
            elif real.is_dir() or real.name == "pyvenv.cfg":
                self._copy_or_lend(real, f"{path}/{real.name}", SMALL_INSTALLATION)

    def _copy_or_lend(self, real: Path, path: str, most_files: int) -> None:
        most_files = max(1, min(most_files, COPIED_FILES - len(self.extras)))
        with suppress(FileNotFoundError, PermissionError):  # the user's own programs are at work meanwhile
            found = {each: each.lstat() for each in islice(chain([real], _walk(real)), most_files + 1)}
            size = sum(status.st_size for status in found.values())
            if len(found) > most_files or size > max(min(SMALL_BYTES, self._bytes_left), 1 << 20):
                self.large[path] = real
                for link in filter(Path.is_symlink, chain(real.glob("*"), real.glob("@*/*"))):
                    self._follow(link, f"{path}/{link.relative_to(real)}")
                return
            self._bytes_left -= size
            for each, status in found.items():
                name = path + str(each).removeprefix(str(real))
                if each.is_symlink():
                    self.extras[name] = self.link(each)
                    self._follow(each, name)
                elif each.is_file() or each.is_dir():  # and not a socket or a pipe
                    self.extras[name] = each
                    self.modified.append(status.st_mtime_ns if each.is_file() else 0)

    def _follow(self, link: Path, path: str) -> None:
        """Lend what a link leads to outside the workspace, but only a package: anyone may have made it."""
        target = Path(os.path.realpath(link))
        if target.is_relative_to(self._top) or _has_any(target, _ENVIRONMENT_MARKS):
            return
        is_program = link.parent.name == "bin"  # as a virtual environment's python, which the toolchain lends
        if target.is_dir() and _INSTALLED.match(target.name):
            self.readable.append(target)
        elif not self._add_linked_package(target) and target.exists() and not is_program:
            self.withheld.append(path)

    def _add_linked_package(self, folder: Path) -> bool:
        """Lend a package of `pip install -e ../lib` or `npm link`, without hidden files. False if none."""
        is_outside = not (folder.is_relative_to(self._top) or holds_more_than_projects(folder))
        if self._only_installed or not (is_outside and _has_any(folder, _MANIFESTS)):
            return False
        self.listable.append(folder)
        shown = (real for real in entries(folder) if not real.name.startswith(".") and not real.is_symlink())
        self.readable += [real for real in shown if not is_credential_file(real.name)]
        return True


def entries(folder: Path) -> list[Path]:
    with suppress(OSError):
        return sorted(real for real in folder.iterdir() if real.name not in _LEFT_OUT)
    return []


def is_plain_folder(real: Path) -> bool:
    return not real.is_symlink() and real.is_dir()


def _walk(folder: Path, into_installed: bool = True) -> Iterator[Path]:
    """Yield all that a folder holds, each folder before its entries. No link is followed."""
    pending = [folder] if is_plain_folder(folder) else []
    while pending:
        for real in entries(pending.pop()):
            yield real
            if is_plain_folder(real) and (into_installed or not _is_installed(real)):
                pending.append(real)


def _is_installed(real: Path) -> bool:
    return bool(_INSTALLED.match(real.name)) or _has_any(real, _ENVIRONMENT_MARKS)


def _has_any(folder: Path, names: tuple[str, ...]) -> bool:
    return any(os.path.lexists(folder / name) for name in names)
