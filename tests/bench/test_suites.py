import gzip
import json
from pathlib import Path

import pytest
from msgspec.structs import replace

from greenroom.core.bench import suites
from greenroom.core.bench.suites import everyday, read_suite
from greenroom.core.bench.task import Task
from greenroom.core.errors import InputError
from greenroom.core.verifiers.base import Check
from tests.checker import Checker

PUBLISHED = Path(__file__).parents[3] / "shared/data/tasks"

PROMPT = '''import math

def half(x):
    return x / 2

def quarter(x):
    """quarter(x) is a fourth of x, and quarter(4) is one.
    >>> quarter(8)
    2.0
    >>> quarter(8
    2.0
    >>> quarter(n)
    a fourth
    Examples:
    * quarter(12) ==> 3.0
    quarter(2) = 0.5.
    """
'''
TEST = "def check(candidate):\n    assert math.isclose(candidate(20), half(10))\n"
HUMANEVAL = {"task_id": "Q/0", "prompt": PROMPT, "entry_point": "quarter", "test": TEST}
MBPP = {
    "task_id": 7,
    "text": "Write f.",
    "test_list": ["assert f(1) == 2", "assert f(2) == 3"],
    "code": "SECRET",
}
SHEET = 'task,checks,hidden checks\n"Write 加, twice",assert f(1) == 2,"assert f(2) == 3\nassert f(3) == 4"\n'


@pytest.fixture(scope="module")
def checker():
    return Checker()


def passes(checker, code, checks):
    report = checker.check(code, checks)
    return report.passed > 0 and not report.failing


def read(text):
    return read_suite("tasks", text.encode())


@pytest.mark.slow
def test_everyday_tasks_are_solved_by_their_reference_solutions(checker):
    tasks = everyday()
    assert len(tasks) == 20
    assert all(1 <= len(task.checks) <= 2 and len(task.hidden) >= len(task.checks) + 3 for task in tasks)
    solutions = (Path(__file__).parent / "everyday_solutions.py").read_text(encoding="utf-8")
    checks = [check for task in tasks for check in task.hidden]
    report = checker.check(solutions, checks)
    assert (report.failures, report.passed) == ([], len(checks))


def test_humaneval_shows_the_examples_that_parse_and_hides_the_test():
    [task] = read(json.dumps(HUMANEVAL))
    assert [check for check in task.checks if check.kind != "setup"] == [
        Check("quarter(8)", "example", "2.0"),
        Check("assert quarter(12) == 3.0"),
        Check("assert quarter(2) == 0.5"),
    ]
    assert "candidate" not in task.prompt


def test_humaneval_tests_get_the_prompts_helpers_but_the_teams_function(checker):
    [task] = read(json.dumps(HUMANEVAL))
    assert passes(checker, "def quarter(x): return x / 4", task.hidden)
    assert not passes(checker, "def quarter(x): return x / 3", task.hidden)


@pytest.mark.parametrize(
    "row",
    [
        MBPP | {"test_setup_code": "import math\r\n"},
        {"task_id": 7, "prompt": "Write f.", "test_list": MBPP["test_list"], "test_imports": ["import math"]},
    ],
)
def test_mbpp_shows_its_first_assert_and_scores_on_all(row):
    checks = (Check("import math", "setup"), Check("assert f(1) == 2"), Check("assert f(2) == 3"))
    assert read(json.dumps([row])) == [
        Task(
            "7",
            "Write f.\n\nimport math\nassert f(1) == 2",
            checks[:2],
            checks,
            reference=row.get("code", ""),
        )
    ]


@pytest.mark.parametrize(
    ("buggy", "correct", "cases"),
    [
        ("def f(n): yield from range(n + 1)", "def f(n): yield from range(n)", [[[0], []], [[2], [0, 1]]]),
        ("def f(a, b): return [(b, a)]", "def f(a, b): return [(a, b)]", [[[1, 2], [[1, 2]]]]),
        ("def f(x, epsilon): return x", "def f(x, epsilon): return x**0.5", [[[2, 0.01], 1.41]]),
    ],
)
def test_quixbugs_cases_tell_the_fix_from_the_bug(checker, buggy, correct, cases):
    [task] = read(json.dumps({"name": "f", "buggy": buggy, "correct": correct, "cases": cases}))
    assert buggy in task.prompt
    assert correct not in task.prompt
    assert (task.checks, len(task.hidden)) == (task.hidden[:1], len(cases))
    assert passes(checker, correct, task.hidden)
    assert not passes(checker, buggy, task.hidden)


def test_json_json_lines_and_gzip_give_the_same_tasks():
    rows = [MBPP, MBPP | {"task_id": 8}]
    lines = "\ufeff" + "\r\n\r\n".join(map(json.dumps, rows))
    assert read(json.dumps(rows, indent=1)) == read(lines) == read_suite("x", gzip.compress(lines.encode()))
    assert "SECRET" not in repr([replace(task, reference="") for task in read(lines)])


@pytest.mark.parametrize(
    "text",
    [
        SHEET,
        "\ufeff" + SHEET.replace("\n", "\r\n"),
        "[Draft] My tasks,,\n\n" + SHEET + ",,\n",
        'sep=;\nTask ;CHECKS;Hidden_Checks;Notes\nWrite 加, twice;f(1) == 2;"f(2) == 3\nf(3) == 4";easy',
        'hidden\ttask\tchecks\n"f(2) == 3\nf(3) == 4"\tWrite 加, twice\tf(1) == 2\t\n',
    ],
)
def test_a_sheet_reads_the_same_however_it_was_saved(text):
    checks = tuple(Check(f"assert f({n}) == {n + 1}") for n in (1, 2, 3))
    assert [replace(task, notes=()) for task in read(text)] == [
        Task("1", "Write 加, twice", checks[:1], checks)
    ]


def test_a_column_that_is_not_used_is_named():
    [task] = read("task,checks,Level\nWrite f,f(1) == 2,easy")
    assert ["'Level'" in note for note in task.notes] == [True]


def test_a_json_suite_may_have_comments_and_trailing_commas():
    assert read(f"// Mine\n[{json.dumps(MBPP)},]") == read(json.dumps(MBPP))


def test_checks_in_the_text_of_a_task_are_visible():
    [task] = read('id,task,hidden\nmine,"Write f.\nassert f(1) == 2",assert f(2) == 3')
    assert (task.id, task.checks, len(task.hidden)) == ("mine", (Check("assert f(1) == 2"),), 2)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("", "neither JSON nor"),
        ("[]", "no tasks"),
        (json.dumps([MBPP, {"question": "?"}]), "Row 2: It is not HumanEval"),
        (json.dumps([MBPP, MBPP]), "Row 2: An earlier task has the id '7'"),
        (json.dumps(MBPP | {"test_list": "assert f()"}), "Row 1: .*test_list"),
        (json.dumps(MBPP | {"test_list": ["assert f("]}), "Row 1: .*does not parse.*assert f"),
        (json.dumps(HUMANEVAL | {"entry_point": "other"}), "Row 1: .*no function named 'other'"),
        (json.dumps(MBPP) + "\n{oops", "not valid JSON.*line 2"),
        (SHEET + "Write g,assert g(1 ==,", "Row 3: .*not valid Python"),
        (SHEET + "Write g,,", "Row 3: The task has no check"),
        (SHEET + ",assert g(),", "Row 3: The task is empty"),
        (SHEET + "Write g,assert g(1, 2) == 3,assert g(0, 0) == 0", "Row 3: It has more cells"),
        (SHEET + '"Write g,assert g(),', "Row 3: It is not valid CSV"),
        ("task,checks,tests\nWrite f,f(1) == 2,f(2) == 3", "Row 2: The column 'tests' holds checks"),
        ("task,Secret tests\nWrite f,assert f(2) == 3", "Row 2: The column 'Secret tests' holds checks"),
        ("task,checks,\nWrite f,f(1) == 2,f(2) == 3", "Row 2: The column '#3' holds checks"),
        ("task,checks,Test\nWrite f,f(1) == 2,f(2) == 3", "Row 2: The column `test` is for a project"),
        ("task,checks,checks\n", "Row 1: The column 'checks' appears twice"),
        (SHEET.encode("gbk"), "not UTF-8"),
        (gzip.compress(SHEET.encode(), mtime=0)[:-9], "gzip file is damaged"),
    ],
)
def test_a_bad_file_is_refused_with_its_name_the_row_and_the_cause(data, cause):
    with pytest.raises(InputError, match=f"^tasks: .*{cause}"):
        read_suite("tasks", data.encode() if isinstance(data, str) else data)


def test_the_size_after_unpacking_and_the_number_of_tasks_are_bounded(monkeypatch):
    monkeypatch.setattr(suites, "MAX_BYTES", 2**20)
    monkeypatch.setattr(suites, "MAX_TASKS", 1)
    with pytest.raises(InputError, match="larger than 1 MB"):
        read_suite("tasks", gzip.compress(b" " * 2**21))
    with pytest.raises(InputError, match="more than 1 tasks"):
        read(SHEET + "Write g,assert g(),")


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("HumanEval.jsonl.gz", 164),
        ("humaneval_xl_python_zh.jsonl", 80),
        ("mbpp-dev.json", 170),
        ("quixbugs-dev.jsonl", 16),
    ],
)
def test_published_files_are_read_whole(name, count):
    if not (PUBLISHED / name).exists():
        pytest.skip(f"needs shared/data/tasks/{name}")
    assert len(read_suite(name, (PUBLISHED / name).read_bytes())) == count
