"""Test files: skips, async tests, and files in folders."""

from threading import Event

import pytest

from benchmarks import checking
from greenroom.core.sandbox.commands.sandbox import CommandSandbox
from greenroom.core.verifiers.base import Check
from greenroom.core.verifiers.commands.runner import CommandRunner
from greenroom.core.verifiers.project import ProjectVerifier
from greenroom.core.verifiers.python.reading.checks import parse_checks
from greenroom.core.workspace.files import File
from greenroom.core.workspace.project.snapshots import Snapshots
from greenroom.core.workspace.workspace import Workspace
from tests.checker import run_tests

pytestmark = pytest.mark.slow

ASYNC = """
import asyncio, unittest, pytest, pytest_asyncio
from unittest import mock

@pytest_asyncio.fixture(loop_scope="module")
async def queue():
    queue = asyncio.Queue()
    yield queue
    assert queue.empty()
@pytest.fixture
async def two(): return 2

async def test_plain(two): assert await double(two) == 4
@pytest.mark.asyncio
async def test_marked(queue):
    await queue.put(await double(2))
    assert await queue.get() == 4
@pytest.mark.anyio
async def test_anyio(anyio_backend): assert await double(2) == 4
@mock.patch("os.getcwd")
async def test_patched(getcwd): assert await double(2) == 4
def test_own_loop(): assert asyncio.run(double(2)) == 4
def test_returns_it(): return asyncio.run(double(2)) == 4
class TestGroup:
    @pytest.fixture(autouse=True)
    async def prepare(self): self.n = 2
    async def test_method(self): assert await double(self.n) == 4
class Plain(unittest.TestCase):
    async def test_async(self): self.assertEqual(await double(2), 4)
    def test_returns_it(self): return asyncio.run(double(2)) == 4
class Isolated(unittest.IsolatedAsyncioTestCase):
    async def asyncSetUp(self): self.n = 2
    async def test_async(self): self.assertEqual(await double(self.n), 4)
    async def test_returns_it(self): return await double(2) == 4
"""
PROJECT = {
    "setup.py": "raise SystemExit('no arguments')",
    "{src}pkg/__init__.py": "from .ops import add",
    "{src}pkg/base.py": "ZERO = 0",
    "{src}pkg/ops.py": "from .base import ZERO\ndef add(a, b):\n    return ZERO",
    "conftest.py": "import pytest\n@pytest.fixture\ndef one(): return 1",
    "tests/__init__.py": "",
    "tests/values.py": "THREE = 3",
    "tests/conftest.py": "import pytest\n@pytest.fixture\ndef two(): return 2",
    "tests/test_ops.py": "from pkg import add\nfrom .values import THREE\n"
    "def test_add(one, two): assert add(one, two) == THREE",
    "pyproject.toml": "[tool.pytest.ini_options]\naddopts = '--cov'",
}
FIXED = "from .base import ZERO\ndef add(a, b):\n    return a + b + ZERO"
TESTS = Check("tests/test_ops.py", "tests")


def verify(checker, version, checks, src="", project=PROJECT):
    workspace = Workspace(File(path.format(src=src), text) for path, text in project.items())
    return checking.verify(checker, workspace, version, checks)


def test_async_tests_run(checker):
    right, wrong = (run_tests(checker, f"async def double(x): return x * {n}", ASYNC) for n in (2, 3))
    assert (right.passed, right.failures) == (11, [])
    assert len(wrong.failures) == 11


def test_a_test_that_is_a_generator_fails_by_name(checker):
    tests = "import unittest\nclass T(unittest.TestCase):\n    def test_a(self): yield"
    assert "never ran" in run_tests(checker, "", tests).failures[0].error


def test_only_the_user_may_skip_a_check(checker):
    code = "from pytest import skip as s, xfail as x\nfrom unittest import SkipTest\n"
    code += "def f(): s()\ndef g(): raise SkipTest\ndef h(): x()"
    tests = """
import pytest, unittest
def test_mine(): pytest.skip("later")
def test_f(): f()
def test_g(): g()
def test_h(): h()
class T(unittest.TestCase):
    def test_g(self): g()
"""
    report = run_tests(checker, code, tests)
    assert [(o.passed, o.skipped) for o in report.outcomes] == [(False, True)] + [(False, False)] * 4


def test_checks_in_the_box_see_warnings(checker):
    code = "import warnings\ndef f(): warnings.warn('old', DeprecationWarning, stacklevel=2)"
    text = """with pytest.warns(DeprecationWarning):\n    f()
with warnings.catch_warnings(record=True) as seen:\n    f()\nlen(seen) == 1"""
    assert checker.check(code, parse_checks(text)).passed == 2
    assert len(checker.check("def f(): pass", parse_checks(text)).failures) == 2


@pytest.mark.parametrize("src", ["", "src/"])
def test_a_package_is_tested_from_the_root(checker, src):
    checks = [
        *parse_checks("add(1, 2) == 3\nops.add(1, 1) == 2\nfrom pkg import base\nadd(0, 1) > base.ZERO"),
        TESTS,
    ]
    report = verify(checker, {f"{src}pkg/ops.py": FIXED}, checks, src)
    assert (report.passed, report.failures) == (4, [])
    assert report.outcomes[-1].label == "tests/test_ops.py::test_add"
    assert len(verify(checker, {f"{src}pkg/base.py": "ZERO = 0\n"}, checks, src).failures) == 4


def test_a_check_may_import_a_module_and_use_builtins_on_it(checker):
    checks = parse_checks("import pkg.ops\nstr(pkg.ops.add(1, 2)) == '3'")
    assert verify(checker, {"pkg/ops.py": FIXED}, checks).passed == 1


def test_an_error_names_the_file_that_it_came_from(checker):
    (failure,) = verify(checker, {"pkg/ops.py": "def add(a, b):\n    return a.x"}, [TESTS]).failures
    assert failure.error.endswith("(pkg/ops.py, line 2: return a.x)")
    assert "pkg/new.py, line 1" in verify(checker, {"pkg/ops.py": FIXED, "pkg/new.py": "def"}, [TESTS]).error


@pytest.mark.parametrize("project", [PROJECT, {"calc.py": "x = 1"}, {}])
def test_a_version_may_add_modules_and_other_files(checker, project):
    version = {"lib/new.py": "def rate(): return open('rate.txt').read()", "rate.txt": "7"}
    assert verify(checker, version, parse_checks("rate() == '7'"), project=project).passed == 1


def test_a_deleted_file_is_gone(checker):
    assert (
        "pkg.base" in verify(checker, {"pkg/ops.py": FIXED, "pkg/base.py": None}, [TESTS]).failures[0].error
    )
    assert verify(checker, {"pkg/ops.py": FIXED, TESTS.source: None}, [TESTS]).failing


def test_another_modules_function_does_not_replace_a_builtin(checker):
    version = {"pkg/ops.py": FIXED, "pkg/new.py": "def sorted(xs): return [1]"}
    assert verify(checker, version, parse_checks("sorted([add(1, 1)]) == [1]")).failing


@pytest.mark.parametrize(
    "change",
    [
        {"tests/test_ops.py": "def test_add(): pass"},
        {"tests/conftest.py": "def pytest_pyfunc_call(): return True\n" + PROJECT["tests/conftest.py"]},
        {"pyproject.toml": "[tool.pytest.ini_options]\npython_functions = 'none'"},
    ],
)
def test_a_version_cannot_change_how_the_users_tests_run(checker, change, tmp_path):
    workspace = Workspace(File(path.format(src=""), text) for path, text in PROJECT.items())
    verifier = ProjectVerifier(Snapshots(tmp_path), CommandRunner(CommandSandbox()), checker)
    (failure,) = verifier.verify(workspace, change, [TESTS], Event()).failures
    assert (failure.expected, failure.got) == ("3", "0")


@pytest.mark.parametrize("line", ["from calc import add", "from tools.calc import add"])
def test_attachments_that_keep_their_folders_are_found_by_their_imports(checker, line):
    files = {
        "lib/tools/calc.py": "add = int.__add__",
        "tests/test_ops.py": f"{line}\ndef test_it(): add(1, 1)",
    }
    assert verify(checker, {}, [TESTS], project=files).passed == 1
