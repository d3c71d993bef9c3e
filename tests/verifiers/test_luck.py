"""No verdict comes from the hash seed, or from how busy the machine is."""

import os
import subprocess
import sys
import time

import pytest

from greenroom.core.sandbox import clock
from greenroom.core.verifiers.python import verifier
from greenroom.core.verifiers.python.reading.checks import parse_checks
from greenroom.core.verifiers.python.running import Limits
from tests.checker import BY_SET, lucky_order, run_tests

IN_ORDER = "def unique(xs):\n    seen = set()\n    return [x for x in xs if not (x in seen or seen.add(x))]"


@pytest.mark.parametrize("words", [("pear", "fig", "plum", "lime"), ("a", "b"), ("x", "y")])
@pytest.mark.slow
def test_a_pass_must_hold_under_other_hash_seeds(checker, words):
    checks = parse_checks(f"unique({(order := lucky_order(*words))}) == {order}\nunique(['a']) == ['a']")
    report = checker.check(BY_SET, checks)
    assert [outcome.passed for outcome in report.outcomes] == [False, True]
    assert "order of a set changes from run to run" in report.failures[0].error
    assert report == checker.check(BY_SET, checks)
    assert checker.check(IN_ORDER, checks).passed == 2


@pytest.mark.slow
def test_a_set_that_the_code_is_handed_or_a_test_file_is_no_way_around_it(checker):
    order = lucky_order("pear", "fig", "plum", "lime")
    assert checker.check("def f(xs): return list(xs)", parse_checks(f"f(set({order})) == {order}")).failing
    assert run_tests(checker, BY_SET, f"def test_it(): assert unique({order}) == {order}").failing


@pytest.mark.parametrize("escape", ["while True: pass", "__import__('os')._exit(0)"])
@pytest.mark.slow
def test_a_cheat_that_stalls_the_guard_has_not_passed(checker, monkeypatch, escape):
    monkeypatch.setattr(verifier, "LIMITS", Limits(5, (0.1,), 60))
    code = f"""
class Yes:
    def __eq__(self, other):
        if type(other) is object:
            {escape}
        return True
def f(): return Yes()
"""
    (outcome,) = checker.check(code, parse_checks("f() == 1")).outcomes
    assert (outcome.passed, "could not be checked" in outcome.error) == (False, True)


@pytest.mark.slow
def test_sleeping_has_a_longer_limit_than_computing(checker, monkeypatch):
    monkeypatch.setattr(verifier, "LIMITS", Limits(5, (0.2, 0.2), 60))
    report = checker.check("from time import sleep", parse_checks("not sleep(0.5)\nnot sleep(60)"))
    assert [o.error for o in report.outcomes] == ["", "Timed out after sleeping or waiting for 1 s"]


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
@pytest.mark.slow
def test_queueing_for_a_processor_counts_as_neither():
    """Two processes spin on one processor, and one of them gives way to the other."""
    spin = f"import os; os.sched_setaffinity(0, [{min(os.sched_getaffinity(0))}]); os.nice(%d)\nwhile 1: pass"
    with (
        subprocess.Popen([sys.executable, "-Sc", spin % 0]) as hog,
        subprocess.Popen([sys.executable, "-Sc", spin % 19]) as starved,
    ):
        watch = clock.Clock(starved.pid)
        while watch.wall < 0.6:
            watch.sample()
            time.sleep(0.02)
        for process in (hog, starved):
            process.kill()
    assert not watch.computed_over(0.3)
    assert watch.waiting < 0.3
