"""Runs asserts, examples and test files on a version of a folder, with the project's own Python."""

import ast
import posixpath
import re
import shlex
import shutil
import sys
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib.util import decode_source, find_spec
from pathlib import Path
from threading import Event as Flag

from msgspec.structs import replace

from ...errors import InputError
from ...sandbox.child import CORE, Child
from ...sandbox.commands.sandbox import CommandSandbox
from ...sandbox.commands.scratch import Scratches
from ...sandbox.process import site_packages
from ...workspace.python.imports import BUILTINS
from ...workspace.python.modules import is_test_name
from ...workspace.python.syntax import free_names, parse, walk
from ..base import Check, Report
from ..commands.project import Changes, Project
from ..commands.shell import ExtendedTree
from ..commands.tree import Tree, bytes_of
from .called_names import called_names, check_imports
from .conditions import callee
from .layout import PYTEST_SETTINGS, checks_job, place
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
        # A project that has no Python file yet needs a Python all the same.
        with_python = ExtendedTree.of(tree, ["<checks>.py"])
        project = Project(with_python, "python", self._sandbox, self._scratches)
        try:
            return run_checks(
                _Version(project, tree, self._sandbox, changed, attached), checks, LIMITS, cancel
            )
        except InputError as error:  # a path that cannot be written
            return Report(error=str(error))


class _Version:
    """A `Subject` whose files stay on disk. Only those that the checks need are parsed or imported."""

    flat = False

    def __init__(
        self, project: Project, tree: Tree, sandbox: CommandSandbox, changed: Changes, attached: Changes
    ) -> None:
        self._project, self._tree, self._sandbox, self._attached = project, tree, sandbox, attached
        self._changed = {**changed, **attached}
        self._paths = {
            path for path in {*tree.paths, *self._changed} if self._changed.get(path, b"") is not None
        }
        modules = sorted(path for path in self._paths if path.endswith(".py") and not is_test_name(path))
        self._places = {path: place(path, self._paths) for path in modules}
        self.written = {
            path: self._text(path) for path in modules if path in changed and path not in attached
        }
        self._jobs: dict[tuple[object, ...], dict[str, object]] = {}

    def has(self, path: str) -> bool:
        return path in self._paths or path in self._tree.paths

    def job(self, steps: Sequence[Check], test_files: Sequence[str]) -> dict[str, object]:
        if (key := (*steps, *test_files)) not in self._jobs:
            self._jobs[key] = self._job(steps, test_files)
        return dict(self._jobs[key])

    def _job(self, steps: Sequence[Check], test_files: Sequence[str]) -> dict[str, object]:
        tests = [self._text(path, original=self._is_the_users(path)) for path in test_files]
        sources = [step.source for step in steps]
        nodes = [node for tree in filter(None, map(parse, [*sources, *tests])) for node in walk(tree)]
        bare_calls = {callee(node.value) for node in nodes if isinstance(node, ast.Expr)} - {""} - BUILTINS
        wanted, standard = called_names(steps), BUILTINS | check_imports(steps).keys()
        free = free_names("\n".join(source for source in sources if parse(source)))
        homes = self._homes({name for name in free if name in wanted or name not in standard})
        roots = {root for root, _ in self._places.values()} | self._folders_of(_imported(nodes))
        return checks_job(steps, tests, list(self._mentioning(bare_calls, r"def\s+").values())) | {
            "target": "",
            "modules": {path: (name, self.written.get(path, "")) for path, (_, name) in self._places.items()},
            "written": list(self.written),
            # Any other folder may hold an example or a fixture that is named like an installed package.
            "roots": sorted(roots & {"src"}),
            "last_roots": sorted(roots - {"src", "."}),
            "flat": False,
            "homes": homes,
            "wanted": [name for name in wanted if name in homes],
        }

    @contextmanager
    def start(self, job: Mapping[str, object], hash_seed: int, cancel: Flag) -> Iterator[Child]:
        changed, settings = dict(self._changed), ""
        if test_file := job["tests"]:  # the user's tests run with the user's conftest.py and settings
            steering = (
                p for p in changed if p in (test_file, *PYTEST_SETTINGS) or Path(p).name == "conftest.py"
            )
            for path in [path for path in steering if path not in self._attached]:
                if path != test_file or self._is_the_users(path):
                    del changed[path]
            settings = next((name for name in PYTEST_SETTINGS if "pytest" in self._text(name, True)), "")
        command = (
            'exec "$GREENROOM_PYTHON" -u -Xutf8 -Wignore -c ' + f'{shlex.quote(_START)} "$GREENROOM_HARNESS"'
        )
        with self._project.staged(changed, command, LIMITS.total) as (scratch, staged):
            _install_harness(scratch.tools / "_greenroom")
            has_python = shutil.which("python3", path=staged.environment["PATH"])
            variables = {
                **{name: value for name, value in staged.environment.items() if name != "GREENROOM_REPORTS"},
                "GREENROOM_PYTHON": has_python or sys.executable,
                "GREENROOM_HARNESS": str(scratch.tools),
                "PYTHONHASHSEED": str(hash_seed),
            }
            lent = _lend_pytest(scratch.tools / "lent") + ([] if has_python else _own_python())
            staged = replace(staged, environment=variables, readable=[*staged.readable, *lent])
            harness = {**job, "settings": settings, "packages": [str(scratch.tools / "lent")]}
            with self._sandbox.start(staged, harness, cancel) as child:
                yield child

    def _is_the_users(self, path: str) -> bool:
        return path in self._attached or path in self._tree.paths

    def _text(self, path: str, original: bool = False) -> str:
        data = (self._attached if original else self._changed).get(path)
        data = bytes_of(self._tree, path) if data is None else data
        try:
            return decode_source(data)
        except (SyntaxError, UnicodeError):
            return data.decode(errors="replace")

    def _mentioning(self, names: Collection[str], prefix: str = r"\b") -> dict[str, str]:
        """The texts of the modules that have one of the names. With no names, none is read."""
        pattern = re.compile(rf"{prefix}(?:{'|'.join(map(re.escape, names))})\b")
        texts = ((path, self._text(path)) for path in (self._places if names else ()))
        return {path: text for path, text in texts if pattern.search(text)}

    def _homes(self, names: set[str]) -> dict[str, list[str]]:
        """For each name, the modules that define it. Where the user's files did, no new namesake counts."""
        found: dict[str, list[str]] = {}
        for path, text in self._mentioning(names).items():
            for name in names & _defined(text):
                found.setdefault(name, []).append(path)
        homes = {}
        for name, paths in sorted(found.items()):
            old = [p for p in paths if p not in self.written or name in _defined(self._text(p, True))]
            homes[name] = [self._places[path][1] for path in old or paths]
        return homes

    def _folders_of(self, modules: set[str]) -> set[str]:
        """The folders, other than packages, that hold a module of one of these names."""
        folders = {posixpath.dirname(path) or "." for path in self._places if Path(path).stem in modules}
        return {folder for folder in folders if f"{folder}/__init__.py" not in self._paths}


def _defined(text: str) -> set[str]:
    """The functions, classes and variables at a module's top level."""
    names = set()
    for node in tree.body if (tree := parse(text)) else ():
        match node:
            case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
                names.add(name)
            case ast.Assign([ast.Name(name)]) | ast.AnnAssign(ast.Name(name)):
                names.add(name)
    return names


def _imported(nodes: list[ast.AST]) -> set[str]:
    modules = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    modules += [node.module or "" for node in nodes if isinstance(node, ast.ImportFrom)]
    return {module.partition(".")[0] for module in modules}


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
