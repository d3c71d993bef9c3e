"""A discussion, on the page."""

import pytest
from playwright.sync_api import expect

from tests.ui.steps import pick, press, send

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
