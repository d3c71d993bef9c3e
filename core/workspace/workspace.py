"""The user's files, and versions of them."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import PurePosixPath

import msgspec
from msgspec import Struct

from ..credential_files import is_credential_file
from .files import File, saved
from .languages import is_program, is_python
from .python.modules import UNNAMED, imports_of, is_source, is_test_name, target_file

Version = dict[str, str | None]  # by path, the files that differ from the workspace's. None deletes one


def digest(version: Version) -> str:
    """The hash that names a version."""
    return hashlib.sha256(msgspec.json.encode(version, order="sorted")).hexdigest()


def is_foreign(path: str) -> bool:
    """Whether it is code in another language than Python."""
    return not is_python(path) and is_program(path)


def fence_tag(paths: Iterable[str]) -> str:
    """Return the tag of a fence around these files."""
    suffixes = {PurePosixPath(path).suffix[1:] for path in paths}
    if "py" in suffixes:
        return "python"
    return suffixes.pop() if len(suffixes) == 1 else ""


def listing(version: Version, target: str | None = None) -> str:
    """A version as one text to read. Each file has a heading, unless it is alone and is the target."""
    texts = _existing(version)
    if len(texts) == 1 and target in (None, *texts):
        return next(iter(texts.values()))
    return "\n".join(f"# ===== file: {path} =====\n{texts[path]}" for path in sorted(texts))


class Project(Struct, frozen=True, omit_defaults=True):
    """Where a run's files come from. A task with no files is an empty project."""

    root: str = ""  # the user's folder, if there is one
    digest: str = ""  # names the snapshot of that folder, or of an upload
    attached: tuple[File, ...] = ()


NO_PROJECT = Project()


class Workspace:
    """The files of a project that the log holds: those attached, and those opened from its snapshot.

    It never changes. Paths are relative and POSIX. Of two files with one path, the later counts.
    """

    def __init__(self, files: Iterable[File] = (), project: Project = NO_PROJECT) -> None:
        self.project = project
        self.files = {file.name: file for file in files}
        # Beside a snapshot, an attachment can be read but is no part of the work.
        self.references = {file.name for file in project.attached if project.digest}
        # These are only for the checks to read, as a snapshot's are.
        self.credential_files = {file.name for file in project.attached if is_credential_file(file.name)}
        self._shown = [file for file in self.files.values() if file.name not in self.credential_files]
        self._own = [file for file in self._shown if file.name not in self.references]
        self.target = UNNAMED if project.digest else target_file(self._own)

    @cached_property
    def modules(self) -> dict[str, str]:
        """The Python files, without the tests."""
        return {file.name: file.text for file in self._own if is_source(file)}

    @cached_property
    def code(self) -> dict[str, str]:
        """The modules, and the programs in other languages."""
        return self.modules | {file.name: file.text for file in self._own if is_foreign(file.name)}

    @cached_property
    def main(self) -> str:
        """The file that the task is most likely about. A snapshot's likeliest is opened first."""
        if self.project.digest:
            return self._own[0].name if self._own else self.target
        return self.target if self.modules else next(iter(self.code), self.target)

    @property
    def imports(self) -> set[str]:
        """The packages that the user's files import."""
        python = (file for file in self.files.values() if file.name.endswith(".py"))
        return {module.partition(".")[0] for file in python for module in imports_of(file)}

    def holding(self, files: Iterable[File]) -> "Workspace":
        """A workspace of the same project, with these files in place of its own."""
        return Workspace(files, self.project)

    def opening(self, files: Sequence[File]) -> "Workspace":
        """This workspace with these files too."""
        return self.holding((*self.files.values(), *files)) if files else self

    def data(self, path: str, text: str) -> bytes:
        """The text as that file's bytes."""
        return saved(self.files.get(path, File(path, "")), text)

    def placed(self, version: Version | None) -> Version:
        """The version with its real paths: a new program takes the name that the user's tests import."""
        moved = {} if self.target in self.files else {UNNAMED: self.target}
        return {moved.get(path, path): text for path, text in (version or {}).items()}

    def texts(self, version: Version | None = None) -> dict[str, str]:
        """The code, and any other file that the version writes, as the version leaves them."""
        return _existing(self.code | self.placed(version))

    def all_texts(self, version: Version | None) -> dict[str, str]:
        """Every file that a model may see, tests and documents too, as the version leaves them."""
        return _existing({file.name: file.text for file in self._shown} | self.placed(version))

    def version(self, texts: Mapping[str, str | None]) -> Version:
        """Those of the texts that differ from the user's. If none does, the main file as it is."""
        given = {path: file.text for path, file in self.files.items()}
        moved = {} if self.target in self.files else {self.target: UNNAMED}
        changed = {
            moved.get(path, path): texts[path] for path in sorted(texts) if texts[path] != given.get(path)
        }
        return changed or ({self.main: given[self.main]} if self.main in given else {})

    def listing(self, version: Version | None) -> str:
        is_unnamed = not (self.code or self.project.digest)
        return listing(self.placed(version), None if is_unnamed else "" if self.project.digest else self.main)

    def written_tests(self, version: Version | None) -> list[str]:
        """The paths of the Python test files that a model wrote."""
        new = (path for path, text in (version or {}).items() if text and path not in self.files)
        return [path for path in new if is_python(path) and is_test_name(path)]


def _existing(version: Mapping[str, str | None]) -> dict[str, str]:
    return {path: text for path, text in version.items() if text is not None}
