"""The grade of a result, and the facts behind it."""

import ast

import pytest

from greenroom.core.coding.trust.variations import examples_in, variations
from greenroom.core.workspace.files import File
from tests.projects.folders import write
from tests.projects.shop import TASK as SHOP_TASK
from tests.scripted import RIGHT, Scripted, code

CLAMP = "def clamp(n):\n    if n > 10:\n        return 10\n    return n"
MEAN = "def mean(xs):\n    return sum(xs) / len(xs)"


def evidence(play, program, *checks, **options):
    task = "\n".join(["Write it.", *(f"assert {check}" for check in checks)])
    result = play(Scripted(Coder=code(program)), task, "single", **options).result
    assert result.status == "verified"
    return result.evidence


def test_a_line_that_no_check_reaches_is_named_and_changes_no_status(play):
    found = evidence(play, CLAMP, "clamp(7) == 7")
    assert found.grade == "weak"
    assert "Your checks never reach line 3." in found.facts
    assert "Your checks never make `n > 10` true, on line 2." in found.facts


def test_checks_that_run_everything_and_notice_every_fault_are_strong(play):
    found = evidence(play, CLAMP, "clamp(7) == 7", "clamp(11) == 10", "clamp(10) == 10")
    assert (found.grade, found.scrutiny.unreached) == ("strong", ())


def test_a_fault_that_the_checks_would_pass_is_shown(play):
    found = evidence(play, RIGHT, "double(2) == 4")
    assert found.grade == "some"
    assert "They would also pass with `n + 2` for `n * 2`, on line 2." in found.facts


def test_a_value_that_wrong_code_gives_by_chance_is_weak(play):
    assert evidence(play, "def odd(n):\n    return n % 2 == 1", "odd(3) == True").grade == "weak"


def test_a_crash_at_a_boundary_is_told(play):
    found = evidence(play, MEAN, "mean([1, 2, 6]) == 3")
    assert [crash.label for crash in found.crashes] == ["mean([])"]


@pytest.mark.parametrize("otherwise", ["while True: pass", "import os; os._exit(0)", "return input()"])
def test_code_that_hangs_or_dies_on_a_variation_is_never_strong(play, otherwise):
    program = f"def double(n):\n    if n in (2, 5, 7):\n        return n * 2\n    {otherwise}"
    assert evidence(play, program, "double(2) == 4", "double(5) == 10", "double(7) == 14").grade != "strong"


def test_only_the_changed_lines_of_a_file_count_and_a_test_file_runs_them(play):
    tests = File("test_maths.py", "from maths import double\n\ndef test_it():\n    assert double(3) == 6\n")
    files = [File("maths.py", f"{CLAMP}\n\n\ndef double(n):\n    return n\n"), tests]
    found = play(Scripted(Coder=code(RIGHT)), "Mend double.", "single", files=files).result.evidence
    assert (found.scrutiny.lines, found.scrutiny.unreached, found.scrutiny.mutants) == (1, (), 2)


def test_variations_are_new_literal_calls_that_keep_a_length_true():
    calls = variations(examples_in(["assert top([3, 1, 2], 3, by='a and b') == 3"], ["top"]))
    assert len(calls) > 20
    assert "top([3, 1, 2], 3, by='a and b')" not in calls
    assert calls["top([], 0, by='a and b')"]
    for call in calls:
        items, length = map(ast.literal_eval, ast.parse(call, mode="eval").body.args)
        assert len(items) == length


UNITTEST = """\
import subprocess, sys, unittest

class Total(unittest.TestCase):
    def test_in_another_process(self):
        script = "from shop.cart import total; assert total([100]) == 120"
        subprocess.run([sys.executable, "-c", script], check=True)
"""


@pytest.mark.parametrize("command", [None, "python -m unittest tests.by_hand"])
def test_a_project_names_the_changed_lines_that_its_tests_never_ran(play, shop, command):
    write(shop, {"tests/by_hand.py": UNITTEST})
    reply = code("def total(prices):\n    if not prices:\n        return 0\n    return with_tax(sum(prices))")
    result = play(Scripted(Coder=reply), SHOP_TASK, "single", project=shop, test=command).result
    assert (result.status, result.evidence.grade) == ("verified", "weak")
    assert result.evidence.facts == ("Your checks never reach line 10 of shop/cart.py.",)


def test_a_grade_that_is_weak_for_want_of_a_witness_says_so(play):
    files, task = [File("maths.py", "def double(n):\n    return n + n\n")], "Tidy it.\nassert double(3) == 6"
    found = play(Scripted(Coder=code(RIGHT)), task, "single", files=files, mode="change").result.evidence
    assert (found.grade, found.facts[-1]) == ("weak", "No check of yours shows that this request is met.")
