"""Bugs that packages really had: a release, with one definition as it was in an earlier release.

The packages are downloaded, and never committed. The reports in past_bugs.json are model-written.
"""

import re
import shlex
import shutil
import subprocess
import tarfile
import tempfile
import venv
from pathlib import Path

from msgspec import Struct

from greenroom.core.workspace.finding.outline import outline

NEEDS = (
    "pytest freezegun hypothesis pytz simplejson pyyaml wcwidth text-unidecode python-dateutil pytest-mock "
    "typing-extensions tzdata"
)
TELLS_OF_THE_FIX = re.compile(r"(changes|changelog|history|news|versions)(\.\w+)?", re.IGNORECASE)


class PastBug(Struct, frozen=True):
    id: str
    report: str
    package: str
    broken_in: str
    fixed_in: str
    path: str
    definition: str  # such as "Cart.total"
    tests: tuple[str, ...]  # those of the fixed release that show the bug
    suite: str


class Releases:
    """A folder of unpacked releases, with one environment that their tests share."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.environment = folder, folder / "venv"
        self.python = self.environment / "bin/python"
        if not (self.environment / "ready").exists():
            venv.create(self.environment, with_pip=True)
            self._pip("install", *NEEDS.split())
            (self.environment / "ready").touch()

    def of(self, package: str, version: str) -> Path:
        if not (release := self.folder / f"{package}-{version}").exists():
            with tempfile.TemporaryDirectory(dir=self.folder) as scratch:
                self._pip(
                    "download", "--no-deps", "--no-binary", package, "-d", scratch, f"{package}=={version}"
                )
                with tarfile.open(next(Path(scratch).iterdir())) as archive:
                    archive.extractall(unpacked := Path(scratch, "unpacked"), filter="data")
                next(unpacked.iterdir()).rename(release)
        return release

    def build(self, bug: PastBug, project: Path, *, with_tests: bool) -> None:
        """Make a git repository whose one commit has the bug, and no word of its fix."""
        shutil.copytree(self.of(bug.package, bug.fixed_in), project)
        old = (self.of(bug.package, bug.broken_in) / bug.path).read_text()
        _put(project / bug.path, bug.definition, old.split("\n")[_rows(old, bug.definition)])
        for file in project.rglob("*"):
            if file.is_file() and file.suffix != ".py" and TELLS_OF_THE_FIX.fullmatch(file.name):
                file.unlink()
        for file in project.rglob(
            "PKG-INFO"
        ):  # its headers give the version, and the rest may be a changelog
            file.write_text(file.read_text().partition("\n\n")[0] + "\n")
        for path, *names in () if with_tests else (test.split("::") for test in bug.tests):
            text = (project / path).read_text()
            first = text.split("\n")[_rows(text, ".".join(names))][0]
            margin = first.removesuffix(first.lstrip())
            _put(project / path, ".".join(names), [f"{margin}pass"] if margin else [])
        with (project / ".gitignore").open("a") as ignored:
            ignored.write("\n__pycache__/\n.hypothesis/\n")
        commit = "git -c user.name=benchmark -c user.email=benchmark@example.org commit -qm Start"
        subprocess.run(f"git init -q && git add -A && {commit}", shell=True, cwd=project, check=True)

    def test_command(self, project: Path, *tests: str) -> str:
        source = "src" if (project / "src").is_dir() else "."
        pytest = shlex.join(
            [str(self.python), "-B", "-m", "pytest", "-q", "-oaddopts=", "-pno:cacheprovider", *tests]
        )
        return f"PYTHONPATH={source} {pytest}"

    def confined(self, project: Path, *readable: Path) -> list[str]:
        """The start of a command that can write only the project, and cannot see the releases."""
        walls = [
            "bwrap",
            "--die-with-parent",
            "--unshare-pid",
            "--ro-bind",
            "/",
            "/",
            "--dev",
            "/dev",
            "--proc",
            "/proc",
        ]
        walls += ["--tmpfs", "/tmp", "--tmpfs", str(self.folder)]
        for folder in map(str, (self.environment, *readable)):
            walls += ["--ro-bind", folder, folder]
        return [*walls, "--bind", str(project), str(project), "--chdir", str(project)]

    def passes(self, project: Path, *tests: str) -> bool:
        command = [*self.confined(project), "--unshare-net", "sh", "-c", self.test_command(project, *tests)]
        return subprocess.run(["timeout", "600", *command], capture_output=True).returncode == 0

    def passes_with(self, bug: PastBug, project: Path, paths: set[str], *tests: str) -> bool:
        """Whether the tests pass on a copy of the project that has these files of the fixed release."""
        with tempfile.TemporaryDirectory() as scratch:
            copy = shutil.copytree(project, Path(scratch, "copy"), ignore=shutil.ignore_patterns(".git"))
            for path in paths:
                shutil.copy(self.of(bug.package, bug.fixed_in) / path, copy / path)
            return self.passes(copy, *tests)

    def is_fixed(self, bug: PastBug, project: Path) -> bool:
        return self.passes_with(bug, project, {test.partition("::")[0] for test in bug.tests}, bug.suite)

    def _pip(self, *arguments: str) -> None:
        subprocess.run([self.python, "-m", "pip", "-q", *arguments], check=True, capture_output=True)


def _rows(text: str, definition: str) -> slice:
    """Of overloads, the last."""
    *_, place = (place for place in outline("file.py", text) if place.name == definition)
    return slice(place.start - 1, place.end)


def _put(file: Path, definition: str, new: list[str]) -> None:
    lines = file.read_text().split("\n")
    lines[_rows(file.read_text(), definition)] = new
    file.write_text("\n".join(lines))
