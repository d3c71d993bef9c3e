import json

import pytest
from playwright.sync_api import expect

from tests.ui.stage import HOSTILE, TASK
from tests.ui.steps import confirm, downloaded, press, send

pytestmark = pytest.mark.slow


def test_a_standing_note_is_used_and_can_be_edited_found_exported_and_deleted(page, stage):
    page.get_by_role("tab", name="Memory").click()
    for text in ("Always use type hints", HOSTILE):
        page.get_by_label("New standing note").fill(text)
        press(page, "Add note")
        expect(page.locator("#lessons")).to_contain_text(text)

    page.get_by_label("Search memory").fill("onerror")
    expect(page.locator(".lesson .wording")).to_have_text([HOSTILE])
    press(page, "Delete")
    confirm(page)
    expect(page.locator("#lessons")).to_contain_text("Nothing matches")

    page.get_by_label("Search memory").fill("always")
    press(page, "Edit")
    page.get_by_label("Wording").fill("Always write docstrings")
    press(page, "Save")
    expect(page.locator(".lesson .wording")).to_have_text(["Always write docstrings"])
    notes = [lesson["text"] for lesson in json.loads(downloaded(page, "Export")[1]) if lesson["standing"]]
    assert notes == ["Always write docstrings"]

    page.click(".brand")
    send(page, TASK)
    expect(page.locator("#transcript")).to_contain_text("From memory: Always write docstrings")

    page.get_by_role("tab", name="Memory").click()
    page.get_by_label("Search memory").clear()
    press(page, "Forget all")
    confirm(page)
    expect(page.locator("#lessons")).to_contain_text("Nothing yet")
