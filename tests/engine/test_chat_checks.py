"""Checks over the runs of one chat."""

import pytest

from greenroom.core.engine import forks
from greenroom.core.teams.files import preset
from greenroom.core.verifiers.python.reading.checks import parse_checks, show
from greenroom.core.workspace.files import File
from tests.conftest import finish
from tests.scripted import RIGHT, TASK, WRONG, Scripted, code

pytestmark = pytest.mark.slow

ONLY_THREE = "def double(n):\n    return n + 3"
HALF = "def half(n):\n    return n // 2"
TESTS = File("test_maths.py", "from maths import double\n\ndef test_two():\n    assert double(2) == 4\n")


def follow_up(chat, text, **options):
    finish(chat)
    chat.send(text, **options)
    return finish(chat).result


def standing(chat):
    return [show(check) for check in chat.log.run.state.checks]


def test_an_assert_in_a_follow_up_joins_the_earlier_ones(begin):
    chat = begin(Scripted(Coder=[code(RIGHT), code(ONLY_THREE)]), TASK, "single")
    result = follow_up(chat, "Also:\nassert double(3) == 6")
    assert standing(chat) == ["assert double(2) == 4", "assert double(3) == 6"]
    assert (result.status, result.report.passed) == ("failing", 1)


@pytest.mark.parametrize("options", [{}, {"checks": "assert double(3) == 6"}])
def test_attached_tests_always_stay(begin, options):
    model = Scripted(Coder=[code(RIGHT), code(ONLY_THREE)])
    chat = begin(model, "Fix it.", "single", files=[File("maths.py", WRONG), TESTS])
    result = follow_up(chat, "Again.\nassert double(3) == 6", **options)
    assert (result.status, [each.label for each in result.report.failures]) == (
        "failing",
        ["test_maths.py::test_two"],
    )


@pytest.mark.parametrize("new", ["assert double(2) == 5", "assert 5 == double( 2 )", ">>> double(2)\n5"])
def test_another_value_for_the_same_call_supersedes_the_old_one(begin, new):
    chat = begin(Scripted(Coder=[code(RIGHT), code("def double(n):\n    return n * n + 1")]), TASK, "single")
    result = follow_up(chat, f"I was wrong.\n\n{new}")
    assert (result.status, len(standing(chat))) == ("verified", 1)
    assert any(note.endswith("is dropped: assert double(2) == 4") for note in result.notes)


def test_a_new_list_names_what_it_set_aside(begin):
    chat = begin(Scripted(Coder=[code(RIGHT), code(ONLY_THREE)]), TASK, "single")
    result = follow_up(chat, "Again.", checks="assert double(3) == 6")
    assert (result.status, standing(chat)) == ("verified", ["assert double(3) == 6"])
    assert any(note.endswith("set aside: assert double(2) == 4") for note in result.notes)


@pytest.mark.parametrize("first", [RIGHT, WRONG])
def test_the_checks_of_an_unrelated_task_do_not_fail_a_new_one(begin, first):
    chat = begin(Scripted(Coder=[code(first), code(HALF)]), TASK, "single")
    assert follow_up(chat, "Write half(n).\nassert half(4) == 2").status == "verified"


def test_nor_do_they_vouch_for_one(begin):
    chat = begin(Scripted(Coder=[code(RIGHT), code(HALF)]), TASK, "single")
    result = follow_up(chat, "Write half(n).")
    assert (result.evidence.grade, "none tests your last one" in result.summary) == ("weak", True)


def test_removing_a_check_judges_the_code_again_without_a_model(begin):
    model = Scripted(Coder=code(RIGHT))
    chat = begin(model, f"{TASK}\nassert double(3) == 7", "single")
    assert finish(chat).result.status == "failing"
    result = follow_up(chat, "Remove it.", checks=(), removes=parse_checks("assert double(3) == 7"))
    assert (result.status, len(model.requests["Coder"])) == ("verified", 1)
    assert "You removed: assert double(3) == 7" in result.notes


def test_tests_that_are_all_skipped_verify_nothing(play):
    skipped = File("test_maths.py", "import pytest\n\n@pytest.mark.skip\ndef test_two():\n    assert 0\n")
    done = play(Scripted(Coder=code(RIGHT)), "Fix it.", "single", files=[File("maths.py", WRONG), skipped])
    assert (done.result.status, done.result.report.failures) == ("unverified", [])


@pytest.mark.parametrize("changes", [{}, {"mode": "talk"}])
@pytest.mark.parametrize("in_box", [False, True])
def test_an_edit_keeps_the_checks_that_its_message_did_not_replace(service_with, changes, in_box):
    service, new = service_with(Scripted(Coder=code(RIGHT))), "assert double(3) == 6"
    (chat := service.new_chat(TASK)).send(f"{TASK}\nassert double(3) == 7", team=preset("single"))
    words = "I was wrong." if in_box else f"I was wrong.\n{new}"
    follow_up(chat, words, checks=new if in_box else "", adds=True)
    place = chat.log.events.index(chat.log.run.task)
    finish(fork := forks.edit(service, chat, place, f"Sorry. {words}", "local", **changes))
    assert standing(fork) == ["assert double(2) == 4", new]
