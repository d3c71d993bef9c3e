"""Python: pytest, unittest and Django, in the environment that venv, uv, Poetry or Pipenv made."""

import base64
import hashlib
import os
import posixpath
import re
import shlex
import sys
from functools import cache
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from .base import Language
from .environment import Environment, ask, folder_named_by, settings_text
from .tree import text_of

_VENVS = (".venv", "venv", "env", ".env")
_ASK_PYTHON = (
    "import site, sys; print(sys.executable, site.getuserbase(), site.getusersitepackages(), sep='\\n')"
)


def _usual_command(environment: Environment, test_files: list[str]) -> str | None:
    tests = [PurePosixPath(path) for path in test_files]
    if not (tests := [path for path in tests if re.fullmatch(r"(test.*|.*_test)\.py", path.name)]):
        return None
    tree, venv = environment.tree, _find_venv(environment)
    python = f"{venv.name}/bin/python" if venv and venv.parent == environment.root else "python3"
    managers = [path for path in tree.paths if re.fullmatch(r"([^/]+/)?manage\.py", path)]
    manager = next((path for path in sorted(managers, key=len) if "django" in text_of(tree, path)), None)
    if manager and not _configures_pytest_for_django(environment):
        folder = posixpath.dirname(manager)  # Django looks for tests below the current folder
        return f"cd {shlex.quote(folder)} && python3 manage.py test" if folder else f"{python} manage.py test"
    if _has_pytest(environment, venv) or not any("unittest" in text_of(tree, str(path)) for path in tests):
        unusual = all(not re.fullmatch(r"test_.*|.*_test", path.stem) for path in tests)  # such as tests.py
        return shlex.join([python, "-m", "pytest", *(map(str, tests) if unusual else [])])
    options = []
    if (parts := tests[0].parent.parts) and f"{parts[0]}/__init__.py" not in tree.paths:
        options += ["-s", str(tests[0].parent)]
    if not all(path.name.startswith("test") for path in tests):
        options += ["-p", "*test*.py"]
    return shlex.join([python, "-m", "unittest", *(["discover", *options] if options else [])])


def _configures_pytest_for_django(environment: Environment) -> bool:
    files = ("pytest.ini", "pytest.toml", "pyproject.toml", "setup.cfg", "tox.ini", "conftest.py")
    texts = (text_of(environment.tree, file) for file in (*files, "tests/conftest.py"))
    return any(re.search(r"DJANGO_SETTINGS_MODULE|--ds\b|settings\.configure", text) for text in texts)


def _has_pytest(environment: Environment, venv: Path | None) -> bool:
    if venv:
        return any(venv.glob("lib/*/site-packages/_pytest"))
    code = "import sys; del sys.path[0]; import pluggy, _pytest; print(1)"
    return bool(ask(environment.root, "python3", "-EBc", code))


def _add_toolchain(environment: Environment) -> None:
    if venv := _find_venv(environment):
        environment.venv = venv.name if venv.parent == environment.root else ""
        venv = venv.resolve()
        environment.add_program(venv / "bin" / "python")
        environment.variables |= {"VIRTUAL_ENV": str(venv), "UV_PROJECT_ENVIRONMENT": str(venv)}
        environment.found.append(f"Python from {venv}")
    elif answer := ask(environment.root, "python3", "-Ic", _ASK_PYTHON):  # it may be a version manager's shim
        executable, user_base, user_packages = answer[-3:]
        environment.add_program(executable)
        environment.readable.append(Path(user_packages))
        environment.variables["PYTHONUSERBASE"] = user_base
        environment.found.append(f"Python from PATH, {executable}")
    environment.variables |= {"PYTHONHASHSEED": "0", "UV_NO_SYNC": "1", "UV_OFFLINE": "1"}
    for packages in dict.fromkeys(environment.site_packages()):
        for record in map(settings_text, packages.glob("*.dist-info/direct_url.json")):
            if re.search(r'"editable": *true', record) and (url := re.search(r'"file://([^"]+)"', record)):
                environment.linked_packages.append(Path(unquote(url[1])))


def _find_venv(environment: Environment) -> Path | None:
    """Find the project's own environment, or else one above it if none is active or it is uv's."""
    root, *above = environment.folders
    names = (*filter(None, [os.environ.get("UV_PROJECT_ENVIRONMENT")]), *_VENVS)
    if os.environ.get("VIRTUAL_ENV", sys.prefix) != sys.prefix:
        above = [folder for folder in above if (folder / "uv.lock").is_file()]

    def first(candidates: list[Path]) -> Path | None:
        return next((venv for venv in candidates if (venv / "pyvenv.cfg").is_file()), None)

    return (
        first([root / name for name in names])
        or first([*_poetry_venvs(root), *_pipenv_venvs(root)])
        or first([folder / name for folder in above for name in names])
    )


def _poetry_venvs(root: Path) -> list[Path]:
    """Find Poetry's environments by their names. Asking Poetry would run the project's plugins."""
    if not ((root / "poetry.lock").is_file() or "[tool.poetry" in settings_text(root / "pyproject.toml")):
        return []
    folder = _poetry_folder(tuple(os.environ.items()))
    digest = base64.urlsafe_b64encode(hashlib.sha256(os.fsencode(root)).digest()).decode()[:8]
    chosen = re.search(rf'-{digest}"?\][^\[]*minor = "(.+)"', settings_text(folder / "envs.toml"))
    venvs = folder.glob(f"*-{digest}-py{chosen[1] if chosen else '*'}")
    return sorted(venvs, key=lambda venv: -venv.stat().st_mtime)


@cache
def _poetry_folder(variables: tuple[tuple[str, str], ...]) -> Path:
    """Ask Poetry where its environments are. That takes a second, so the answer is kept."""
    answer = ask(Path("/"), "poetry", "config", "virtualenvs.path")
    default = folder_named_by("XDG_CACHE_HOME", Path.home() / ".cache") / "pypoetry/virtualenvs"
    return Path(answer[-1]) if answer else default


def _pipenv_venvs(root: Path) -> list[Path]:
    folder = folder_named_by("WORKON_HOME", Path.home() / ".local/share/virtualenvs")
    return [file.parent for file in folder.glob("*/.project") if settings_text(file).strip() == str(root)]


PYTHON = Language(
    name="Python",
    suffixes=(".py", ".pyi"),
    grammar="tree_sitter_python:language",
    functions=("function_definition",),
    classes=("class_definition",),
    imports=("import_statement", "import_from_statement", "future_import_statement"),
    wrappers=("decorated_definition",),
    test_names="test",
    tampering=(
        rb"\b(pytest|unittest)\.(?!main\b)[a-zA-Z_]\w*|\bimport (pytest|unittest) as\b|PYTEST_|\b_pytest\b"
        rb"""|['"](pytest|unittest|sitecustomize)['".]|\.assert[A-Z]\w*\s*=(?!=)|\bmock\.ANY\b"""
        rb"|\bSkipTest\b|\bfrom pytest import .*\b(skip|xfail|exit|importorskip)\b"
    ),
    runner_files=(
        "conftest.py pytest.ini .pytest.ini pytest.toml .pytest.toml tox.ini noxfile.py .coveragerc"
        " pyvenv.cfg sitecustomize.* usercustomize.* *.pth *.pyc"
    ),
    build_files="pyproject.toml setup.cfg setup.py .python-version uv.toml poetry.toml",
    runner_folders=".venv __pycache__ *.dist-info *.egg-info",
    installed="*.so *.egg-info _version.py __version__.py *.mo",
    workspaces={"pyproject.toml": "[tool.uv.workspace]"},
    manifests=("pyproject.toml", "setup.py"),
    runners=r"pytest|unittest|manage\.py test",
    not_downloaded="Network connectivity is disabled|the network was disabled",
    usual_command=_usual_command,
    add_toolchain=_add_toolchain,
)
