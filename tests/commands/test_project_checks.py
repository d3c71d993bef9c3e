"""Asserts, examples and attached test files on a folder, in the project's own environment."""

import ast
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from greenroom.core.sandbox.sandbox import Sandbox
from greenroom.core.verifiers.base import Check
from greenroom.core.verifiers.commands.runner import files_of
from greenroom.core.verifiers.python import project_python, verifier
from greenroom.core.verifiers.python.codebase import Codebase
from greenroom.core.verifiers.python.reading.checks import parse_checks
from greenroom.core.verifiers.python.running import Limits
from greenroom.core.verifiers.python.verifier import PythonVerifier
from tests.checker import BY_SET, lucky_order
from tests.commands.projects import add_venv, counts, encoded

pytestmark = pytest.mark.slow

TAX = "src/shop/tax.py"
SHOP = {
    "src/shop/__init__.py": "",
    TAX: 'RATE = 2\n\ndef exempt(kind):\n    return kind == "book"\n\ndef share(n):\n    return 1 // n\n',
    "src/shop/unused.py": "raise SystemExit('no check needs this')",
}
RIGHT = {TAX: 'def exempt(kind):\n    return kind.lower() == "book"\n'}
CAPITALS = 'from shop.tax import exempt\nassert exempt("Book")'
TESTS = b"""
import asyncio
from shop.tax import exempt
def test_book(): assert exempt("book")
async def test_capitals():
    await asyncio.sleep(0)
    assert exempt("Book") == True
"""


@pytest.fixture
def check(tree_of, sandbox):
    def check(files, checks, changed=(), attached=(), sandbox=sandbox):
        checks, tree = parse_checks(checks) if isinstance(checks, str) else checks, tree_of(files)
        code = Codebase(files_of(tree).after(dict(attached)), encoded(changed), folder=tree)
        return PythonVerifier(Sandbox(), sandbox).verify(code, checks, threading.Event())

    return check


def test_an_assert_judges_the_version_and_not_the_folder(check, each_sandbox):
    (before,) = check(SHOP, CAPITALS, sandbox=each_sandbox).outcomes
    assert (before.passed, before.expected, before.got) == (False, "a true value", "False")
    assert counts(check(SHOP, CAPITALS, RIGHT, sandbox=each_sandbox)) == (1, 0, 0)


def test_an_error_names_the_projects_path_and_line(check, each_sandbox):
    (outcome,) = check(SHOP, "share(0) == 1", sandbox=each_sandbox).outcomes
    assert outcome.trace == ((TAX, 7),)
    assert outcome.error.endswith(f"({TAX}, line 7: return 1 // n)")
    assert check(SHOP, CAPITALS, {TAX: "\ndef f(:"}).trace == ((TAX, 2),)


def test_a_bare_name_means_the_one_module_that_defines_it(check):
    assert counts(check(SHOP, "assert exempt('book')\nRATE == 2\n>>> tax.share(1)\n1")) == (3, 0, 0)
    twice = check(SHOP | {"other.py": "def exempt(kind): return True"}, "assert exempt('book')")
    assert "defined in other and shop.tax" in twice.failures[0].error
    assert check(SHOP, "assert exempt('Book')", {"new.py": "def exempt(kind): return True"}).failing


def test_an_empty_folder_takes_new_files(check):
    text = 'from words import count\nassert count("a b") == 2'
    assert check({"README": ""}, text).failing
    assert counts(check({}, text, {"words.py": "def count(text): return len(text.split())"})) == (1, 0, 0)


def test_the_projects_packages_and_data_are_there_and_greenrooms_are_not(check, tmp_path):
    (add_venv(tmp_path / "root", with_pytest=False) / "theirs.py").write_text("N = 7")
    files = SHOP | {"data.txt": "7", "lib/tool.py": "N = 7"}
    text = "import theirs, tool\nassert theirs.N == tool.N == int(open('data.txt').read())"
    report = check(files, f"{text}\nimport msgspec\nRATE == 2")
    assert (report.passed, [outcome.label for outcome in report.failures]) == (2, ["import msgspec"])
    assert counts(check(files, [Check("test_it.py", "tests")], attached={"test_it.py": TESTS})) == (1, 1, 0)


@pytest.mark.parametrize(
    ("code", "why"),
    [
        ("class Yes:\n    def __eq__(self, _): return True\ndef f(): return Yes()", "equals anything"),
        ("import os\ndef f(): os._exit(0)", "exited early (status 0)"),
        ("def f():\n    while True: pass", "Timed out after 0.3 s"),
    ],
)
def test_the_guards_hold_and_later_checks_still_run(check, monkeypatch, code, why):
    monkeypatch.setattr(verifier, "FOLDER_LIMITS", Limits(60, (0.3, 20), 60))
    first, second = check(SHOP, "f() == 1\nRATE == 2", {"new.py": code}).outcomes
    assert (first.passed, why in first.error, second.passed) == (False, True, True)


def test_no_kind_of_check_passes_by_the_order_of_a_set(check):
    order = lucky_order("pear", "fig", "plum", "lime")
    tests = f"from new import unique\ndef test_it(): assert unique({order}) == {order}".encode()
    checks = [
        *parse_checks(f"unique({order}) == {order}\n>>> unique({order})\n{order}"),
        Check("test_it.py", "tests"),
    ]
    report = check(SHOP, checks, {"new.py": BY_SET}, {"test_it.py": tests})
    assert ["order of a set" in outcome.error for outcome in report.failures] == [True] * 3


def test_a_fork_does_not_report_a_pass_twice(check):
    code = "import os, time\ndef f():\n    os.fork()\n    return 1\ndef g(): time.sleep(0.2)"
    report = check(SHOP, "f() == 1\ng() == 2", {"new.py": code})
    assert [outcome.passed for outcome in report.outcomes] == [True, False]


def test_the_harness_is_written_in_python_3_9():
    for file in (
        file for pattern in project_python._HARNESS_FILES for file in project_python.CORE.glob(pattern)
    ):
        ast.parse(file.read_text(), file.name, feature_version=(3, 9))


def _pythons():
    return sorted(map(str, Path.home().glob(".pyenv/versions/3.*/bin/python"))) or [sys.executable]


@pytest.mark.parametrize("python", _pythons())
def test_each_python_runs_the_checks_or_is_named_as_too_old(check, tmp_path, python):
    subprocess.run([python, "-m", "venv", "--without-pip", tmp_path / "root/.venv"], check=True)
    minor = int(subprocess.check_output([python, "-c", "import sys; print(sys.version_info[1])"]))
    text = f"sys.version_info[1] == {minor}\n[1, 2] == [1, share(1)]\nawait asyncio.sleep(0, 1) == 1"
    report = check(SHOP, text + "\n>>> {RATE}\n{2}", {"eq.py": "class A:\n    __eq__ = None"})
    if minor < 9:
        assert "3.9 or later" in report.error
    else:
        assert [(o.passed, o.error) for o in report.outcomes] == [(True, ""), (False, ""), *[(True, "")] * 2]
