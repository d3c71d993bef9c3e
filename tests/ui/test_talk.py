"""A discussion, on the page."""

import pytest
from playwright.sync_api import expect

from greenroom.core.engine.imported import UNPROVEN
from tests.conftest import until
from tests.ui.stage import TASK
from tests.ui.steps import downloaded, pick, press, send, upload

pytestmark = pytest.mark.slow

QUESTION = "Should I use a dict or a Counter to count words?"


def test_a_discussion_has_no_result_card_and_one_click_makes_it_the_task(page):
    page.get_by_role("button", name="Discuss a question").click()
    expect(page.locator("#task textarea")).to_have_value(QUESTION)
    press(page, "Send")
    expect(page.locator(".agreement")).to_contain_text("Use a Counter.")
    expect(page.locator(".remark.pass").first).to_have_text("Reviewer has nothing to add.")
    expect(page.locator("#result .badge, [data-do=saveText]")).to_have_count(0)
    pick(page, "single")
    press(page, "Do what was agreed")
    expect(page.locator("#result > header .badge")).to_have_text("unverified")
    expect(page.locator(".started").last).to_have_text("single")
    expect(page.locator(".talked")).to_be_hidden()


def test_thanks_leave_the_questions_open(page):
    send(page, "Write double(n).")
    expect(page.locator("#result .asked")).to_be_visible()
    send(page, "Thanks!")
    expect(page.locator("#result.talked .kept .badge")).to_have_text("unverified")
    press(page, "Confirm these values")
    expect(page.locator("#result > header .badge")).to_have_text("verified")


def test_thanks_leave_what_was_typed_in_the_questions(page):
    send(page, "Write double(n).")
    first, second = (page.locator("#result .asked fieldset").nth(number) for number in range(2))
    first.get_by_label("Another value").fill("77")
    second.get_by_label("Not sure").check()
    send(page, "Thanks!")
    expect(page.locator("#result.talked")).to_be_visible()
    expect(first.get_by_label("Another value")).to_have_value("77")
    expect(second.get_by_label("Not sure")).to_be_checked()
    press(page, "Confirm these values")
    expect(page.locator("#result > header .badge")).to_have_text("failing")


def test_an_example_replaces_another_and_keeps_what_was_typed(page):
    box = page.locator("#task textarea")
    box.fill("My own words.")
    for name in "Write a function", "Discuss a question":
        page.get_by_role("button", name=name).click()
    expect(box).to_have_value(f"My own words.\n\n{QUESTION}")
    page.get_by_role("button", name="Fix a project").click()
    expect(box).to_have_value("My own words.")


def test_doing_what_was_agreed_takes_along_what_is_in_the_box(page):
    send(page, QUESTION)
    expect(page.locator(".agreement")).to_be_visible()
    page.fill("#task textarea", "assert double(2) == 4")
    press(page, "Do what was agreed")
    expect(page.locator("#result > header .badge")).to_have_text("verified")
    expect(page.locator("#task textarea")).to_have_value("")


def test_an_agreement_that_the_page_has_not_shown_is_not_started(stage):
    call = stage.client()
    id = call("chat.send", text=QUESTION)["id"]
    seen = until(lambda: (look := call("chat.watch", id=id))["state"] == "ended" and look["seen"])
    call("chat.send", id=id, text="Or is a Counter too slow?")
    until(lambda: call("chat.watch", id=id)["state"] == "ended")
    assert "has gone on" in str(call("chat.send", id=id, text="", agreed_at=seen - 1))


def test_a_draft_outlasts_a_message_from_another_tab(page):
    send(page, QUESTION)
    expect(page.locator(".agreement")).to_be_visible()
    (other := page.context.new_page()).goto(page.url)
    expect(other.locator(".agreement")).to_be_visible()
    page.fill("#task textarea", "My own words.")
    send(other, "Thanks!")
    expect(page.locator(".events")).to_contain_text("Thanks!")
    other.close()
    page.reload()
    expect(page.locator("#task textarea")).to_have_value("My own words.")


def test_an_imported_status_is_marked_after_talk_too(visit):
    page, other = visit(), visit()
    send(page, TASK)
    expect(page.locator("#result > header .badge")).to_have_text("verified")
    send(page, "Thanks!")
    expect(page.locator("#result.talked")).to_be_visible()
    other.set_input_files("#history [type=file]", upload(*downloaded(page, "JSON")))
    expect(other.locator("#result.talked")).to_contain_text(UNPROVEN)
