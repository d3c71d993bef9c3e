"""The question that settles a result, and what its answer does."""

import pytest

from greenroom import InputError
from greenroom.core.bench.benchmarks import Benchmarks
from greenroom.core.bench.report import grade_table, report
from greenroom.core.bench.suites import read_suite
from greenroom.core.coding.trust.answering import answer
from greenroom.core.teams.files import preset
from greenroom.storage.benchmarks import SqliteBenchmarks
from greenroom.storage.markdown import to_markdown
from tests.conftest import finish
from tests.scripted import RIGHT, Scripted, code

SQUARE = "def double(n):\n    return n * n"  # passes the one check by luck


def asked(document):
    return {question.call: question.options for question in document.result.questions}


def test_an_answer_picks_the_draft_at_hand_with_no_model_call(begin):
    chat = begin(Scripted(Coder=[code(SQUARE), code(RIGHT)]))
    first = finish(chat)
    question = first.result.questions[0]
    number = int(question.call.removeprefix("double(")[:-1])
    assert (first.result.code.strip(), first.result.evidence.grade) == (SQUARE, "weak")
    assert question.options == (str(number**2), str(number * 2))

    answer(chat, {question.call: question.options[1]})
    done = finish(chat)
    assert (done.result.status, done.result.code.strip(), done.usage) == ("verified", RIGHT, first.usage)
    assert done.checks == ("assert double(2) == 4", f"assert {question.call} == {number * 2}")


def test_another_value_has_the_agents_write_again(begin):
    chat = begin(Scripted(Coder=[code(SQUARE), code(RIGHT)]), team="single")
    call = finish(chat).result.questions[0].call
    answer(chat, {call: str(2 * int(call.removeprefix("double(")[:-1]))})
    assert (finish(chat).result.status, finish(chat).result.code.strip()) == ("verified", RIGHT)


@pytest.mark.parametrize(
    "program",
    [
        RIGHT,
        "def double(n):\n    return n / 7",
        "def double(words: str):\n    return words.replace(' ', '  & ')",
        "def double(items):\n    for item in items:\n        yield item * 2",
    ],
)
def test_with_no_checks_confirming_the_results_verifies_them(begin, program):
    chat = begin(Scripted(Coder=code(program)), "Write double.", "single")
    first = finish(chat)
    assert first.result.status == "unverified"
    answer(chat, {call: options[0] for call, options in asked(first).items()})
    assert (finish(chat).result.status, finish(chat).usage) == ("verified", first.usage)


def test_confirming_the_rest_leaves_a_typed_value_as_it_is(begin):
    chat = begin(Scripted(Coder=code(RIGHT)), "Write double.", "single")
    first, blank, *_ = questions = asked(finish(chat))
    answer(chat, {first: "-77", blank: " "}, confirm_rest=True)
    done = finish(chat)
    assert (done.result.status, len(done.checks)) == ("failing", len(questions))
    assert f"assert {first} == -77" in done.checks


def test_a_value_is_exact_in_a_transcript(play):
    done = play(Scripted(Coder=code("def gap(s: str):\n    return s + '  & _'")), "Write gap.", "single")
    assert "assert gap('Hello World') == 'Hello World  & _'" in to_markdown(done)


def test_an_answer_may_be_an_error(begin):
    guarded = "def double(n):\n    if n != 2:\n        raise ValueError\n    return 4"
    chat = begin(Scripted(Coder=[code(RIGHT), code(guarded)]))
    call, options = next(iter(asked(finish(chat)).items()))
    assert options[1] == "raises ValueError"
    answer(chat, {call: options[1]})
    assert (finish(chat).result.status, finish(chat).result.code.strip()) == ("verified", guarded)


@pytest.mark.parametrize("value", ["", "four", "1 or True", "double(3)", "raises Anything"])
def test_what_is_no_value_is_refused_and_the_question_stays(begin, value):
    chat = begin(Scripted(Coder=code(RIGHT)), team="single")
    before = asked(finish(chat))
    with pytest.raises(InputError, match="no Python value"):
        answer(chat, {next(iter(before)): value})
    with pytest.raises(InputError, match="no longer open"):
        answer(chat, {"print(1)": "1"})
    assert asked(finish(chat)) == before


SUITE = f"""task,checks,hidden,reference
Write double.,assert double(2) == 4,assert double(707) == 1414,"{RIGHT}  # secret"
"""


@pytest.mark.parametrize(("answers", "solved"), [(0, 0), (2, 1)])
def test_a_benchmark_answers_from_the_reference_alone(service_with, database, answers, solved):
    model = Scripted(Coder=[code(SQUARE), code(RIGHT)])
    benchmarks = Benchmarks(SqliteBenchmarks(database), service_with(model))
    benchmark = benchmarks.prepare("me", "", read_suite("a.csv", SUITE.encode()), [preset("single")], answers)
    benchmark.start()
    assert benchmark.wait(60)
    arm = (found := report(benchmark)).arms["single"]
    assert (arm.solved, arm.answers, arm.calls) == (solved, answers, 1 + solved)
    assert f"{1 - solved} of 1" in grade_table(found)[1]
    assert not any("707" in prompt or "secret" in prompt for prompt in model.prompts("Coder"))


def test_answers_need_a_reference(greenroom):
    assert "has none" in greenroom("bench", "--answers", "1", status=2).err
