"""When a version of a Python project is verified, and what the report says when it is not."""

import itertools
import py_compile
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import msgspec
import pytest

from greenroom.core.errors import InputError
from greenroom.core.verifiers.base import Report, Tally
from greenroom.core.verifiers.commands import runner
from tests.commands.projects import (
    CALC,
    PYTEST,
    RIGHT,
    UNITTEST,
    UNITTESTS,
    WRONG,
    add_venv,
    counts,
    is_verified,
    needs,
)

pytestmark = pytest.mark.slow
both_runners = pytest.mark.parametrize("command", [PYTEST, UNITTEST])


@both_runners
def test_a_right_change_is_verified_and_a_failure_says_where_it_is(project, command):
    run = project(CALC, command)
    assert counts(run()) == (1, 1, 1)
    right = run({"calc.py": RIGHT})
    assert (is_verified(right), counts(right), right.total, right.command) == (True, (2, 0, 1), 3, command)
    report = run({"calc.py": "def add(a, b):\n    raise KeyError('gone')\n"})
    new, old = report.failures
    assert (new.label[-9:], new.failed_before, old.failed_before) == ("test_zero", False, True)
    assert (new.error, new.trace) == ("KeyError: 'gone'", (("test_calc.py", 6), ("calc.py", 2)))
    assert "/tmp/" not in report.output
    assert (run.tree.root / "calc.py").read_text() == (run.tree.folder / "calc.py").read_text() == WRONG


@both_runners
def test_a_report_names_what_was_mended_and_skipped_and_counts_old_failures(project, command):
    run = project(CALC, command)
    assert (run({"calc.py": WRONG + "\n"}).old_failures, run({"calc.py": WRONG + "\n"}).mended) == (1, ())
    right = run({"calc.py": RIGHT})
    assert ([name[-8:] for name in right.mended], right.skipped_tests[0][-10:]) == (
        ["test_two"],
        "test_later",
    )


@both_runners
def test_tests_that_could_not_be_loaded_are_mended_and_no_others(project, command):
    other = "import unittest\nclass Other(unittest.TestCase):\n    def test_other(self): pass\n"
    report = project({"calc.py": "", "test_calc.py": UNITTESTS, "test_other.py": other}, command)(
        {"calc.py": RIGHT}
    )
    assert [name.rpartition("test_")[2] for name in sorted(report.mended)] == ["two", "zero"]


def test_an_old_failure_does_not_hide_a_test_that_is_gone(project):
    tests = UNITTESTS + "\nimport calc\nif hasattr(calc, 'X'): del Adding.test_zero\n"
    report = project(CALC | {"test_calc.py": tests}, UNITTEST)({"calc.py": WRONG + "X = 1"})
    assert ([each.failed_before for each in report.failures], report.old_failures) == ([False, True], 1)


def test_an_old_failure_that_stops_the_command_is_not_set_aside(project):
    report = project(CALC, f"{UNITTEST} -f")({"calc.py": WRONG + "\n"})
    assert (report.failed, report.old_failures, "stops at a failure" in report.notes[0]) == (1, 0, True)


def test_a_pass_that_rests_on_the_order_of_a_set_is_a_failure(project):
    program = "print(list({'pear', 'fig', 'plum', 'lime'}))"
    order = subprocess.check_output([sys.executable, "-c", program], env={"PYTHONHASHSEED": "0"}, text=True)
    tests = (
        f"from words import unique\ndef test_order():\n    words = {order}    assert unique(words) == words"
    )
    run = project({"words.py": "def unique(xs): pass\n", "test_words.py": tests}, PYTEST)
    report = run({"words.py": "def unique(xs):\n    return list(set(xs))\n"})
    assert (counts(report), report.mended, "chance" in report.notes[0]) == ((0, 1, 0), (), True)


def test_a_version_costs_one_run_and_proposed_tests_are_run_once_on_the_users_code(
    project, sandbox, monkeypatch
):
    run, jobs, real = project(CALC, UNITTEST), [], sandbox.run
    run()
    monkeypatch.setattr(sandbox, "run", lambda job, cancel: jobs.append(job) or real(job, cancel))
    code, tests, costs = {"calc.py": WRONG + "\n"}, {"test_new.py": UNITTESTS}, []
    for changed in code, tests, code | tests, {"calc.py": RIGHT}, {"calc.py": RIGHT + "\n"}:
        run(changed)
        costs.append(len(jobs) - sum(costs))
    assert costs == [1, 1, 2, 2, 1]  # a witness is confirmed once


@pytest.fixture
def failing_in_run(sandbox, monkeypatch):
    """Gives a function from a number to tests of which one fails in that run of the command, from now on."""
    real = sandbox.run

    def tests(number):
        runs = itertools.count(1)

        def run(job, cancel):
            environment = {**job.environment, "RUN": str(next(runs))}
            return real(msgspec.structs.replace(job, environment=environment), cancel)

        monkeypatch.setattr(sandbox, "run", run)
        test = f"    def test_once(self):\n        self.assertNotEqual(os.environ['RUN'], '{number}')\n"
        return {"test_calc.py": f"import os\n{UNITTESTS}\n{test}"}

    return tests


def test_a_test_that_fails_only_on_its_first_run_is_no_witness(project, failing_in_run):
    report = project({"calc.py": RIGHT} | failing_in_run(1), UNITTEST)({"calc.py": RIGHT + "\n"})
    assert (report.failing, report.mended, "test_once" in report.notes[0]) == (False, (), True)


def test_a_test_that_was_expected_to_fail_and_passes_is_a_witness(project):
    tests = "import calc, pytest\n@pytest.mark.xfail\ndef test_a(): assert calc.add(1, 1)\ndef test_b(): ..."
    report = project({"calc.py": WRONG, "test_calc.py": tests}, PYTEST)({"calc.py": RIGHT})
    assert report.mended == ("test_calc.py::test_a",)


@both_runners
def test_code_that_exits_with_0_in_a_test_has_not_passed(project, command):
    report = project(CALC, command)(
        {"calc.py": "import os\ndef add(a, b):\n    return a if not b else os._exit(0)"}
    )
    assert report.error == "The command exited with status 0 before the tests had run to their end."


def test_a_failure_counts_though_the_command_hides_its_status(project):
    assert not is_verified(project(CALC, f"{UNITTEST} || true")({"calc.py": WRONG + "\n"}))


def test_passing_tests_do_not_make_up_for_a_failing_command(project):
    assert "exited with status 3" in project(CALC, f"{UNITTEST}; exit 3")({"calc.py": RIGHT}).error


def test_a_test_that_is_now_skipped_or_gone_is_a_failure(project):
    tests = UNITTESTS + "\nimport calc\nif calc.MODE == 1: del Adding.test_two\n"
    tests += "if calc.MODE == 2: Adding.test_two = unittest.skip('')(Adding.test_two)\n"
    run = project({"calc.py": WRONG + "MODE = 0", "test_calc.py": tests}, UNITTEST)
    for mode, words in ((1, "now does not run"), (2, "is now skipped")):
        report = run({"calc.py": f"{WRONG}MODE = {mode}"})
        assert (counts(report), words in report.failures[0].error) == ((1, 1, 1), True)


def test_a_test_whose_name_differs_in_every_run_is_not_missed(project):
    tests = UNITTESTS + "\nimport uuid\nsetattr(Adding, f'test_{uuid.uuid4().hex}', lambda self: None)\n"
    assert counts(project(CALC | {"test_calc.py": tests}, UNITTEST)({"calc.py": RIGHT})) == (3, 0, 1)


def test_a_flaky_test_is_tried_again_and_named(project, failing_in_run):
    report = project(CALC | failing_in_run(2), UNITTEST)({"calc.py": RIGHT})
    assert is_verified(report)
    assert "may be flaky" in report.notes[0] and "test_once" in report.notes[0]
    assert not is_verified(
        project(CALC | failing_in_run(2), UNITTEST)({"calc.py": "import random\n" + RIGHT})
    )


def test_a_version_that_hangs_gets_a_limit_from_the_baseline(project, monkeypatch):
    monkeypatch.setattr(runner, "SPARE_SECONDS", 0)
    monkeypatch.setattr(runner, "SLOWDOWN", 1)
    assert "ran for more than" in project(CALC, UNITTEST)({"calc.py": "while True: pass"}).error


def test_a_baseline_that_stopped_at_its_first_failure_sets_no_tight_limit(project, monkeypatch):
    monkeypatch.setattr(runner, "SPARE_SECONDS", 0)
    monkeypatch.setattr(runner, "SLOWDOWN", 0)
    assert is_verified(project(CALC, f"{UNITTEST} -f")({"calc.py": RIGHT}))


@pytest.mark.parametrize("importer", ["test_calc.py", "conftest.py"])
def test_a_project_that_cannot_be_imported_has_an_ordinary_failing_baseline(project, importer):
    run = project({importer: "import calc"} | CALC | {"calc.py": "def add(a, b:\n"}, PYTEST)
    before = run()
    assert (before.trace or before.failures[0].trace)[-1] == ("calc.py", 1)
    assert not is_verified(run({"calc.py": "import os; os._exit(0)"}))
    assert is_verified(run({"calc.py": RIGHT}))


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("no-such-runner", "could not start: .*no-such-runner"),
        ("python -m nose2", "could not start: .*No module named nose2"),
        (f"{UNITTEST} -k nothing", "ran no tests"),
        (f"{UNITTEST} -k later", "skipped every test"),
        (f"{PYTEST} --no-such-option", "ran no tests.*--no-such-option"),
        (" ", "is empty"),
    ],
)
def test_a_command_that_cannot_start_is_refused(project, command, words):
    with pytest.raises(InputError, match=words):
        project(CALC, command)()


def test_a_command_without_a_report_is_known_by_its_exit_status_alone(project):
    run = project(
        {"calc.py": WRONG, "check.py": "import calc\nassert calc.add(1, 2) == 3"}, "python check.py"
    )
    assert run().failures[0].trace == (("check.py", 2),)
    report = run({"calc.py": RIGHT})
    assert (is_verified(report), report.exit_only, "only its exit status" in report.notes[0]) == (True,) * 3


def test_a_junit_file_is_read_only_if_the_command_wrote_it(project):
    cases = '<testcase name="a"/><testsuite><testcase name="b">{}</testcase></testsuite>'
    files = {"result": f"<testsuites>{cases}</testsuites>", "old.xml": "<testsuite><testcase/></testsuite>"}
    run = project(files | {"b.sh": '<failure message="no"/>'}, 'sed "s|{}|$(cat b.sh)|" result > new.xml')
    assert (counts(before := run()), before.failures[0].error) == ((1, 1, 0), "no")
    assert counts(run({"b.sh": ""})) == (2, 0, 0)
    assert "is now skipped" in run({"b.sh": "<skipped/>"}).failures[0].error


@needs("make")
def test_results_are_read_behind_a_makefile_that_sets_the_python_path(project):
    files = {
        "lib/calc.py": WRONG,
        "test_calc.py": UNITTESTS,
        "Makefile": f"test:\n\tPYTHONPATH=lib {UNITTEST}\n",
    }
    run = project(files, "make test")
    assert counts(run()) == counts(run(command=f"PYTHONPATH=lib .venv/bin/{UNITTEST}")) == (1, 1, 1)


def test_a_runner_that_a_test_starts_adds_no_tests(project):
    nested = """
    def test_nested(self):
        unittest.TextTestRunner().run(unittest.FunctionTestCase(lambda: 1 / 0))
"""
    assert counts(project(CALC | {"test_calc.py": UNITTESTS + nested}, UNITTEST)({"calc.py": RIGHT})) == (
        3,
        0,
        1,
    )


@pytest.mark.parametrize("install", ["editable", "copied"])
def test_an_installed_project_is_tested_in_its_copy(project, each_sandbox, tmp_path, install):
    packages = add_venv(tmp_path / "root", with_pytest=False)
    files = {"src/calc/__init__.py": "from ._version import V\n" + RIGHT, "test_calc.py": UNITTESTS}
    run = project(files, UNITTEST, {"src/calc/_version.py": "V = 1"}, each_sandbox)
    if install == "editable":
        (packages / "calc.pth").write_text(str(run.tree.root / "src"))
    else:
        shutil.copytree(run.tree.root / "src/calc", packages / "calc")
    assert is_verified(run())
    assert counts(run({"src/calc/__init__.py": WRONG})) == (1, 1, 1)


def test_a_stale_pyc_file_hides_no_change(project):
    run = project(CALC | {"calc.py": RIGHT}, UNITTEST)
    py_compile.compile(
        run.tree.folder / "calc.py", invalidation_mode=py_compile.PycInvalidationMode.UNCHECKED_HASH
    )
    assert [is_verified(run({"calc.py": text})) for text in (RIGHT, WRONG, RIGHT + "\n")] == [
        True,
        False,
        True,
    ]


def test_drafts_verified_at_once_get_their_own_verdicts(project):
    run = project(CALC, UNITTEST)
    with ThreadPoolExecutor(4) as pool:
        reports = pool.map(run, [{"calc.py": text + "\n"} for text in (RIGHT, WRONG) * 2])
    assert list(map(is_verified, reports)) == [True, False] * 2


def test_the_report_of_a_large_suite_is_small_and_counts_every_test(project):
    tests = """import unittest
class Many(unittest.TestCase): pass
for n in range(10_000):
    setattr(Many, f"test_{n}", lambda self, n=n: self.assertTrue(n % 100, "\\x1b[31m" + "long " * 500))
print("the start", flush=True)"""
    report = project({"test_many.py": tests}, UNITTEST)()
    stored = msgspec.json.encode(report)
    assert (counts(report), report.unlisted, len(stored) < 25_000) == ((9900, 100, 0), Tally(9900, 80), True)
    assert report.output.startswith("the start") and report.output.endswith("(failures=100)\n")
    assert b"001b" not in stored
    assert msgspec.json.decode(stored, type=Report) == report


@pytest.mark.parametrize("path", ["../outside.py", "link/outside.py", "calc.py/inner.py"])
def test_a_path_that_cannot_be_written_in_the_copy_is_a_failure(project, tmp_path, path):
    run = project(CALC, UNITTEST)
    (run.tree.folder / "link").symlink_to(tmp_path)
    assert path in run({path: "x = 1"}).error
    assert not (tmp_path / "outside.py").exists()
