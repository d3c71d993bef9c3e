"""The usual names of tests, of their data, and of the files that set up a test runner."""

import fnmatch
import re
from pathlib import PurePosixPath

from ...workspace.languages import LANGUAGES
from .scripts import MAKEFILES, programs_in


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(fnmatch.translate(word) for line in patterns for word in line.split()))


_TEST_FOLDER = _any_of("[Tt]est [Tt]ests spec specs __tests__ __snapshots__ __fixtures__ testdata test_data")
_TOP_TEST_FOLDER = _any_of("testing fixtures snapshots e2e *[_-]tests")
_TEST_FILE = _any_of(
    "test_*.* test-*.* *_test.* *_tests.* *-test.* *.test.* *.spec.* *_spec.rb",
    "test.* tests.* *.snap *.golden *.bats",
    *(language.test_files for language in LANGUAGES),
)
_RUNNER_FILE = _any_of("greenroom.toml", *(language.runner_files for language in LANGUAGES))
_MANIFEST = _any_of(
    "*.mk justfile CMakeLists.txt .tool-versions", *MAKEFILES, *(each.build_files for each in LANGUAGES)
)
_RUNNER_FOLDER = _any_of(*(language.runner_folders for language in LANGUAGES))
_RUNNER_MODULE = _any_of("pytest _pytest pluggy unittest doctest sitecustomize usercustomize")


def belongs_to_tests(path: str, command: str) -> bool:
    """Whether it is named like a test or a runner's file, or is run by the command."""
    return is_test(path) or steers_a_runner(path) or is_run_by(path, command)


def is_test(path: str) -> bool:
    """Whether it is named like a test or a test's data, or lies in a folder that is."""
    *folders, name = PurePosixPath(path).parts or [""]
    in_tests = any(map(_TEST_FOLDER.match, folders)) or (folders and _TOP_TEST_FOLDER.match(folders[0]))
    return bool(in_tests or _TEST_FILE.match(name)) and not steers_a_runner(path)


def is_test_name(path: str) -> bool:
    return bool(_TEST_FILE.match(PurePosixPath(path).name))


def is_manifest(path: str) -> bool:
    """Whether it says how the project is built, and so may also say how it is tested."""
    return bool(_MANIFEST.match(PurePosixPath(path).name))


def top_module(path: str) -> str:
    """Return the name under which Python, started at the root, imports the file or its package, or ""."""
    first, slash, _ = path.removeprefix("src/").partition("/")
    return first if slash else first.partition(".")[0] if first.endswith((".py", ".so")) else ""


def steers_a_runner(path: str) -> bool:
    *folders, name = PurePosixPath(path).parts or [""]
    in_folder = any(map(_RUNNER_FOLDER.match, folders))
    return bool(
        in_folder or _RUNNER_FILE.match(name) or is_manifest(path) or _RUNNER_MODULE.match(top_module(path))
    )


def is_run_by(path: str, script: str) -> bool:
    # A script may change its folder first, so a name matches at any depth there.
    moves = bool(re.search(r"\bcd\s", script))
    return any(path == name or (moves and path.endswith(f"/{name}")) for name in programs_in(script))
