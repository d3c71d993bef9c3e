"""The page without a mouse: the focus can be seen, is never dropped, and Escape closes what is open."""

import pytest
from playwright.sync_api import expect

from tests.ui.stage import TASK
from tests.ui.steps import send, upload

pytestmark = pytest.mark.slow

# The task box shows its focus on the frame around it.
FAULT = """() => {
  const control = document.activeElement;
  const named = control.ariaLabel || control.labels?.length || control.textContent.trim();
  const ringed = getComputedStyle(control).outlineStyle !== "none" || control.closest("#task");
  return named && ringed ? "" : control.outerHTML;
}"""


@pytest.fixture(scope="module")
def shared_page(visit):
    """What it opens and notes stays out of other tests' way."""
    page = visit()
    yield page
    page.context.close()


def keys(page, *names):
    for name in names:
        page.keyboard.press(name)


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


@pytest.mark.parametrize(
    ("route", "shown"),
    [
        ("chat", "#send"),
        ("teams/single", "#team-editor form"),
        ("compare", "#comparison-form"),
        ("compare/benchmark", "#benchmark-form"),
        ("memory", "#lessons > :first-child"),
    ],
)
def test_every_stop_of_the_tab_key_has_a_name_and_a_ring(page, route, shown):
    page.evaluate("route => location.hash = route", route)
    expect(page.locator(shown)).to_be_visible()
    page.focus(".brand")
    for _ in range(page.locator(":is(a, button, input, select, textarea, summary):visible").count()):
        keys(page, "Tab")
        if not page.evaluate("document.querySelector('#greenroom').contains(document.activeElement)"):
            break
        assert page.evaluate(FAULT) == ""


def test_the_list_of_chats_can_be_skipped_and_the_focus_outlasts_a_run(page, stage):
    box = page.locator("#task textarea")
    send(page, "Write double(n), slowly.")
    expect(page.locator(".speaking")).to_contain_text("def double")
    page.focus("#stop")
    stage.script.gate.set()
    expect(page.locator("#result")).to_be_visible()
    expect(box).to_be_focused()
    button(page, "Confirm these values").press("Enter")
    expect(page.locator("#result .badge")).to_have_text("verified")
    expect(box).to_be_focused()
    page.focus("#tab-chat")
    keys(page, "Tab", "Enter")
    expect(box).to_be_focused()


def test_escape_shuts_a_panel_and_a_removed_file_hands_the_focus_on(page):
    for name in ("Checks", "Options"):
        button(page, name).press("Enter")
        keys(page, "Escape")
        expect(button(page, name)).to_be_focused()
        expect(button(page, name)).to_have_attribute("aria-expanded", "false")
    page.set_input_files("#composer [type=file]", [upload("a.py", ""), upload("b.py", "")])
    button(page, "Remove a.py").press("Enter")
    keys(page, "Enter")
    expect(button(page, "Attach")).to_be_focused()


def test_a_comparison_takes_the_focus_and_gives_it_back(page):
    page.evaluate("location.hash = 'compare'")
    page.fill("#comparison-form [name=text]", TASK)
    button(page, "Run both").press("Enter")
    expect(page.locator("#trial-title")).to_be_focused()
    keys(page, "Shift+Tab", "Enter")
    expect(page.locator("#setup h1")).to_be_focused()


def test_escape_gives_up_an_edit_or_a_deletion_in_memory(page):
    page.evaluate("location.hash = 'memory'")
    page.get_by_label("New standing note").fill("Prefer tuples")
    keys(page, "Enter")
    note = page.locator(".lesson", has_text="Prefer tuples")
    button(note, "Edit").press("Enter")
    keys(page, "x", "Escape")
    expect(button(note, "Edit")).to_be_focused()
    expect(note.locator("textarea")).to_have_value("Prefer tuples")
    button(page, "Forget all").press("Enter")
    expect(button(page.locator("#doubt"), "Cancel")).to_be_focused()
    keys(page, "Escape")
    expect(button(page, "Forget all")).to_be_focused()
    button(note, "Delete").press("Enter")
    button(page.locator("#doubt"), "Delete").press("Enter")
    expect(note).to_have_count(0)
    expect(page.locator("#memory :focus")).to_have_count(1)


def test_a_phone_has_a_header_of_two_rows_and_a_drawer_that_shuts(visit):
    page = visit(viewport={"width": 390, "height": 800})
    page.set_input_files("#composer [type=file]", upload("notes.txt", "Double it."))
    send(page, TASK)
    expect(page.locator("#workspace")).to_be_visible()
    views, exports = (page.locator(part).bounding_box() for part in (".views", ".exports"))
    assert exports["y"] < views["y"] + views["height"]
    for way_out in (["Escape"], ["Shift+Tab", "Enter"]):
        button(page, "Chats").press("Enter")
        expect(page.get_by_role("link", name="New chat", exact=True)).to_be_focused()
        keys(page, *way_out)
        expect(page.locator("#sidebar")).to_be_hidden()
    page.context.close()
