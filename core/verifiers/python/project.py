"""Runs asserts, examples and test files on a version of a folder, with the project's own Python."""

import shlex
import shutil
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib.util import decode_source, find_spec
from pathlib import Path
from threading import Event as Flag

from msgspec.structs import replace

from ...errors import InputError
from ...sandbox.child import CORE, Child
from ...sandbox.commands import running
from ...sandbox.commands.sandbox import CommandSandbox
from ...sandbox.commands.scratch import Scratches
from ...sandbox.process import site_packages
from ...workspace.languages.tree import Tree, bytes_of, with_paths
from ...workspace.python.modules import is_test_name
from ..base import Check, Report
from ..commands.project import Changes, Project
from .layout import HarnessJob, Layout
from .verifier import Limits, run_checks

# A check may have to import a framework, so it gets longer than on attached files.
LIMITS = Limits(load=60.0, checks=(20.0, 3.0, 1.0), total=300.0)

_HARNESS_FILES = ("sandbox/inside/*.py", "verifiers/python/conditions.py", "verifiers/python/harness/*.py")
_PYTEST = ("pytest", "_pytest", "pluggy", "iniconfig", "packaging", "pygments", "py")
# The tools folder takes the working folder's place, so no file of the project's hides what the harness needs.
_START = """
import sys
if sys.version_info < (3, 9):
    sys.exit("Checks need Python 3.9 or later, and the project's is " + sys.version.split()[0])
sys.path[0] = sys.argv[1]
from _greenroom.verifiers.python.harness.main import main
del sys.path[0]
main()
"""
_COMMAND = f'exec "$GREENROOM_PYTHON" -u -Xutf8 -Wignore -c {shlex.quote(_START)} "$GREENROOM_HARNESS"'
_ANY_PYTHON = "<checks>.py"  # so that a Python is looked for in a project that has no Python file yet


class ProjectChecks:
    """Thread-safe. It keeps copies of projects between runs."""

    def __init__(self, sandbox: CommandSandbox) -> None:
        self._sandbox, self._scratches = sandbox, Scratches()

    def run(
        self,
        tree: Tree,
        changed: Changes,
        checks: Sequence[Check],
        cancel: Flag,
        attached: Mapping[str, bytes] = {},
    ) -> Report:
        """`attached` are further files of the user's to lay in the copy, such as a check's test file."""
        if self._sandbox.status.mode == "off":
            return Report(executed=False, notes=(self._sandbox.status.warning,))
        project = Project(with_paths(tree, [_ANY_PYTHON]), "python", self._sandbox, self._scratches)
        try:
            return run_checks(_Folder(project, self._sandbox, changed, attached), checks, LIMITS, cancel)
        except InputError as error:  # a path that cannot be written
            return Report(error=str(error))


class _Folder(Layout):
    """Files that stay on disk. Only those that the checks need are parsed or imported."""

    is_folder = True

    def __init__(
        self, project: Project, sandbox: CommandSandbox, changed: Changes, attached: Changes
    ) -> None:
        self._project, self._sandbox, self._attached = project, sandbox, attached
        self._changed = {path: data for path, data in changed.items() if path not in attached}
        super().__init__({*project.paths, *attached} - {_ANY_PYTHON}, self._changed)

    def text(self, path: str, original: bool = False) -> str:
        files = self._attached if original or path not in self._changed else self._changed
        data = (files[path] or b"") if path in files else bytes_of(self._project.tree, path)
        try:
            return decode_source(data)
        except (SyntaxError, UnicodeError):
            return data.decode(errors="replace")

    def is_module(self, path: str) -> bool:
        return path.endswith(".py") and not is_test_name(path)

    @contextmanager
    def start(self, job: HarnessJob, hash_seed: int, cancel: Flag) -> Iterator[Child]:
        kept, added, settings = self.for_tests(str(job["tests"]))
        files = {path: data for path, data in self._changed.items() if path not in kept}
        files |= {**self._attached, **{path: text.encode() for path, text in added.items()}}
        with self._project.staged(files, _COMMAND, LIMITS.total) as (scratch, staged):
            _install_harness(scratch.tools / "_greenroom")
            python = shutil.which("python3", path=staged.environment["PATH"])
            variables = {
                **{name: value for name, value in staged.environment.items() if name != "GREENROOM_REPORTS"},
                "GREENROOM_PYTHON": python or sys.executable,
                "GREENROOM_HARNESS": str(scratch.tools),
                "PYTHONHASHSEED": str(hash_seed),
            }
            lent = _lend_pytest(scratch.tools / "lent") + ([] if python else _own_python())
            staged = replace(staged, environment=variables, readable=[*staged.readable, *lent])
            job = job | {"settings": settings, "packages": [str(scratch.tools / "lent")]}
            with running.start(staged, self._sandbox.means, cancel, job) as child:
                yield child


def _install_harness(folder: Path) -> None:
    """Copies it, since Greenroom's own files may lie in the folder that the copy stands for."""
    for file in (file for pattern in _HARNESS_FILES for file in CORE.glob(pattern)):
        (target := folder / file.relative_to(CORE)).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, target)


def _lend_pytest(folder: Path) -> list[Path]:
    """Links Greenroom's pytest, for a project that has none. Returns the paths that must be readable."""
    folder.mkdir()
    origins = (Path(spec.origin) for name in _PYTEST if (spec := find_spec(name)) and spec.origin)
    paths = [(origin.parent if origin.stem == "__init__" else origin).resolve() for origin in origins]
    for path in paths:
        (folder / path.name).symlink_to(path)
    return paths


def _own_python() -> list[Path]:
    """What Greenroom's own Python needs to read."""
    python = Path(sys.executable)
    paths = [python.parent, python.resolve(), Path(sys.base_prefix, "lib"), Path(sys.prefix, "pyvenv.cfg")]
    return [*paths, *map(Path, site_packages())]
