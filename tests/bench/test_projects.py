"""Teams side by side on the user's own folder."""

import json

import pytest

from greenroom import Greenroom, InputError
from greenroom.cli import main
from greenroom.core.bench.benchmarks import Benchmarks
from greenroom.core.bench.report import report
from greenroom.core.bench.suites import read_suite
from greenroom.core.bench.task import written_task
from greenroom.core.teams.files import preset
from greenroom.storage.benchmarks import SqliteBenchmarks
from tests.bench.test_benchmark import completed
from tests.fake_server import FakeServer
from tests.projects.folders import write
from tests.projects.shop import FIXED, RIGHT, TASK
from tests.scripted import APPROVE, Scripted, call, code

pytestmark = pytest.mark.slow

HIDDEN = "from shop.cart import total\nassert total([735, 5]) == 888"
OVERFITTED = code("def total(prices):\n    return with_tax(prices[-1] + 40)")
MEND = call("edit_file", path="shop/cart.py", old="prices[1:]", new="prices")
ARMS = [preset("single"), preset("single").replace(name="again")]


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def scored(service_with, database):
    def scored(model, task, arms=ARMS):
        benchmarks = Benchmarks(SqliteBenchmarks(database), service_with(model))
        return completed(benchmarks.prepare("me", "", [task], arms))

    return scored


def test_hidden_checks_score_a_project_and_reach_neither_a_prompt_nor_the_folder(scored, shop):
    before, model = contents(shop), Scripted(Coder=[OVERFITTED, RIGHT])
    arms = report(scored(model, written_task("1", TASK, hidden=HIDDEN, project=shop))).arms
    assert [(arm.verified, arm.solved) for arm in arms.values()] == [(1, 0), (1, 1)]
    assert not any("735" in prompt for prompt in model.prompts("Coder"))
    assert contents(shop) == before


def test_one_agent_with_tools_stands_beside_the_team_and_neither_finds_a_hidden_check(scored, shop):
    steps = [call("run_command", command='grep -rh "total(\\[" .'), MEND, "The first price was skipped."]
    model = Scripted(window=128_000, Coder=steps * 2, Critic="I see no gap.", Reviewer=APPROVE)
    task = written_task("1", TASK, hidden=HIDDEN, project=shop)
    arms = report(scored(model, task, [preset("single"), preset("code-review")])).arms
    assert [(arm.solved, arm.calls) for arm in arms.values()] == [(1, 3), (1, 5)]
    assert "assert total([40, 60])" in model.requests["Coder"][-1].messages[-3].content
    assert not any("735" in prompt for agent in list(model.requests) for prompt in model.prompts(agent))


def test_tests_that_passed_before_decide_nothing(scored, shop):
    write(shop, {"shop/cart.py": FIXED})
    model = Scripted(Coder=code("def count(prices):\n    return len(prices or ())"))
    assert (
        scored(model, written_task("1", "count(None) is 0.", project=shop), ARMS[:1]).score(0, 0).solved
        is None
    )


def test_a_test_that_breaks_costs_the_task_and_one_that_failed_before_does_not(scored, shop):
    write(shop, {"shop/cart.py": FIXED, "tests/test_old.py": "def test_printer():\n    assert False\n"})
    replies = [code(f"def count(prices):\n    return {body}") for body in ("0", "len(prices or ())")]
    task = written_task(
        "1", "count(None) is 0.", hidden="from shop.cart import count\nassert count(None) == 0", project=shop
    )
    benchmark = scored(Scripted(Coder=replies), task)
    assert [benchmark.score(0, arm).solved for arm in (0, 1)] == [False, True]


def test_the_report_says_if_the_folder_changed_between_arms(scored, shop):
    def meddling(request):
        write(shop, {"NOTES.md": "Saved meanwhile."})
        return RIGHT

    notes = report(scored(Scripted(Coder=meddling), written_task("1", TASK, project=shop))).notes
    assert "folder changed between the arms of task 1" in notes[-1]


def test_a_row_names_a_project_only_in_a_file_on_this_machine(shop):
    sheet = f'task,project,test,hidden\n{TASK},{shop.name},pytest -q,"{HIDDEN}"'.encode()
    [task] = read_suite("tasks.csv", sheet, shop.parent / "tasks.csv")
    assert task == written_task("1", TASK, hidden=HIDDEN, project=shop, test="pytest -q")
    with pytest.raises(InputError, match="uploaded suite cannot name"):
        read_suite("tasks.csv", sheet)
    with pytest.raises(InputError, match="agents could read its hidden checks"):
        read_suite("tasks.csv", sheet.replace(b",shop,", b",.,"), shop / "tasks.csv")


def test_the_command_and_the_api_take_one_task(shop, tmp_path, capsys):
    with FakeServer(lambda body: RIGHT) as server:
        flags = "--base-url", server.url, "--data-dir", str(tmp_path / "data"), "--no-memory"
        task = "--task", TASK, "--project", str(shop), "--hidden", HIDDEN
        assert main(["bench", *task, "--arms", "single", "--json", *flags]) == 0
        assert json.loads(capsys.readouterr().out)["arms"]["single"]["solved"] == 1
        with Greenroom(base_url=server.url, data_dir=tmp_path / "data", no_memory=True) as room:
            found = room.bench(
                task=TASK, project=shop, hidden=[HIDDEN.replace("888", "889")], arms=["single"]
            )
            assert found.arms["single"].verified_but_wrong == 1
            with pytest.raises(InputError, match="a suite or one task"):
                room.bench(project=shop)
