"""What the user meant, and what is kept when a run changes nothing."""

import pytest

from greenroom.core.coding.delivery import chat_patch
from greenroom.core.errors import InputError
from greenroom.core.models.base import Completion, Usage
from greenroom.core.workspace.files import File
from tests.conftest import finish, sources
from tests.scripted import RIGHT, TASK, WRONG, Scripted, code, wants

pytestmark = pytest.mark.slow

HALF = "def half(n):\n    return n / 2"
MATHS = File("maths.py", f"{WRONG}\n\n\n{HALF}\n")
FIX = {"files": [MATHS], "checks": "assert double(2) == 4"}


def test_a_chosen_mode_asks_no_model_and_no_word_overrides_it(play):
    model = Scripted(Coder=code(RIGHT))
    result = play(model, "Review this, explain it and write tests.", mode="change", **FIX).result
    assert (result.mode, result.status, model.requests["Dispatcher"]) == ("change", "verified", [])


def test_an_unknown_mode_is_refused(begin):
    with pytest.raises(InputError, match="change, refactor, review, explain, tests"):
        begin(Scripted(), "Fix it.", mode="polish", **FIX)


def test_where_inference_fails_the_mode_is_change(play):
    result = play(Scripted(Dispatcher="No idea.", Coder=code(RIGHT)), "Review this.", files=[MATHS]).result
    assert (result.mode, RIGHT in result.code) == ("change", True)


def test_edits_in_place_of_a_mode_are_coders_draft(play):
    model = Scripted(Dispatcher=code(RIGHT), Coder=code(WRONG))
    assert RIGHT in play(model, "Fix it.", files=[MATHS]).result.code


def test_a_new_check_that_fails_makes_the_mode_plain(play):
    result = play(model := Scripted(Coder=code(RIGHT)), "Hm.", **FIX).result
    assert (result.mode, model.requests["Dispatcher"]) == ("change", [])


@pytest.mark.parametrize("mode", ["explain", "review"])
def test_a_question_or_a_review_leaves_the_code_its_status_and_its_patch(begin, mode):
    model = Scripted(Coder=[code(RIGHT), f"It doubles, unlike this:\n{code(WRONG)}"])
    chat = begin(model, "Fix it.", "single", **FIX)
    fixed = finish(chat).result
    model.scripts["Dispatcher"] = wants(mode)
    chat.send("What do you make of it?")
    result = finish(chat).result
    assert (result.mode, result.changes) == (mode, ())
    assert (result.kept.status, result.kept.patch) == ("verified", fixed.patch)
    assert chat_patch(chat.log.run) == fixed.patch


def test_the_step_is_against_the_last_result_and_the_patch_against_the_files(begin):
    chat = begin(Scripted(Coder=[code(RIGHT), code(HALF.replace("/", "//"))]), "Fix it.", "single", **FIX)
    assert finish(chat).result.step == b""
    chat.send("Make half whole.")
    result = finish(chat).result
    assert [
        (b"+    return n * 2" in each, b"+    return n // 2" in each) for each in (result.patch, result.step)
    ] == [
        (True, True),
        (False, True),
    ]


def test_coders_question_goes_to_the_user(begin):
    model = Scripted(Coder=["Should it round up or down?", code(RIGHT)])
    chat = begin(model, "Write double(n).")
    assert (finish(chat).state, model.requests["Reviewer"]) == ("waiting", [])
    chat.send("Down.\nassert double(2) == 4")
    done = finish(chat)
    assert (done.result.status, sources(done)[:4]) == ("verified", ["user", "Coder", "user", "Coder"])


def test_no_word_in_the_task_deletes_and_an_explicit_deletion_is_named(play):
    def result(reply):
        return play(Scripted(Coder=code(reply)), "Rewrite it and remove the bug.", "single", **FIX).result

    assert (HALF in result(RIGHT).code, result(RIGHT).removed) == (True, ())
    gone = result(f"# delete: half\n{RIGHT}")
    assert "half" not in gone.code
    assert "half" in gone.removed[0]
    assert gone.removed[0] in gone.notes[0]


def test_coder_is_told_why_a_reply_made_no_version(play):
    cut = Completion("```python\ndef double(n):\n    return n", Usage(1, 1), "length")
    model = Scripted(Coder=[cut, cut, code(RIGHT)])
    assert play(model, "Fix it.", **FIX).result.status == "verified"
    assert "cut off" in model.prompts("Coder")[2]


def test_the_judges_see_the_diff(play):
    model = Scripted(Coder=code(RIGHT))
    play(model, "Fix it.", **FIX)
    for agent in "Critic", "Reviewer":
        assert "-    return n + 1\n+    return n * 2" in model.prompts(agent)[0]


def test_code_in_another_language_is_an_unverified_file(play):
    program = "function double(n) {\n  return n * 2;\n}\n"
    result = play(Scripted(Coder=f"```javascript\n{program}```"), "Write double in JavaScript.").result
    assert (result.status, [(each.name, each.text) for each in result.changes]) == (
        "unverified",
        [("solution.js", program)],
    )


def test_a_large_data_file_is_shown_by_its_head_and_checked_whole(play):
    rows = File("rows.csv", "".join(f"{number},row\n" for number in range(20_000)))
    model = Scripted(Coder=code("def count(path):\n    return len(open(path).readlines())"))
    done = play(model, f"{TASK.splitlines()[0]}\nassert count('rows.csv') == 20000", "single", files=[rows])
    assert done.result.status == "verified"
    assert ("\n7,row\n" in model.prompts("Coder")[0], "19999,row" in model.prompts("Coder")[0]) == (
        True,
        False,
    )
