"""Evidence and questions, on the page."""

import pytest
from playwright.sync_api import expect

from tests.ui.stage import TASK
from tests.ui.steps import press, send

pytestmark = pytest.mark.slow


def test_a_task_with_no_checks_is_verified_by_confirming_its_results(page):
    send(page, "Write double(n).")
    expect(page.locator("#result > header .badge")).to_have_text("unverified")
    press(page, "Confirm these values")
    expect(page.locator("#result > header .badge")).to_have_text("verified")
    expect(page.locator("#result .grade")).to_have_text("strong")


def test_the_questions_are_one_form_in_which_a_typed_value_wins(page):
    send(page, "Write double(n).")
    first, second = (page.locator("#result .asked fieldset").nth(number) for number in range(2))
    calls = [each.get_attribute("data-call") for each in (first, second)]
    first.get_by_label("Another value").fill("many")
    second.get_by_label("Not sure").check()
    press(page, "Confirm these values")
    expect(page.locator("#result .asked").get_by_role("alert")).to_contain_text("no Python value")
    first.get_by_label("Another value").fill("77")
    page.reload()
    expect(first.get_by_label("Another value")).to_have_value("77")
    press(page, "Confirm these values")
    expect(page.locator("#result > header .badge")).to_have_text("failing")
    expect(page.locator("#standing-checks")).to_contain_text(f"assert {calls[0]} == 77")
    expect(page.locator("#standing-checks")).not_to_contain_text(calls[1])


def test_a_check_is_sent_with_no_text(page):
    send(page, TASK)
    expect(page.locator("#result")).to_be_visible()
    press(page, "Checks")
    page.fill("#new-checks", "assert double(5) == 10")
    press(page, "Send")
    expect(page.locator("#result > header")).to_contain_text("all 2 of your checks")
