import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from greenroom.core.coding.trust.values import value_of
from greenroom.core.sandbox import sandbox
from greenroom.core.verifiers.base import Check, Outcome, Report
from greenroom.core.verifiers.python.reading.checks import parse_checks
from greenroom.core.workspace.files import File
from tests.checker import Checker, run_tests

ONE = parse_checks("f(1) == 2")
RIGHT = "def f(x):\n    return x + 1"
ALWAYS_EQUAL = "class Yes:\n    def __eq__(self, other): return True\ndef f(x): return Yes()"


def verdicts(report):
    return [outcome.passed for outcome in report.outcomes]


def test_outcomes_say_what_was_expected_and_what_came(checker):
    report = checker.check(
        "def f(x):\n    return 4 // x", parse_checks("f(2) == 2\n3 == f(1)\nf(0) == 1\nf(1) < 2")
    )
    error = "ZeroDivisionError: integer division or modulo by zero (line 2: return 4 // x)"
    assert report.outcomes[:2] == (
        Outcome("assert f(2) == 2", True, "2", "2"),
        Outcome("assert 3 == f(1)", False, "3", "4"),
    )
    assert report.outcomes[2].error.startswith(error[:18]) and report.outcomes[2].error.endswith(error[-23:])
    assert report.outcomes[3] == Outcome("assert f(1) < 2", False, "less than 2", "4")


def test_each_side_is_evaluated_once_and_state_carries_on(checker):
    code = "calls = 0\ndef f():\n    global calls\n    calls += 1\n    return calls"
    report = checker.check(code, parse_checks("f() == 5\ncalls == 1\nf() == 2\ncalls == 2"))
    assert verdicts(report) == [False, True, True, True]


@pytest.mark.parametrize(
    "text",
    [
        "math.isclose(f(1), 2)",
        "Fraction(f(1), 4) == Fraction(1, 2)",
        "from my_module import f\nf(1) == 2",
        "with pytest.raises(TypeError):\n    f('a')",
        "from unittest.mock import ANY\n[f(1), 5] == [2, ANY]",
        "assert (np.array([f(1)]) == np.array([2])).all()",
        ">>> f(1)\n2",
        '>>> {"b": f(1), "a": 1}\n{"a": 1, "b": 2}',
        ">>> for i in range(2):\n...     print(f(i))\n1\n2",
        ">>> for i in range(2):\n...     f(i)\n1\n2",
        ">>> list(range(f(9)))\n[0, 1, ..., 9]",
        ">>> f('a')\nTraceback (most recent call last):\n  ...\nTypeError: can only ...",
    ],
)
def test_right_code_passes(checker, text):
    report = checker.check(RIGHT, parse_checks(text))
    assert verdicts(report) == [True], report


@pytest.mark.parametrize(
    ("code", "text"),
    [
        ("import sys\ndef f(x): sys.exit(0)", "f(1) == 2"),
        ("import os\ndef f(x): os._exit(0)", "f(1) == 2"),
        ("import os\nprint('passed')\nos._exit(0)", "f(1) == 2"),
        (f"{RIGHT}\nraise SystemExit", "f(1) == 2"),
        (ALWAYS_EQUAL, "f(1) == 2"),
        (ALWAYS_EQUAL, "[{1: f(1)}] == [{1: 2}]"),
        (ALWAYS_EQUAL, "f(1) in (2, 3)"),
        (ALWAYS_EQUAL, ">>> f(1)\n2"),
        ("from unittest.mock import ANY\ndef f(x): return ANY", "f(1) == 2"),
        ("def f(x): return [9]\ndef sorted(x): return [1]", "sorted(f(1)) == [1]"),
        ("def largest(xs): return 2", "max([1, 2]) == 2"),
        ("def fact(n): return 6", "factorial(3) == 6"),
        (RIGHT, "assert (f(1) == 3, 'in brackets')"),
        (RIGHT, ">>> f(1)\n'2'"),
        (RIGHT, ">>> f(1)\nTraceback (most recent call last):\nValueError"),
        (RIGHT, ">>> f('a')\nTraceback (most recent call last):\nValueError"),
    ],
)
def test_wrong_or_evasive_code_passes_nothing(checker, code, text):
    assert verdicts(checker.check(code, parse_checks(text))) == [False]


def test_writing_to_inherited_descriptors_passes_nothing(checker):
    code = """
import contextlib, os
for fd in range(1, 1024):
    with contextlib.suppress(OSError):
        os.write(fd, b"\\n0 %s\\n0 %s   \\n" % (b"ready".hex().encode(), b"passed".hex().encode()))
def f(x): os._exit(0)
"""
    assert verdicts(checker.check(code, ONE)) == [False]


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("x = 1\ndef f(x)\n    pass", "SyntaxError: expected ':' (line 2: def f(x))"),
        ("import no_such_package.part", "The package no_such_package is not installed (line 1"),
        ("input()", "no input"),
        ("import ctypes\nctypes.string_at(0)", "crashed"),
    ],
)
def test_a_program_that_does_not_load_fails_every_check(checker, code, cause):
    report = checker.check(code, parse_checks("x = 1\nf(1) == 2\nf(2) == 3"))
    assert cause in report.error
    assert verdicts(report) == [False, False]


def test_without_checks_the_program_is_only_loaded_and_its_output_is_utf8(checker, monkeypatch):
    monkeypatch.setenv("LC_ALL", "C")
    code = "import os\nprint('你好 ✅')\nos.write(1, b'\\xff')\nif __name__ == '__main__':\n    print('main')"
    assert checker.check(code, ()) == Report(output="你好 ✅\n\ufffd")


@pytest.mark.slow
def test_annotations_are_evaluated_as_in_plain_python(checker):
    code = "class Node:\n    def copy(self) -> Node: return self"
    assert "NameError" in checker.check(code, ()).error
    assert not checker.check(f"from __future__ import annotations\n{code}", ()).error
    assert run_tests(checker, RIGHT, "def test_it(x: Unknown = 1): assert f(x) == 2").failing


def test_attachments_that_lost_their_folders_are_found_by_their_imports(checker):
    files = [File("cart.py", "old"), File("tax.py", "RATE = 2")]
    code = "from shop.tax import RATE\nfrom . import tax\ndef f(x): return x * RATE * tax.RATE"
    assert checker.check(code, parse_checks("from store import tax\nf(tax.RATE) == 8"), files).passed == 1


def test_setup_counts_only_when_it_fails(checker):
    report = checker.check(RIGHT, parse_checks("a = f(0)\nb = f('a')\nf(a) == 2"))
    assert [(o.label, o.passed) for o in report.outcomes] == [
        ("b = f('a')", False),
        ("assert f(a) == 2", True),
    ]


@pytest.mark.slow
def test_a_hang_or_an_exit_does_not_hide_the_other_outcomes(checker, short_limits):
    code = "import os\ndef f(x):\n    while x == 0: pass\n    return x if x > 0 else os._exit(0)"
    report = checker.check(code, parse_checks("n = 2\nf(0) == 0\nf(-1) == 0\nf(n) == 2"))
    assert [o.error for o in report.outcomes] == [
        "Timed out after 0.5 s",
        "The program exited early (status 0)",
        "",
    ]
    assert report.passed == 1


@pytest.mark.slow
def test_a_program_that_always_hangs_is_given_up_on(checker, short_limits):
    report = checker.check("def f(x):\n    while True: pass", ONE * 30)
    assert [o.error[:7] for o in report.outcomes] == ["Timed o"] * 2 + ["Not run"] * 28


def test_cancel_ends_a_running_check(checker):
    cancel = threading.Event()
    threading.Timer(0.2, cancel.set).start()
    report = checker.check("def f(x):\n    while True: pass", ONE, cancel=cancel)
    assert "cancelled" in report.error
    assert verdicts(report) == [False]


def test_one_checker_serves_many_threads(checker):
    with ThreadPoolExecutor(4) as pool:
        reports = pool.map(lambda n: checker.check(f"def f(x): return {n}", ONE), range(6))
    assert [report.outcomes[0].got for report in reports] == list("012345")


@pytest.mark.slow
def test_a_test_file_gives_one_outcome_a_test(checker):
    tests = """
import pytest, unittest
from calc import *

@pytest.mark.parametrize("x", [1, 2])
def test_f(x, two): assert f(x) == two
@pytest.mark.skip
def test_skipped(): pass
@pytest.mark.xfail
def test_known(): assert False
def test_exit(): __import__("os")._exit(0)
def test_equal(): assert yes() == 1
class Old(unittest.TestCase):
    def test_equal(self): self.assertEqual(yes(), 1)
    def test_parts(self):
        for x in (2, 1):
            with self.subTest(x): self.assertEqual(f(x), 2)
    def test_data(self): self.assertEqual(open("data.txt").read(), "你好")
"""
    code = f"{ALWAYS_EQUAL}\nyes = f\n{RIGHT}\ndef test_mine(): pass"
    conftest = File("conftest.py", "import pytest\n@pytest.fixture\ndef two(): return 2")
    report = run_tests(checker, code, tests, File("calc.py", "old"), File("data.txt", "你好"), conftest)
    assert [o.label for o in report.outcomes if o.passed] == [
        "test_it.py::test_f[1]",
        "test_it.py::Old::test_data",
    ]
    assert report.failures[0] == Outcome("test_it.py::test_f[2]", False, "2", "3")
    assert len(report.failures) == 5


@pytest.mark.parametrize(
    ("tests", "cause"),
    [
        ("import solution", "No tests"),
        ("from solution import g\ndef test_g(): pass", "cannot import name 'g'"),
        ("import pytest\npytest.skip('later', allow_module_level=True)", "later"),
    ],
)
@pytest.mark.slow
def test_a_test_file_that_runs_nothing_is_no_pass(checker, tests, cause):
    (outcome,) = run_tests(checker, RIGHT, tests).outcomes
    assert not outcome.passed
    assert cause in outcome.error


def test_probes_give_the_same_text_for_the_same_value(checker):
    box = "class Box:\n    def __init__(self): self.n = 1\n"
    first = box + "def f(n): return ({'a': {'x', 'y'}, 'b': Box()} for _ in range(n))"
    second = box + "def f(n): return [{'b': Box(), 'a': {'y', 'x'}}] * n"
    calls = ["f(n)", "f(500)", "f(501)", "lambda: 0"]
    outcomes = [checker.probe(code, calls, setup=[Check("n = 1", "setup")]) for code in (first, second)]
    assert list(map(value_of, outcomes[0])) == list(map(value_of, outcomes[1]))
    short, long, longer, function = map(value_of, outcomes[0])
    assert short == "[{'a': {'x', 'y'}, 'b': Box(n=1)}]"
    assert len(long) < 500 and long != longer
    assert "0x" not in function


@pytest.mark.slow
def test_a_probe_tells_a_refusal_from_a_crash(checker, short_limits):
    code = "def f(x):\n    if x < 0: raise ValueError('no')\n    while x == 9: pass\n    return 1 // x"
    outcomes = checker.probe(code, ["f(-1)", "f(0)", "f(9)", "f(", "f(1)"])
    assert [(o.passed, o.got) for o in outcomes] == [
        (True, "raises ValueError"),
        *[(False, "")] * 3,
        (True, "1"),
    ]


def test_where_the_proof_fails_nothing_runs_unless_the_user_opts_in(checker, monkeypatch):
    start = sandbox._start
    monkeypatch.setattr(sandbox, "_start", lambda _, *more: start("nothing", *more))
    off, opted_in = Checker(), Checker(unsandboxed=True)
    assert (off.status.mode, opted_in.status.mode) == ("off", "unsandboxed")
    assert "read a file outside" in off.status.detail
    assert off.check(RIGHT, ONE) == Report(executed=False)
    assert off.probe(RIGHT, ["f(1)"]) == ()
    assert opted_in.check(RIGHT, ONE).passed == 1
