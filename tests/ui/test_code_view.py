import pytest
from playwright.sync_api import expect

from tests.conftest import until
from tests.ui.stage import HOSTILE, RIGHT, TASK, WRONG
from tests.ui.steps import press, saved, send, upload

pytestmark = pytest.mark.slow


def test_an_attached_file_comes_back_as_a_diff_and_can_be_edited(page):
    original = f"\ufeff# 翻倍\n{WRONG}\n".replace("\n", "\r\n")
    page.set_input_files("#composer [type=file]", upload("maths.py", original))
    send(page, "Fix it.\nassert double(2) == 4")
    expect(page.locator("#result .diff .gi").last).to_have_text("+    return n * 2")
    name, file = saved(page, "Download maths.py")
    assert (name, file.read_bytes()) == ("maths.py", original.replace("+ 1", "* 2").encode())
    assert b"+    return n * 2\r\n" in saved(page, "Download patch")[1].read_bytes()

    page.click(".views [data-view=code]")
    editor = page.locator("#code textarea")
    editor.fill("def double(n):")
    editor.press("Enter")
    editor.press_sequentially("return n + n")
    page.click("#version-1")
    expect(editor).to_have_value(f"# 翻倍\n{WRONG}\n")
    page.click("#version-2")
    expect(editor).to_have_value("def double(n):\n    return n + n")
    editor.press("Tab")
    expect(page.locator("#run-checks")).to_be_focused()
    press(page, "Run checks")
    expect(page.locator("#version-3[aria-current]")).to_contain_text("1 of 1 check passed")
    page.select_option("#against", "1")
    expect(page.locator("#code .diff")).to_contain_text("-    return n + 1")


def ended_chat(call, task):
    id = call("chat.send", text=task)["id"]
    until(lambda: call("chat.watch", id=id)["state"] == "ended")
    return id


def test_drafts_are_listed_apart_and_any_two_versions_compared(stage):
    call = stage.client()
    id = ended_chat(call, f"stumble {TASK}")
    look = call("code.look", id=id, against=1)
    assert (look["version"], "1 other draft set aside" in look["versions"]) == (2, True)
    assert "-    return n + 1" in look["changes"]
    assert "versions" not in call("code.look", id=id, seen=look["seen"])
    assert "no version 9" in call("code.look", id=id, version=9)["refused"]
    assert "no file" in call("code.check", id=id, version=1, files={"test_x.py": ""})["refused"]
    assert "no code" in call("code.check", id=id, version=1, files={"solution.py": " "})["refused"]


def test_code_is_its_owners_and_stays_text(stage):
    call, stranger = stage.client(), stage.client()
    id = ended_chat(call, f"hostile {TASK}")
    look = call("code.look", id=id)
    assert "&lt;script&gt;" in look["editor"]
    assert HOSTILE not in look["editor"]
    assert "refused" in stranger("code.look", id=id)
    assert "refused" in stranger("code.check", id=id, version=1, files={"solution.py": RIGHT})


def test_an_edit_waits_for_the_run_in_progress(stage):
    call = stage.client()
    id = ended_chat(call, TASK)
    call("chat.send", id=id, text="Again, slowly.")
    assert "in progress" in call("code.check", id=id, version=1, files={"solution.py": WRONG})["refused"]
