"""Running only the tests that failed before rules a draft out, and never lets one pass."""

import threading

import pytest

from greenroom.core.verifiers.commands.runner import CommandRunner
from tests.commands.projects import CALC, PYTEST, RIGHT, UNITTEST, WRONG, counts, encoded

pytestmark = pytest.mark.slow

TWO = "test_calc.py::Adding::test_two"
NEW = {"pkg/__init__.py": "", "pkg/test_new.py": "from calc import add\ndef test_a(): assert add(2, 2) == 4"}


@pytest.fixture
def tests_of(tree_of, sandbox):
    def tests_of(files, command=PYTEST):
        tests = CommandRunner(sandbox).verification(tree_of(files), command, threading.Event(), {})
        return lambda changed, *labels: tests.still_failing(encoded(changed), labels)

    return tests_of


def test_other_tests_are_neither_loaded_nor_run(tests_of):
    still_failing = tests_of(CALC | {"test_other.py": "import missing", "conftest.py": "import calc"})
    report = still_failing(NEW | {"calc.py": WRONG + "\n"}, TWO, "pkg/test_new.py")
    assert (counts(report), report.partial, report.old_failures) == ((0, 2, 0), True, 0)
    assert {each.label: each.failed_before for each in report.failures} == {
        TWO: True,
        "pkg/test_new.py::test_a": False,
    }
    assert still_failing({"calc.py": RIGHT}, TWO) is None
    assert still_failing({"calc.py": WRONG + "\n"}, "test_calc.py::gone") is None
    assert "SyntaxError" in still_failing({"calc.py": "def ("}, TWO).error


def test_with_another_runner_it_cannot_tell(tests_of):
    assert tests_of(CALC, UNITTEST)({"calc.py": WRONG + "\n"}, "test_calc.Adding.test_two") is None
