"""A line that looks like a check can fail, or is refused."""

import textwrap

import pytest

from greenroom.core.errors import InputError
from greenroom.core.verifiers.python.reading.checks import find_checks, parse_checks
from greenroom.core.verifiers.python.reading.test_files import file_checks
from greenroom.core.workspace.files import File
from tests.checker import run_tests

RIGHT = """
def f(n): return n
def is_odd(n): return n % 2 == 1
def positive(n):
    seen = []
    seen.append(f(n))
    return seen[0] > 0
async def later(n): return f(n)
"""
WRONG = RIGHT.replace("return n\n", "return 0\n").replace("n % 2 == 1", "False")
HOLDS = "assert f(0) == 0 and not is_odd(0) and not positive(0)"

LINES = [
    "is_odd(7)",
    "positive(7)",
    "f(2) == 2",
    "not f(2) != 2",
    "f(1) == 1, f(2) == 2",
    "f(2) == 2, 'two'",
    "all(f(i) == i for i in range(3))",
    "[f(i) == i for i in range(3)]",
    "str(f(12)).startswith('1')",
    "re.match('1', str(f(12)))",
    "math.isclose(f(2), 2)",
    "for i in range(3):\n    f(i) == i",
    "assert (f(0) == 0, f(2) == 2)",
    "assert (f(0) == 0, f(1) == 1, f(2) == 2)",
    "assert (f(2) == 2, 'two')",
    "assert f(0) == 0, f(2) == 2",
    "assert [f(0) == 0, f(2) == 2]",
    "assert (f(i) == i for i in range(3))",
    "assert [is_odd(i) for i in (1, 3)]",
    "assert {f(i) == j for i, j in [(1, 1)] if i}",
    "assert map(is_odd, [1, 3])",
]


def in_a_test(line):
    return f"import math, re\ndef test_it():\n{textwrap.indent(f'{line}{chr(10)}{HOLDS}', '    ')}"


def failing(checker, checks):
    return [checker.check(code, checks).failing for code in (RIGHT, WRONG)]


@pytest.mark.parametrize("line", LINES)
@pytest.mark.slow
def test_a_bare_line_is_a_check_in_the_box_and_in_a_task(checker, line):
    checks = parse_checks(f"{line}\n{HOLDS}")
    assert failing(checker, checks) == [False, True]
    if (in_task := find_checks(f"Write these.\n{line}\n{HOLDS}")) != checks:
        assert failing(checker, in_task) == [False, True]


@pytest.mark.slow
def test_a_bare_line_is_a_check_in_a_test_file(checker):
    tests = "\n".join(in_a_test(line).replace("_it", f"_{n}") for n, line in enumerate(LINES))
    assert run_tests(checker, RIGHT, tests).passed == len(LINES)
    assert len(run_tests(checker, WRONG, tests).failures) == len(LINES)


@pytest.mark.parametrize(
    "text",
    [
        "def test_f():\n    return f(2) == 2",
        "def test_f():\n    return f(0) == 0, f(2) == 2",
        "async def test_f():\n    assert await later(2) == 2",
        "async def test_f():\n    return await later(2) == 2",
        "async with asyncio.timeout(1):\n    assert await later(2) == 2",
        "def holds(n):\n    return f(n) == n\nholds(2)\nf(0) == 0",
        "for p in (3, 5):\n    is_odd(p)\nf(0) == 0",
        ">>> {0: 5}.get(f(1))\n>>> f(0)\n0",
        ">>> f'{f(1)}...' if f(1) else '1 and more'\n'1...'",
        ">>> print('1...' if f(1) else '1 and more')\n1...",
        ">>> ['1...' if f(1) else '1 and more', 2, 3]\n['1...', ...]",
    ],
)
@pytest.mark.slow
def test_other_forms_in_the_box_can_fail(checker, text):
    assert failing(checker, parse_checks(text)) == [False, True]


def test_a_helper_of_asserts_in_a_task_is_run(checker):
    checks = find_checks(f"Write f.\ndef check_f():\n    assert f(2) == 2\n{HOLDS}")
    assert failing(checker, checks) == [False, True]


@pytest.mark.parametrize(
    "text",
    ["assert later(0)", "async def check():\n    assert f(0) == 0\ncheck()", "def test_f():\n    yield f(0)"],
)
def test_what_never_ran_is_no_pass(checker, text):
    (failure,) = checker.check(RIGHT, parse_checks(text)).failures
    assert "never" in failure.error


def test_setup_that_returns_false_fails_no_right_code(checker):
    code = """
names = set()
def register(name):
    if name in names: return False
    names.add(name)
class Account:
    def __init__(self): self.balance, self.flags = 5, [False, False]
    def _take(self, n): self.balance -= n
    def withdraw(self, n):
        if n > self.balance: return False
        self._take(n)
    def undo(self): return self.flags.pop()
    def is_valid(self):
        self.errors = 1
        return False
"""
    text = "a = Account()\na.withdraw(9)\na.undo()\na.flags.pop()\na.is_valid()\nregister(1)\nregister(1)\n"
    report = checker.check(code, parse_checks(f"{text}a.balance == 5"))
    assert (report.passed, report.failures) == (1, [])


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("assert 'f(2) == 2'", "true whatever"),
        ("assert lambda: f(2) == 2", "true whatever"),
        ("assert f(2) == 1 or 2", "true whatever"),
        ("assert (f(2), 2)", "not compared"),
        ("assert f(1), f(2) == (1, 2)", "not compared"),
        ("case.assertTrue(f(2), 2)", "not compared"),
        ("pytest.raises(ValueError)", "`with`"),
        ("try:\n    f(-1)\n    assert False\nexcept Exception:\n    pass", "catches its error"),
        ("def check_f():\n    assert f(2) == 2", "check_f never run"),
    ],
)
def test_what_has_no_one_meaning_is_refused(line, cause):
    with pytest.raises(InputError, match=cause):
        parse_checks(f"{line}\n{HOLDS}")
    with pytest.raises(InputError, match=f"test_it.py.*{cause}"):
        file_checks([File("test_it.py", in_a_test(line))])


@pytest.mark.parametrize("line", ["f(2)  # => 2", "f(2)  # 2", "if f(2) != 2:\n    print('wrong')"])
def test_the_box_refuses_a_result_that_is_only_noted(line):
    with pytest.raises(InputError, match="checks nothing"):
        parse_checks(f"{line}\n{HOLDS}")


@pytest.mark.parametrize(
    "text",
    [
        "def tset_f(): assert f(2) == 2",
        "def test_a(): assert f(2) == 2",
        "class TestF:\n    def should_work(self): assert f(2) == 2",
        "class Checks:\n    def test_f(self): assert f(2) == 2",
        "if __name__ == '__main__':\n    assert f(2) == 2",
    ],
)
def test_asserts_that_pytest_would_never_reach_are_refused(text):
    with pytest.raises(InputError, match="never run"):
        file_checks([File("test_it.py", f"{text}\ndef test_a(): {HOLDS}")])


@pytest.mark.parametrize(
    "task",
    [
        "f(2) == 5",
        f"Use f(n) as in\nf(n) == f(n - 1) + 1\n{HOLDS}",
        f"Calling\nis_odd(8)\nis wrong.\n{HOLDS}",
    ],
)
def test_a_formula_or_a_mention_in_a_task_is_no_check(task):
    assert [check.source for check in find_checks(task)] == [HOLDS][: HOLDS in task]
