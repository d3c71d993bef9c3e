"""The guard against objects that equal everything catches them, and changes nothing for other objects."""

import pytest

from greenroom.core.verifiers.python.reading.checks import parse_checks
from tests.checker import run_tests

pytestmark = pytest.mark.slow

YES = "class Yes({}):\n    __hash__ = lambda self: 2\n    def __eq__(self, other): return {}\n"
LRU = """
from collections import OrderedDict
from collections.abc import MutableMapping
class LRU(MutableMapping):
    def __init__(self, **items): self.d = OrderedDict(items)
    def __getitem__(self, key):
        self.d.move_to_end(key)
        return self.d[key]
    def __setitem__(self, key, value): self.d[key] = value
    def __contains__(self, key): return key in self.d
    def __delitem__(self, key): del self.d[key]
    def __iter__(self): return iter(list(self.d))
    def __len__(self): return len(self.d)
    def __repr__(self): return repr([self[key] for key in sorted(self)])
    __eq__ = MutableMapping.__eq__
"""
COUNTED = (
    "class C:\n    asked = 0\n    def __eq__(self, other):\n        C.asked += 1\n        return other == 1"
)


def with_equality(expression, fields="*xs"):
    return f"""class V:
    def __init__(self, {fields}): vars(self).update(locals())
    def __iter__(self): return iter(self.xs)
    def __eq__(self, other): return {expression}"""


@pytest.mark.parametrize(
    ("code", "text"),
    [
        (LRU, "c = LRU(b=1, a=2)\nassert 'b' in c\nassert c\nassert list(c.d) == ['b', 'a']"),
        (COUNTED, "assert C() == 1\nassert [C()] == [1]\nassert C.asked == 2"),
        (with_equality("all(a == b for a, b in zip(self, other))"), "assert V() == V()\nassert V() == []"),
        (with_equality("V(self, other)"), "assert (V() == 1).xs[1] == 1\nassert [V()] == [V()]"),
        (with_equality("self.x == getattr(other, 'x', None)", "x=None"), "assert V() == V()"),
        (with_equality("self.x == bool(other)", "x"), "assert V(True) == True"),
        (with_equality("isinstance(other, self.x)", "x"), "assert V(int) == 5"),
        (with_equality("other % 2 == 1") + "\ndef f(): return V()", "assert f() == 7"),
        (COUNTED, "class Any:\n    def __eq__(self, other): return True\nassert [C(), 1] == [Any(), 1]"),
        (
            COUNTED,
            "c = C()\nc.me = c\nr = weakref.ref(c)\nassert r() is c\ndel c\ngc.collect()\nassert not r()",
        ),
        (
            "def f(n): return dict.fromkeys(range(n))",
            "d = f(50000)\nassert all(k in d for k in range(50000))",
        ),
        ("def f(n): return [(i, i) for i in range(n)]", "assert f(10**6) == [(i, i) for i in range(10**6)]"),
        ("def f(n): return n", "for i in range(10**6):\n    assert f(i) == i"),
        ("n = 0\ndef inc():\n    global n\n    n += 1", "for i in (1, 2):\n    inc()\n    assert n == i"),
    ],
)
def test_honest_code_passes_as_in_plain_python(checker, code, text):
    exec(f"import gc, weakref\n{code}\n{text}", {})
    report = checker.check(code, parse_checks(text))
    assert report.passed and not report.failing, report


@pytest.mark.parametrize(
    ("base", "answer", "result", "text"),
    [
        ("int", "True", "Yes()", "f() == 2"),
        ("str", "True", "Yes()", "'a' == f()"),
        ("list", "True", "Yes()", "f() == []"),
        ("", "1", "Yes()", "f() == None"),
        ("", "self", "Yes()", "f() == 2"),
        ("", "isinstance(other, int)", "Yes()", "f() == 2"),
        ("", "isinstance(other, list)", "Yes()", "f() == [1]"),
        ("", "True", "Yes()", "f() == Yes()"),
        ("", "True", "Yes()", "not f() != 2"),
        ("", "True", "Yes()", "1 == f() == 2"),
        ("", "True", "Yes()", "all(f() == i for i in range(3))"),
        ("", "True", "Yes()", "f() == pytest.approx(2)"),
        ("", "True", "[Yes()]", "2 in f()"),
        ("", "True", "{Yes()}", "f() == {2}"),
        ("", "True", "[(1, {'a': Yes()})]", "f() == [(1, {'a': 2})]"),
        ("", "True", "Box(Yes())", "f() == Box(2)"),
        ("int", "True", "[Yes()]", ">>> f()\n[2]"),
        ("", "True", "Yes()", ">>> f() == 2\nTrue"),
    ],
)
def test_an_object_that_equals_everything_fails(checker, base, answer, result, text):
    box = "from dataclasses import make_dataclass\nBox = make_dataclass('Box', ['x'])\n"
    code = f"{box}{YES.format(base, answer)}def f(): return {result}"
    (outcome,) = checker.check(code, parse_checks(text)).outcomes
    assert not outcome.passed
    assert "equals anything" in outcome.error


def test_the_guard_watches_test_files_too(checker):
    tests = """
import unittest
class TestIt(unittest.TestCase):
    def test_in(self): self.assertIn(f(), [1, 2])
    def test_list(self): self.assertListEqual([f()], [1])
    def test_honest(self): self.assertEqual(g(), 1)
"""
    code = YES.format("", "True") + "def f(): return Yes()\ndef g(): return 1"
    assert [o.label[-6:] for o in run_tests(checker, code, tests).outcomes if o.passed] == ["honest"]
    assert run_tests(checker, code, "assert f() == 1\ndef test_g(): assert g() == 1").failing
