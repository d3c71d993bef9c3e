"""Attached and pasted code: fixes, reviews and tests."""

import json
import shutil
import subprocess

import pytest

from greenroom.core.coding.pasted import pasted_files
from greenroom.core.errors import InputError
from greenroom.core.log.events import Asked, Said
from greenroom.core.workspace.files import File, read_attachment
from greenroom.core.workspace.patches import changes, patch
from greenroom.core.workspace.workspace import Workspace
from greenroom.storage.markdown import to_markdown
from greenroom.storage.transcripts import to_json
from tests.conftest import finish, sources
from tests.scripted import RIGHT, WRONG, Scripted, code

pytestmark = pytest.mark.slow

REST = "\n\n\ndef half(n):\n    return n / 2\n"
MATHS = File("maths.py", WRONG + REST)
TESTS = "from maths import double\n\ndef test_two():\n    assert double(2) == 4\n"
CHECK = "assert double(2) == 4"


def changed(done):
    return {change.name: change.text for change in done.result.changes}


def test_a_fix_is_a_diff_and_the_whole_file_everywhere(play):
    done = play(Scripted(Coder=code(RIGHT)), "Fix it.", files=[MATHS, File("test_maths.py", TESTS)])
    assert (done.result.status, changed(done)) == ("verified", {"maths.py": RIGHT + REST})
    assert "Before this change, 0 of 1 passed." in done.result.notes
    lines = "-    return n + 1\n+    return n * 2\n"
    assert lines in json.loads(to_json(done))["result"]["changes"][0]["diff"]
    assert "```diff\n--- a/maths.py\n+++ b/maths.py\n" in to_markdown(done)


def test_two_files_of_one_name_are_refused(begin):
    with pytest.raises(InputError, match=r"Two attachments are named maths\.py"):
        begin(Scripted(), "Fix it.", files=[MATHS, File("maths.py", RIGHT)])


def test_the_model_cannot_pass_by_changing_the_tests(play):
    easier = code("# test_maths.py\ndef test_two():\n    assert True")
    forged = code(
        f"# ===== file: maths.py =====\n{WRONG}\n# ===== file: test_maths.py =====\ndef test_two(): pass"
    )
    files = [MATHS, File("test_maths.py", TESTS)]
    done = play(Scripted(Coder=f"{forged}\n{easier}"), "Fix it.", "single", files=files)
    assert done.result.status == "failing"


@pytest.mark.parametrize(
    "line", ["from maths import double", "from app.maths import double", "from .maths import *"]
)
def test_a_reply_changes_whichever_module_has_the_bug(play, line):
    cart = File("cart.py", f"{line}\n\ndef total(n):\n    return double(n)\n")
    checks = "assert total(2) == 4\nassert half(2) == 1"
    done = play(Scripted(Coder=code(RIGHT)), "Fix it.", "single", files=[cart, MATHS], checks=checks)
    assert (done.result.status, changed(done)) == ("verified", {"maths.py": RIGHT + REST})


def test_changes_to_several_modules_add_up_over_runs(begin):
    total = "def total(n):\n    return 1"
    model = Scripted(Coder=[f"{code(RIGHT)}\n{code(total)}", code("def half(n):\n    return n // 2")])
    chat = begin(model, "Fix maths.py.", "single", files=[File("cart.py", "def total(n): return 0\n"), MATHS])
    assert changed(finish(chat)) == {"cart.py": total + "\n", "maths.py": RIGHT + REST}
    assert "The current code:\nIn maths.py:" in model.prompts("Coder")[0]
    chat.send("Make half whole.")
    assert changed(finish(chat)) == {"cart.py": total + "\n", "maths.py": RIGHT + REST.replace("/", "//")}
    chat.send("Look again.", checks=CHECK, files=[File("cart.py", "def total(n): return 5\n")])
    assert list(changed(finish(chat))) == ["maths.py"]


@pytest.mark.parametrize(
    ("task", "name"),
    [
        (f"Fix it.\n{code(MATHS.text)}\nTests:\n{code(TESTS)}", "maths.py"),
        (f"Fix it.\n\n{MATHS.text}\ndef test_two():\n    {CHECK}\n\nThank you.", "solution.py"),
        (f"This is sums.py:\n{code(MATHS.text + CHECK)}", "sums.py"),
        (f"修复这个：\n{MATHS.text}\n{CHECK}", "solution.py"),
    ],
)
def test_pasted_code_is_as_good_as_attached(play, task, name):
    done = play(Scripted(Coder=code(RIGHT)), task, "single")
    assert (done.result.status, changed(done)) == ("verified", {name: RIGHT + REST})


@pytest.mark.parametrize(
    "task", ["Write double(n).\n" + CHECK, code('def f(n):\n    """Doubles."""'), "def f(n):"]
)
def test_a_function_that_is_yet_to_be_written_is_no_pasted_code(task):
    assert pasted_files(task, ()) == ()


def test_a_review_is_findings_on_code_that_stays_as_it_is(play):
    finding = {"where": "double", "fault": "It adds one.", "remedy": "Multiply."}
    model = Scripted(Coder=json.dumps({"findings": [finding]}))
    done = play(model, "Review this.", files=[MATHS], checks=CHECK, mode="review")
    assert sources(done) == ["user", "Coder", "Critic", "Reviewer"]
    assert (done.result.status, done.result.code, done.result.changes) == ("failing", MATHS.text, ())
    assert "- double — It adds one. — Multiply." in done.result.text


def test_findings_that_were_cut_short_are_shown_as_words_not_as_json(play):
    model = Scripted(
        Coder='{"findings": ["double adds one.", "double adds one.", {"where": "half',
        Critic='{"findings": "Zero is untested.", "inputs": ["double(0)", "dou',
    )
    done = play(model, "Review this.", files=[MATHS], mode="review")
    _, coder, critic, _ = (event for event in done.events if isinstance(event, Said))
    assert (coder.text, critic.text) == ("- double adds one.\n- half", "Zero is untested.")
    assert [probe.label for probe in critic.detail.probes] == ["double(0)"]


def test_an_explanation_that_quotes_the_code_is_prose(play):
    reply = f"It adds one:\n{code(WRONG)}"
    done = play(Scripted(Coder=reply), "What does this do?", "single", files=[MATHS])
    assert (done.result.status, done.result.text) == ("answered", reply)


def test_a_rewritten_file_is_not_passed_off_as_a_review(play):
    done = play(Scripted(Coder=code(RIGHT + REST)), "Review this.", "single", files=[MATHS], mode="review")
    assert (done.result.status, done.result.changes, done.result.text) == ("none", (), None)


def test_written_tests_run_on_the_unchanged_code_and_verify_nothing(begin):
    tests = f"{RIGHT}\n\ndef test_double():\n    {CHECK}\n\nassert half(2) == 1"
    model = Scripted(Coder=[code(tests), code(RIGHT)])
    chat = begin(
        model, "Write tests for this.", "single", files=[MATHS], checks="assert half(4) == 2", mode="tests"
    )
    done = finish(chat)
    assert [outcome.passed for outcome in done.result.report.outcomes] == [False, True]
    assert (done.result.status, list(changed(done))) == ("unverified", ["test_maths.py"])
    assert "1 of 2 model-written tests pass" in done.result.summary
    chat.send(f"Now fix it.\n{CHECK}")
    assert (finish(chat).result.status, list(changed(finish(chat)))) == (
        "verified",
        ["maths.py", "test_maths.py"],
    )


def test_the_models_tests_stay_out_of_the_users_file(play):
    model = Scripted(Coder=code(f"{RIGHT}\n\n\ndef test_1():\n    {CHECK}"))
    done = play(model, "Fix it.", "single", files=[MATHS], checks=CHECK)
    assert done.result.status == "verified"
    assert "test_" not in changed(done)["maths.py"]


def test_a_missing_package_is_named_and_costs_one_draft(play):
    done = play(
        Scripted(Coder=code(RIGHT)), "Fix it.", files=[File("a.py", f"import cv2\n{WRONG}")], checks=CHECK
    )
    asks = [ask for event in done.events if isinstance(event, Asked) for ask in event.asks]
    assert [ask.key for ask in asks if ask.produces] == ["Coder/draft1"]
    assert done.stop_reason == "The package cv2 is not installed on this server"
    assert "pip install opencv-python" in done.result.notes[0]


SAVED = {
    "windows": f"\ufeff# 你好\n{MATHS.text}".replace("\n", "\r\n").encode(),
    "gbk": f"# coding: gbk\n# 你好\n{MATHS.text}".encode("gbk"),
    "mixed": MATHS.text.replace("\n", "\r\n", 1).encode(),
    "unended": WRONG.encode(),
    "old mac": MATHS.text.replace("\n", "\r").encode(),
}


@pytest.mark.parametrize("data", SAVED.values(), ids=SAVED)
@pytest.mark.parametrize("tool", [["git", "apply"], ["patch", "-p1"]], ids=["git", "patch"])
def test_the_file_and_the_patch_keep_the_bytes_around_a_change(tmp_path, data, tool):
    if not shutil.which(tool[0]):
        pytest.skip(f"There is no {tool[0]} on PATH.")
    file = read_attachment("我的 maths.py", data)
    project = Workspace([file])
    [change] = made = changes(project, {file.name: file.text.replace("n + 1", "n * 2")})
    (tmp_path / file.name).write_bytes(data)
    subprocess.run(tool, input=patch(project, made), cwd=tmp_path, check=True)
    assert (tmp_path / file.name).read_bytes() == change.data == data.replace(b"n + 1", b"n * 2")
    assert [line[0] for line in change.diff.splitlines()[2:] if line[0] in "+-"] == ["-", "+"]


def test_a_module_in_a_declared_encoding_is_imported_in_it(checker):
    words = read_attachment("words.py", "# coding: gbk\nHELLO = '你好'\n".encode("gbk"))
    program = "from words import HELLO\nassert HELLO == '你好'"
    assert not checker.check(program, (), [File("app.py", ""), words]).failing
