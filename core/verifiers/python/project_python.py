"""Starts the harness in a copy of a folder, with the project's own Python."""

import shlex
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from threading import Event as Flag

from msgspec.structs import replace

from ...sandbox.child import CORE, Child
from ...sandbox.commands.sandbox import CommandSandbox, start
from ...sandbox.commands.scratch import Scratches
from ...sandbox.sandbox import python_paths
from ...workspace.languages.tree import with_paths
from ..commands.project import ProjectCommand
from .codebase import Codebase, HarnessJob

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


class ProjectPython:
    def __init__(self, code: Codebase, sandbox: CommandSandbox, scratches: Scratches, cancel: Flag) -> None:
        assert code.folder
        # With one more Python file, a Python is looked for in a project that has none yet.
        self._project = ProjectCommand(with_paths(code.folder, ["<checks>.py"]), "python", sandbox, scratches)
        attached = set(code.given.paths).difference(code.folder.paths)
        self._changes = {path: code.files.get(path) for path in (*attached, *code.changes)}
        self._sandbox, self._cancel = sandbox, cancel

    @contextmanager
    def start(self, job: HarnessJob, hash_seed: int) -> Iterator[Child]:
        """Raises InputError if a changed path cannot be written."""
        with self._project.staged(self._changes, _COMMAND, 0) as (scratch, staged):
            _install_harness(scratch.tools / "_greenroom")
            python = shutil.which("python3", path=staged.environment["PATH"])
            variables = {
                **staged.environment,
                "GREENROOM_PYTHON": python or sys.executable,
                "GREENROOM_HARNESS": str(scratch.tools),
                "PYTHONHASHSEED": str(hash_seed),
            }
            del variables["GREENROOM_REPORTS"]
            lent = _lend_pytest(scratch.tools / "lent") + ([] if python else python_paths())
            staged = replace(staged, environment=variables, readable=[*staged.readable, *lent])
            job = job | {"packages": [str(scratch.tools / "lent")]}
            with start(staged, self._sandbox.means, self._cancel, job) as child:
                yield child


def _install_harness(folder: Path) -> None:
    """Copy the harness, since Greenroom's own files may lie in the folder that the sandbox hides."""
    for file in (file for pattern in _HARNESS_FILES for file in CORE.glob(pattern)):
        (target := folder / file.relative_to(CORE)).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, target)


def _lend_pytest(folder: Path) -> list[Path]:
    """Link Greenroom's pytest, for a project that has none. Return the paths that must be readable."""
    folder.mkdir()
    origins = (Path(spec.origin) for name in _PYTEST if (spec := find_spec(name)) and spec.origin)
    paths = [(origin.parent if origin.stem == "__init__" else origin).resolve() for origin in origins]
    for path in paths:
        (folder / path.name).symlink_to(path)
    return paths
