import csv
import io
import json
import re
from xml.etree import ElementTree

import msgspec
import pytest

from greenroom import InputError
from greenroom.core.bench.benchmarks import Benchmarks
from greenroom.core.bench.comparison import diff, winner
from greenroom.core.bench.report import report, to_csv
from greenroom.core.bench.task import written_task
from greenroom.core.errors import ModelError
from greenroom.core.log.events import Recalled
from greenroom.core.memory.memory import Memory
from greenroom.core.models.base import ModelStatus
from greenroom.core.phrases import english
from greenroom.core.teams.files import preset
from greenroom.core.workspace.files import File
from greenroom.storage.benchmarks import SqliteBenchmarks
from greenroom.storage.lessons import LessonStore
from greenroom.ui.render.scores import comparison_json, render_report, render_scores
from tests.conftest import until
from tests.memory.conftest import MissingEmbedder
from tests.scripted import RIGHT, TASK, WRONG, Scripted, by_prompt, code, critique, preferring, wants

ARMS = [preset("single"), preset("best-of-n")]
TALKERS = [preset("react"), preset("react")]
TIDES = written_task("", "Why tides?")
ALWAYS_A = '{"reason": "It is clearer.", "better": "A"}'


def right_only_when_hot(request):
    return code(RIGHT if request.sampling.temperature else WRONG)


def tasks(count, name="task"):
    return [written_task(f"{name}{number}", TASK, "", "assert double(7) == 14") for number in range(count)]


@pytest.fixture
def benchmarks(service_with, database):
    return lambda *arguments: Benchmarks(SqliteBenchmarks(database), service_with(*arguments))


def completed(benchmark):
    benchmark.start()
    assert benchmark.wait(60)
    assert benchmark.error is None
    return benchmark


@pytest.mark.slow
def test_a_clear_lead_is_called_one(benchmarks):
    found = report(
        completed(benchmarks(Scripted(Coder=right_only_when_hot)).prepare("me", "", tasks(6), ARMS))
    )
    assert [(pair.arm, pair.wins, pair.losses) for pair in found.pairs] == [("best-of-n", 6, 0)]
    assert found.conclusion == "best-of-n solved 6 of 6 tasks: 6 more than single (p = 0.031)."
    assert found.arms["best-of-n"].completion_tokens_per_solved == 40
    assert found.arms["single"].completion_tokens_per_solved is None


def test_names_stay_text_in_the_spreadsheet_and_the_plot(benchmarks):
    arms = [preset("single").replace(name="<b>&")]
    benchmark = completed(benchmarks(Scripted(Coder=code(RIGHT))).prepare("me", "", tasks(1, "=1+"), arms))
    assert next(csv.DictReader(io.StringIO(to_csv(benchmark))))["task"] == "'=1+0"
    plot = re.search(r'(?s)<svg[^>]*class="plot".*?</svg>', render_report(benchmark, 0))[0]
    assert "<b>&" in "".join(ElementTree.fromstring(plot).itertext())


def test_arms_share_no_memory_with_each_other_or_their_owner(benchmarks, database):
    memory = Memory(LessonStore(database), MissingEmbedder())
    own = memory.learn("me", task=TASK, text="Double it.", evidence="", importance=0.8)
    arms = [preset("best-of-n"), preset("pair")]
    benchmark = completed(
        benchmarks(Scripted(Coder=right_only_when_hot, Tester=critique("double(0)")), memory).prepare(
            "me", "", tasks(1), arms
        )
    )
    recalls = [event for event in benchmark.chat(0, 1).log.events if isinstance(event, Recalled)]
    assert benchmark.chat(0, 0).log.run.learned
    assert [recall.lessons for recall in recalls] == [{}]
    assert memory.search("me") == [own]


def test_a_paused_benchmark_goes_on_in_the_same_chat(benchmarks):
    model = Scripted(Coder=["Hm...", code(RIGHT)])
    benchmark = benchmarks(model).prepare("me", "", tasks(1), ARMS)
    benchmark.start()
    until(lambda: model.requests and benchmark.cells)
    benchmark.pause()
    assert benchmark.wait(30)
    assert report(benchmark).conclusion == "Not finished: 0 of 2 runs are scored."
    again = completed(benchmarks(model).prepare("me", "", tasks(1), ARMS))
    assert (again.cells[0, 0].chat, again.score(0, 0).solved) == (benchmark.cells[0, 0].chat, True)


def test_a_comparison_reopens_for_its_owner_alone(benchmarks):
    model = Scripted(Coder=right_only_when_hot)
    made = completed(benchmarks(model).compare("me", *tasks(1), ARMS))
    reopened = benchmarks(model).open(made.info.id, ["me"])
    assert [reopened.score(0, arm).solved for arm in (0, 1)] == [False, True]
    assert "-    return n + 1\n+    return n * 2" in diff(reopened)
    with pytest.raises(InputError, match="no comparison"):
        benchmarks(model).open(made.info.id, ["stranger"])


@pytest.mark.slow
def test_tests_pasted_into_a_comparison_are_run(benchmarks):
    task = "Write double(n).\n" + code("def test_two():\n    assert double(2) == 4")
    made = completed(benchmarks(Scripted(Coder=code(RIGHT))).compare("me", written_task("", task), ARMS))
    assert [outcome.label for outcome in made.score(0, 0).result.report.outcomes if outcome.passed] == [
        "test_pasted.py::test_two"
    ]


@pytest.mark.slow
def test_a_models_own_tests_do_not_stand_in_for_hidden_checks(benchmarks):
    model = Scripted(Coder=code("def test_one():\n    assert double(1) == 2"), Dispatcher=wants("tests"))
    files = [File("maths.py", WRONG)]
    made = completed(
        benchmarks(model).compare(
            "me", written_task("", "Write tests.", "", "assert double(7) == 14", files), ARMS
        )
    )
    score = made.score(0, 0)
    assert (score.result.report.passed, score.hidden, score.solved) == (1, None, None)


def talk(benchmarks, model):
    return benchmarks(model).compare("me", TIDES, TALKERS)


def preferences(comparison):
    return [comparison.score(0, arm).preferred for arm in (0, 1)]


def test_long_prose_is_judged_once_in_both_orders_and_at_no_cost_to_its_side(benchmarks):
    model = Scripted(window=4096, Agent=["Moon. " * 5000, "Wind. " * 5000], Judge=preferring("Moon"))
    made = completed(benchmarks(model).open(completed(talk(benchmarks, model)).info.id))
    scores = [made.score(0, arm) for arm in (0, 1)]
    assert preferences(made) == ["Moon" in score.result.text for score in scores]
    assert (scores[0].calls, scores[0].usage.completion_tokens, len(model.requests["Judge"])) == (1, 10, 2)
    assert render_scores(made, 0).count("Preferred in both orders") == 1
    assert json.loads(comparison_json(made))["sides"][0]["score"]["rubric"] is None
    row = next(csv.DictReader(io.StringIO(to_csv(made))))
    assert row["model_opinion_preferred"] == str(scores[0].preferred)


@pytest.mark.parametrize(
    ("replies", "expected"),
    [
        ([ALWAYS_A], [False, False]),
        ([ALWAYS_A, '{"better": "cannot tell"}'], [False, False]),
        (["A tide is a wave", "B"], [False, False]),
        (['Well: {"Better": "answer b"}', "**A**"], [False, True]),
    ],
)
def test_an_opinion_is_shown_only_if_both_orders_name_one_answer(benchmarks, replies, expected):
    made = completed(talk(benchmarks, Scripted(Agent=["Moon.", "Wind."], Judge=replies)))
    assert preferences(made) == expected
    assert ("opinion" in render_scores(made, 0)) == any(expected)


@pytest.mark.parametrize("reply", [ModelError("Down"), ALWAYS_A + "..."])
def test_a_judgement_that_fails_or_is_stopped_loses_nothing_and_resumes(benchmarks, reply):
    model = Scripted(Agent=["Moon.", "Wind."], Judge=[ALWAYS_A, reply, preferring("Moon")])
    made = talk(benchmarks, model)
    made.start()
    until(lambda: len(model.requests["Judge"]) == 2)
    made.pause()
    assert made.wait(30)
    assert (made.finished, made.error, preferences(made)) == (True, None, [None, None])
    assert sorted(preferences(completed(made))) == [False, True]


def test_an_old_comparison_keeps_its_rubric_in_the_download(benchmarks):
    source = benchmarks(Scripted(Agent="Moon."))
    made = completed(source.compare("me", TIDES, TALKERS))
    rated = msgspec.structs.replace(made.score(0, 0), rubric={"completeness": 3})
    source.store.save_cell(made.info.id, msgspec.structs.replace(made.cells[0, 0], score=rated))
    old = benchmarks(Scripted()).open(made.info.id)
    assert json.loads(comparison_json(old))["sides"][0]["score"]["rubric"]["completeness"] == 3
    assert "opinion" not in render_scores(old, 0)


def test_prose_differs_sentence_by_sentence(benchmarks):
    model = Scripted(
        Agent="It rises. It falls. 涨潮。", Assistant="It rises. It ebbs. 涨潮。", Judge=ALWAYS_A
    )
    model.scripts["Selector"] = '{"needs": "general knowledge"}'
    made = completed(benchmarks(model).compare("me", TIDES, [preset("react"), preset("auto")]))
    assert diff(made).endswith(" It rises.\n-It falls.\n+It ebbs.\n 涨潮。")


def test_no_credential_is_stored_in_a_plan(benchmarks):
    key = "sk-" + "a1B2c3D4" * 5
    check, start = f"assert f({key!r})", benchmarks(Scripted())
    comparison = start.compare(
        "me", written_task("", f"Use {key}", check, check, [File("notes.txt", key)]), ARMS
    )
    benchmark = start.prepare("me", key, [written_task("one", f"Use {key}", check, check)], ARMS)
    assert (
        key[:12]
        not in msgspec.json.encode(
            [[made.info, made.plan] for made in (comparison, benchmark)], enc_hook=english
        ).decode()
    )
    assert "notes.txt" in comparison.plan.tasks[0].notes[-1]


def test_a_resume_on_another_model_is_refused_and_the_report_names_the_first(benchmarks):
    model = Scripted(Coder=[code(RIGHT), "Hm..."])
    benchmark = benchmarks(model).prepare("me", "", tasks(1), ARMS)
    benchmark.start()
    until(lambda: len(model.requests["Coder"]) == 2)
    benchmark.pause()
    assert benchmark.wait(30)
    other = Scripted(Coder=code(RIGHT))
    other.status = ModelStatus("stronger", "ready")
    again = benchmarks(other).open(benchmark.info.id)
    again.start()
    assert again.wait(30)
    assert ("measured on scripted" in str(again.error), other.requests) == (True, {})
    assert report(again).notes == ["Model: scripted"]
    assert to_csv(again).splitlines()[1].endswith(",scripted")
    assert benchmarks(other).store.progress(again.info.id) == (1, 2)


def test_after_a_stop_the_cost_is_still_the_chats(benchmarks):
    model = Scripted(Coder=["Hm...", code(RIGHT)])
    benchmark = benchmarks(model).prepare("me", "", tasks(1), ARMS[:1])
    benchmark.start()
    until(lambda: model.requests and benchmark.cells)
    benchmark.pause()
    assert benchmark.wait(30)
    score = completed(benchmark).score(0, 0)
    assert (score.calls, score.usage) == (2, benchmark.chat(0, 0).log.usage)


def test_a_side_that_fails_only_a_visible_check_is_not_said_to_fail_the_hidden_ones(benchmarks):
    bench = benchmarks(Scripted(Coder=right_only_when_hot))
    comparison = completed(bench.compare("me", written_task("", TASK, "", "assert double(1) == 2"), ARMS))
    assert "best-of-n wins: it alone passes all the checks, visible and hidden." in winner(comparison)


def test_a_task_that_the_server_always_refuses_is_not_solved(benchmarks):
    model = Scripted(Coder=by_prompt({"double": ModelError("Filtered."), "": "Hello."}))
    found = report(completed(benchmarks(model).prepare("me", "", tasks(1), ARMS[:1])))
    assert [(arm.solved, arm.refused) for arm in found.arms.values()] == [(0, 1)]
