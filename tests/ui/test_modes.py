"""The mode and the chat's checks, on the page."""

import pytest
from playwright.sync_api import expect

from tests.scripted import WRONG
from tests.ui.stage import TASK
from tests.ui.steps import press, send, upload

pytestmark = pytest.mark.slow


def test_a_mode_is_chosen_shown_and_run_again_as_another(page):
    page.set_input_files("#composer input[type=file]", upload("maths.py", WRONG))
    press(page, "Options")
    page.select_option("#composer [name=mode]", "review")
    send(page, TASK)
    expect(page.locator("#result .modes")).to_contain_text("Mode: review")
    expect(page.locator("#result > header .badge")).to_have_text("failing")
    reviewed = page.url
    press(page, "Change")
    expect(page.locator("#result > header .badge")).to_have_text("verified")
    expect(page.locator("#result .against")).to_contain_text("against your files")
    assert page.url != reviewed


def test_the_chats_checks_are_listed_and_one_is_removed(page):
    send(page, f"{TASK}\nassert double(3) == 7")
    expect(page.locator("#result .badge")).to_have_text("failing")
    press(page, "Checks")
    expect(page.locator("#standing-checks li")).to_have_count(2)
    press(page, "Remove assert double(3) == 7")
    expect(page.locator("#result .badge")).to_have_text("verified")
    expect(page.locator("#standing-checks li")).to_have_text(["assert double(2) == 4"])
