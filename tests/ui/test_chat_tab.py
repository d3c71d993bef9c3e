import json

import pytest
from playwright.sync_api import expect

from greenroom.core.engine.store import LOCAL
from greenroom.core.log.events import Said
from tests.ui.stage import HOSTILE, RIGHT, TASK
from tests.ui.steps import downloaded, press, send, upload

pytestmark = pytest.mark.slow

SLOW = f"Work slowly. {TASK}"


def speakers(page):
    return page.locator("#transcript article").evaluate_all("all => all.map(each => each.dataset.source)")


def test_a_reply_streams_survives_a_reload_and_ends_in_a_result(page, stage):
    send(page, SLOW)
    expect(page.locator(".speaking")).to_contain_text("def double(n):")
    expect(page.locator(".speaking")).to_contain_text("tokens/s")
    page.reload()
    expect(page.locator(".speaking")).to_contain_text("def double(n):")
    stage.script.gate.set()
    expect(page.locator("#result .badge")).to_have_text("verified")
    assert speakers(page) == ["user", "Coder", "Critic", "Reviewer"]
    expect(page.locator("#transcript")).to_contain_text("3 model-written inputs")
    expect(page.locator("#chats [aria-current]")).to_contain_text("verified")


def test_stop_keeps_the_partial_reply_and_resume_asks_the_same_agent(page, stage):
    send(page, SLOW)
    expect(page.locator(".speaking")).to_contain_text("def double(n):")
    press(page, "Stop")
    expect(page.locator(".message.interrupted")).to_contain_text("def double(n):")
    stage.script.gate.set()
    press(page, "Resume")
    expect(page.locator("#result .badge")).to_have_text("verified")
    assert speakers(page) == ["user", "Coder", "Coder", "Critic", "Reviewer"]


def test_the_user_can_address_an_agent_during_a_run(page, stage):
    send(page, SLOW)
    expect(page.locator(".speaking")).to_contain_text("def double(n):")
    page.fill("#task textarea", "@Reviewer is that enough?")
    page.keyboard.press("Enter")
    expect(page.locator(".from-user")).to_have_count(2)
    stage.script.gate.set()
    expect(page.locator("#result")).to_be_visible()
    assert speakers(page)[:4] == ["user", "user", "Coder", "Reviewer"]


def test_the_code_and_the_transcript_download_in_one_click(page):
    send(page, TASK)
    page.click("#result .copy")
    assert page.evaluate("navigator.clipboard.readText()") == RIGHT
    assert downloaded(page, "Download code") == ("solution.py", RIGHT + "\n")
    assert "## Result: verified" in downloaded(page, "Markdown")[1]
    assert json.loads(downloaded(page, "JSON")[1])["result"]["code"].strip() == RIGHT
    assert downloaded(page, "HTML")[1].startswith("<!doctype html>")


def test_a_refused_message_is_explained_and_kept(page):
    press(page, "Checks")
    page.fill("#composer [name=checks]", "assert double(2 ==")
    send(page, "Write double(n).")
    expect(page.locator("#composer [role=alert]")).to_contain_text("assert double(2 ==")
    expect(page.locator("#task textarea")).to_have_value("Write double(n).")
    page.fill("#composer [name=checks]", "assert double(2) == 4")
    page.click("#send")
    expect(page.locator("#result .badge")).to_have_text("verified")
    expect(page.locator("#task textarea")).to_be_empty()


def test_options_and_attachments_reach_the_run(page):
    press(page, "Options")
    page.get_by_label("Speaker mode").select_option("selector")
    page.get_by_label("Turns").fill("2")
    page.set_input_files("#composer [type=file]", upload("test_double.py", "assert double(4) == 8\n"))
    send(page, "Write double(n).")
    expect(page.locator("#result")).to_contain_text("Maximum number of turns 2 reached")
    expect(page.locator("#result .badge")).to_have_text("verified")
    expect(page.locator("#transcript")).to_contain_text("The selector picked Critic.")
    expect(page.locator("#transcript .started")).to_contain_text("test_double.py")


def test_hostile_text_stays_text(page):
    send(page, f"{HOSTILE} hostile\n{TASK}")
    expect(page.locator("#result")).to_contain_text(HOSTILE)
    for place in (".from-user", "[data-source=Critic]", "[data-source=Reviewer]"):
        expect(page.locator(place)).to_contain_text(HOSTILE)
    for place in ("#title", "#chats [aria-current]"):
        expect(page.locator(place)).to_contain_text("<img src=x")
    assert page.locator("#greenroom img, #greenroom script").count() == 0
    assert page.evaluate("window.hit") is None


def test_a_long_chat_opens_at_its_last_hundred_messages(page, stage):
    chat = stage.service.new_chat("long", LOCAL)
    chat.send(TASK)
    assert chat.wait(30)
    *run, end = chat.log.events
    notes = (Said("user", f"Note {number}", at=end.at) for number in range(110))
    chat = stage.service.copy_of([*run, *notes, end], "longer", LOCAL)
    page.evaluate("id => { location.hash = `chat/${id}` }", chat.id)
    expect(page.locator("#transcript article")).to_have_count(100)
    press(page, "Show earlier messages")
    expect(page.locator("#transcript article")).to_have_count(114)


def test_another_browser_sees_neither_chats_nor_lessons(page, visit):
    send(page, f"My secret, where you stumble. {TASK}")
    expect(page.locator("#transcript")).to_contain_text("Lesson stored")
    address = page.url[page.url.index("/#") :]

    phone = visit(address, viewport={"width": 360, "height": 700}, has_touch=True, is_mobile=True)
    expect(phone.locator("#toast")).to_contain_text("There is no chat")
    phone.get_by_role("button", name="Write a function").click()
    assert "count_vowels" in phone.input_value("#task textarea")
    expect(phone.locator("#send")).to_be_in_viewport(ratio=1)
    phone.get_by_role("tab", name="Memory").click()
    expect(phone.locator("#lessons")).to_contain_text("Nothing yet")
    assert "My secret" not in phone.content()
    phone.context.close()


def test_the_page_says_when_the_server_is_gone_and_catches_up_afterwards(page, stage):
    send(page, SLOW)
    expect(page.locator(".speaking")).to_contain_text("def double(n):")
    page.context.set_offline(True)
    try:
        expect(page.locator("#offline")).to_be_visible()
        stage.script.gate.set()
    finally:
        page.context.set_offline(False)
    expect(page.locator("#result .badge")).to_have_text("verified")
    expect(page.locator("#offline")).to_be_hidden()
    assert speakers(page) == ["user", "Coder", "Critic", "Reviewer"]


def test_arrow_keys_walk_the_tabs(page):
    page.get_by_role("tab", name="Chat").focus()
    page.keyboard.press("ArrowLeft")
    expect(page.get_by_role("tab", name="Memory")).to_be_focused()
    expect(page.get_by_role("heading", name="Memory")).to_be_visible()
