"""Our verdicts are those of doctest and pytest. The test files here are model-written."""

import pytest

from benchmarks import verdicts

pytestmark = pytest.mark.slow

SUBJECT = ">>> mean([1])\n1\n"  # so that the examples are about the program
EXAMPLES = [
    ">>> print([0, 1, 2])  # doctest: +NORMALIZE_WHITESPACE\n[0,   1,\n 2]",
    ">>> print([0, 1, 2])\n[0,   1,\n 2]",
    ">>> 'hello world'  # doctest: +ELLIPSIS\n'hello...'",
    ">>> 'hello world'\n'hello...'",
    ">>> print('[a] *b?')  # doctest: +ELLIPSIS\n[a]...?",
    ">>> print('a b')  # doctest: +ELLIPSIS\n[a]...*",
    ">>> print('a b')  # doctest: +ELLIPSIS, +NORMALIZE_WHITESPACE\na   ...",
    ">>> [1, 2, 3]  # doctest: -ELLIPSIS\n[1, ...]",
    ">>> 1 < 2  # doctest: +DONT_ACCEPT_TRUE_FOR_1\n1",
    ">>> 1 < 2\n1",
    ">>> 1  # doctest: +SKIP\n2\n>>> 1\n1",
    ">>> print('a\\n\\nb')\na\n<BLANKLINE>\nb",
    ">>> print('a\\n\\nb')  # doctest: +DONT_ACCEPT_BLANKLINE\na\n<BLANKLINE>\nb",
    ">>> mean([])  # doctest: +IGNORE_EXCEPTION_DETAIL\nTraceback (most recent call last):\n"
    "statistics.StatisticsError: no",
    ">>> mean([])  # doctest: +IGNORE_EXCEPTION_DETAIL\nTraceback (most recent call last):\nKeyError: no",
    ">>> {}[1]\nTraceback (most recent call last):\n  ...\nKeyError: 1",
    ">>> class Table:\n...     __repr__ = lambda self: '   a\\n0  1'\n>>> Table()\n   a\n0  1",
    ">>> 5\n5\n>>> None\n>>> _\n5",
    ">>> xs = [1]\n>>> xs.pop()\n>>> xs\n[]",
    ">>> for i in range(2):\n...     print(i)\n>>> 1\n1",
]
CODE = """
import logging, warnings
def half(n):
    if n % 2: raise ValueError("odd")
    return n // 2
def old():
    warnings.warn("old", DeprecationWarning, stacklevel=2)
def loud():
    print("hi")
    logging.getLogger().warning("careful")
class Field:
    def __eq__(self, other): return lambda row: row == other
"""
PYTEST = """
import warnings, pytest
from unittest.mock import ANY
from pkg.ops import Field, half, loud, old

@pytest.mark.parametrize("n", [2, 3, 4, pytest.param(5, marks=pytest.mark.xfail)])
def test_half(n): assert half(n) == 1
@pytest.mark.parametrize("n", [1, 2])
def test_raises(n):
    with pytest.raises(ValueError, match="odd"): half(n) == 0
@pytest.mark.parametrize("f", [old, loud])
class TestWarnings:
    def test_warns(self, f):
        with pytest.warns(DeprecationWarning): f()
    def test_recorded(self, f):
        with warnings.catch_warnings(record=True) as seen: f()
        assert len(seen) == 1
    def test_recwarn(self, f, recwarn):
        f()
        assert len(recwarn) == 1
    @pytest.mark.filterwarnings("error")
    def test_as_errors(self, f): f()
def test_output(capsys, caplog):
    loud()
    assert (capsys.readouterr().out, caplog.messages) == ("hi\\n", ["careful"])
def test_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert not list(tmp_path.iterdir())
def test_matchers(): assert [half(2), half(4)] == [ANY, pytest.approx(2.0)]
def test_builder(): assert (Field() == 1)(1) and not (Field() == 1)(2)
def test_own_assert_error():
    with pytest.raises(AssertionError, match="why"): assert half(2) == 5, "why"
@pytest.fixture
def bad_setup(): half(1)
@pytest.fixture
def bad_teardown():
    yield
    half(1)
def test_setup(bad_setup): pass
def test_teardown(bad_teardown): pass
def test_unknown_fixture(nothing): pass
@pytest.mark.skipif(True, reason="no")
def test_skipif(): assert False
def test_importorskip(): pytest.importorskip("no_such_package")
@pytest.mark.xfail
def test_xpass(): pass
@pytest.mark.xfail(strict=True)
def test_strict_xpass(): pass
@pytest.mark.xfail(raises=KeyError)
def test_other_error(): half(1)
def test_xfail_call(): pytest.xfail("later")
def test_exits(): raise SystemExit(0)
"""
UNITTEST = """
import unittest
from pkg.ops import half, loud, old

class Halving(unittest.TestCase):
    def setUp(self): self.n = 4
    def test_right(self): self.assertEqual(half(self.n), 2)
    def test_wrong(self): self.assertEqual(half(self.n), 3)
    def test_warns(self):
        with self.assertWarns(DeprecationWarning): old()
    def test_does_not_warn(self):
        with self.assertWarns(DeprecationWarning): loud()
    def test_logs(self):
        with self.assertLogs(): loud()
    def test_right_parts(self):
        for n in (2, 4):
            with self.subTest(n): self.assertEqual(half(n) * 2, n)
    def test_wrong_part(self):
        for n in (4, 2):
            with self.subTest(n): self.assertEqual(half(n), 1)
    def test_cleanup(self): self.addCleanup(half, 1)
    @unittest.skip("later")
    def test_skipped(self): self.fail()
    def test_skips(self): self.skipTest("later")
    @unittest.expectedFailure
    def test_expected(self): half(1)
    @unittest.expectedFailure
    def test_unexpected(self): pass
class Waiting(unittest.IsolatedAsyncioTestCase):
    async def test_right(self): self.assertEqual(half(2), 1)
    async def test_wrong(self): self.assertEqual(half(2), 2)
class Unprepared(unittest.TestCase):
    @classmethod
    def setUpClass(cls): half(1)
    def test_any(self): pass
"""


def failures(checker, module, text):
    return len(verdicts.our_failures(checker, module, text)), verdicts.doctest_failures(module, text)


@pytest.mark.parametrize("module", ["collections", "fractions", "statistics"])
def test_the_standard_librarys_doctests_get_doctests_verdict(checker, module):
    counts = {name: failures(checker, module, text) for name, text in verdicts.docstrings(module)}
    assert {name: pair for name, pair in counts.items() if pair[0] != pair[1]} == {}
    assert {bool(ours) for ours, _ in counts.values()} == {False, True}


@pytest.mark.parametrize("text", EXAMPLES)
def test_directives_and_odd_examples_get_doctests_verdict(checker, text):
    ours, theirs = failures(checker, "statistics", SUBJECT + text)
    assert ours == theirs


@pytest.mark.parametrize(
    "text",
    [
        '>>> mean([Decimal("1.10")]) * Decimal("1.0")\nDecimal("1.10")',
        ">>> {2, 1}\n{2, 1}",
        ">>> 2.0\n2",
        ">>> multimode(range(9))\n[0, ..., 8]",
        ">>> print('debug') or 1\n1",
        ">>> print('a ')\na",
        ">>> {}[1]\nTraceback (most recent call last):\nLookupError",
        ">>> mean([])\nTraceback (most recent call last):\nValueError: mean ...",
    ],
)
def test_where_we_are_deliberately_more_lenient_than_doctest(checker, text):
    assert failures(checker, "statistics", SUBJECT + text) == (0, 1)


@pytest.mark.parametrize("tests", [PYTEST, UNITTEST], ids=["pytest", "unittest"])
def test_test_files_get_pytests_verdicts(checker, tests):
    files = {"pkg/__init__.py": "", "pkg/ops.py": CODE, "tests/test_ops.py": tests}
    theirs = verdicts.pytest_verdicts(files, "tests/test_ops.py")
    assert verdicts.our_verdicts(checker, files, "tests/test_ops.py") == theirs
    assert set(theirs.values()) == {"passed", "failed", "skipped"}
