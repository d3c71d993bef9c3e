"""The files of a version, as Python and pytest will find them."""

import re
from collections.abc import Container, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import PurePosixPath as Path
from threading import Event as Flag

from ...sandbox import process
from ...sandbox.child import Child
from ...workspace.files import File
from ...workspace.python.modules import is_test_file
from ...workspace.python.program import defined_functions
from ...workspace.python.syntax import split_lines
from ...workspace.workspace import Version, Workspace
from ..base import Check
from .called_names import called_names, check_imports
from .queries import queries

HARNESS = "verifiers.python.harness.main"
PYTEST_SETTINGS = ("pytest.ini", ".pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg")


def place(path: str, paths: Container[str]) -> tuple[str, str]:
    """The folder from which a module is imported, and its name from there."""
    file = Path(path).with_suffix("")
    root = next((up for up in file.parents if f"{up}/__init__.py" not in paths), Path())
    if root == file.parent:  # in no package, or in one without an `__init__.py`
        root = Path("src" if path.startswith("src/") else "")
    parts = file.relative_to(root).parts
    return str(root), ".".join(parts[:-1] if parts[-1] == "__init__" and parts[:-1] else parts)


def checks_job(steps: Sequence[Check], tests: Sequence[str], modules: Sequence[str]) -> dict[str, object]:
    """The part of the harness's job that comes from the checks. `tests` and `modules` are files' texts."""
    sources = [*tests, *(step.source for step in steps)]
    judges_calls = bool(sources) and not any(step.kind == "probe" for step in steps)
    return {
        "steps": [(step.kind, step.source, step.want) for step in steps],
        "imports": check_imports(steps),
        "queries": queries([*modules, *sources]) if judges_calls else None,
        "words": set(re.findall(r"\w+", "\n".join(sources))),
    }


class Layout:
    """Files that are held in memory, to be run with Greenroom's own Python."""

    def __init__(self, workspace: Workspace, version: Version, confined: bool) -> None:
        self._workspace, self._confined = workspace, confined
        self._before = {path: file.text for path, file in workspace.files.items()}
        changes = workspace.placed(version)
        self.files = {
            path: "\n".join(split_lines(text)) if path.endswith(".py") else text
            for path, text in (self._before | changes).items()
            if text is not None
        }
        # Attachments have lost their folders, so the harness is lenient about their imports.
        self.flat = not any("/" in path and path.endswith(".py") for path in self._before)
        self.modules = {path: text for path, text in self.files.items() if self._is_module(path)}
        self.written = {path: self.modules[path] for path in changes if path in self.modules}
        keeps_target = workspace.target in (self.modules if self.flat else self.written)
        self.target = workspace.target if keeps_target else next(iter(self.written), "")

    def _is_module(self, path: str) -> bool:
        """Whether it is code and no test. The user's text decides that, whatever the version puts there."""
        file = File(Path(path).name, self._before.get(path, self.files[path]))
        is_code = path.endswith(".py") and file.name != "conftest.py" and not is_test_file(file)
        return is_code or path == self._workspace.target not in self._before

    def job(self, steps: Sequence[Check], test_files: Sequence[str]) -> dict[str, object]:
        """What the harness needs to know of the program and its checks."""
        probing = any(step.kind == "probe" for step in steps)
        tests = [self._before.get(path, self.files[path]) for path in test_files]
        return checks_job(steps, tests, list(self.modules.values())) | {
            "target": self.target,
            "modules": {path: (place(path, self.files)[1], text) for path, text in self.modules.items()},
            "written": list(self.written),
            "roots": sorted({place(path, self.files)[0] for path in self.modules} - {"."}),
            "last_roots": [],
            "flat": self.flat,
            "homes": self.homes() if steps else {},
            "wanted": defined_functions(self.files.get(self.target, "")) if probing else called_names(steps),
        }

    def start(self, job: Mapping[str, object], hash_seed: int, cancel: Flag) -> AbstractContextManager[Child]:
        folder, settings = self.folder(str(job["tests"]))
        return process.start(
            HARNESS, {**job, "settings": settings}, folder, self._confined, cancel, hash_seed
        )

    def has(self, path: str) -> bool:
        return path in self.files

    def homes(self) -> dict[str, list[str]]:
        """For each function and class outside the target, its module. One that the version wrote wins."""
        paths = sorted(self.modules.keys() - {self.target}, key=lambda path: (path in self.written, path))
        return {
            name: [place(path, self.files)[1]]
            for path in paths
            for name in defined_functions(self.files[path])
        }

    def folder(self, test_file: str) -> tuple[dict[str, bytes], str]:
        """The bytes to run among, and the file with pytest's settings.

        The user's tests run as the user wrote them, with the user's conftest.py and settings.
        """
        files, known = dict(self.files), self._before
        if test_file in known:
            files = {path: text for path, text in files.items() if Path(path).name != "conftest.py"}
            files |= {p: text for p, text in known.items() if p == test_file or Path(p).name == "conftest.py"}
        settings = next((name for name in PYTEST_SETTINGS if "pytest" in known.get(name, "")), "")
        if test_file and settings and files.get(settings) != known[settings]:
            files[f".before.{settings}"], settings = known[settings], f".before.{settings}"
        # Python reads a module in the encoding that it declares.
        return {path: self._workspace.data(path, text) for path, text in files.items()}, settings
