"""What a user has typed or made stays theirs, and stays."""

import re

import pytest
from playwright.sync_api import expect

from greenroom.ui.hosting.terms import Limits
from tests.ui.stage import RIGHT, TASK, staged
from tests.ui.steps import confirm, downloaded, pick, press, saved, send, upload

pytestmark = pytest.mark.slow

STORED = """new Promise((resolve) => (indexedDB.open("greenroom").onsuccess = ({ target }) => {
  const all = target.result.transaction("unsent").objectStore("unsent").getAll();
  all.onsuccess = () => resolve(JSON.stringify([all.result, sessionStorage, localStorage]));
}))"""


def sign_in(page, name, password):
    page.fill("input[type=text]", name)
    page.fill("input[type=password]", password)
    page.keyboard.press("Enter")


def test_nothing_outlives_a_sign_out_and_a_lost_login_says_so(browser, tmp_path):
    terms = {"public": True, "users": {"ann": "first", "bob": "second"}, "limits": Limits(failed_logins=1)}
    with staged(tmp_path, **terms) as stage, browser.new_context() as context:
        page = context.new_page()
        page.goto(stage.url)
        sign_in(page, "ann", "first")
        page.fill("#task textarea", "Ann's secret")
        other = context.new_page()
        other.goto(stage.url)
        expect(other.locator("#task textarea")).to_have_value("Ann's secret")
        page.get_by_role("link", name="Sign out").click()
        expect(other.locator("input[type=password]")).to_be_visible()
        assert "secret" not in other.evaluate(STORED)
        other.close()
        sign_in(page, "bob", "second")
        expect(page.locator("#terms")).to_contain_text("bob")
        assert "secret" not in page.evaluate(STORED)

        page.fill("#task textarea", "Bob's secret")
        context.clear_cookies()
        press(page, "Sign in")
        sign_in(page, "ann", "first")
        expect(page.locator("#terms")).to_contain_text("ann")
        expect(page.locator("#task textarea")).to_have_value("")
        assert "secret" not in page.evaluate(STORED)

        context.clear_cookies()
        page.reload()
        sign_in(page, "ann", "wrong")
        expect(page.locator("input[type=text]")).to_have_value("")
        sign_in(page, "ann", "first")
        expect(page.get_by_role("alert")).to_contain_text("failed logins in a minute")


def test_the_box_stays_with_its_chat_and_outlasts_a_reload(visit):
    page = visit()
    send(page, TASK)
    expect(page.locator("#result")).to_be_visible()
    page.fill("#task textarea", "For this chat")
    page.set_input_files("#composer [type=file]", upload("notes.txt", "Mine."))
    page.click(".brand")
    expect(page.locator("#task textarea")).to_have_value("")
    expect(page.locator("#attached .chip")).to_have_count(0)
    page.reload()
    page.locator("#chats a").first.click()
    expect(page.locator("#task textarea")).to_have_value("For this chat")
    expect(page.locator("#attached .chip")).to_have_text(["notes.txt"])
    page.context.close()


def test_all_that_is_typed_outlasts_its_tab_and_send_runs_the_chosen_team(visit, stage):
    page = visit()
    press(page, "Options")
    page.get_by_label("Step: wait").check()
    pick(page, "single")
    send(page, TASK)
    expect(page.locator("#result")).to_be_visible()
    chat = page.url
    expect(page.locator("[name=step]")).to_be_checked()
    pick(page, "best-of-n")
    press(page, "Options")
    page.fill("[name=turns]", "7")
    page.fill("#task textarea", "Once more")
    page.get_by_role("button", name="Edit").first.click()
    page.fill(".reword textarea", "Reworded")
    page.get_by_role("link", name="Code", exact=True).click()
    page.fill("#code textarea", "by_hand = 1")
    page.get_by_role("tab", name="Compare").click()
    page.fill("#comparison-form [name=text]", "To compare")
    page.select_option("#comparison-form [name=left]", "pair")
    page.set_input_files("#comparison-form [type=file]", upload("notes.txt", "Mine."))
    page.get_by_role("tab", name="Memory").click()
    page.fill("#note", "Half a note")
    context = page.context
    page.close()

    page = context.new_page()
    page.goto(f"{chat}/code")
    left = {
        "#code textarea": "by_hand = 1",
        "#task textarea": "Once more",
        "#composer [name=team]": "best-of-n",
        "[name=turns]": "7",
        ".reword textarea": "Reworded",
        "#comparison-form [name=text]": "To compare",
        "#comparison-form [name=left]": "pair",
        "#comparison-form [type=file]": re.compile("notes.txt"),
        "#note": "Half a note",
    }
    for field, value in left.items():
        expect(page.locator(field)).to_have_value(value)
    page.goto(chat)
    page.click("#send")
    expect(page.locator(".started").last).to_contain_text("best-of-n")
    page.reload()
    expect(page.locator("[name=step]")).to_be_checked()
    expect(page.locator("#task textarea")).to_have_value("")
    context.close()


def test_an_uploaded_folder_keeps_its_paths_over_a_reload(visit, tmp_path):
    (tmp_path / "shop/src").mkdir(parents=True)
    (tmp_path / "shop/src/cart.py").write_text("x = 1\n")
    page = visit()
    press(page, "Project")
    with page.expect_file_chooser() as choosing:
        press(page, "Upload a folder")
    choosing.value.set_files(tmp_path / "shop")
    expect(page.locator("#chosen-project")).to_have_text("shop/")
    page.reload()
    with page.expect_request(lambda request: "chat.send" in (request.post_data or "")) as sending:
        send(page, "Explain it.")
    assert "shop/src/cart.py" in sending.value.post_data
    page.context.close()


def test_a_message_sent_again_after_a_lost_reply_is_posted_once(visit):
    page = visit()

    def lose_reply(route):
        if "chat.send" not in route.request.post_data:
            return route.continue_()
        route.fetch()
        return route.abort()

    page.route("**/component_server/", lose_reply)
    send(page, TASK)
    expect(page.locator("#composer .refusal")).to_contain_text("did not answer")
    page.unroute_all(behavior="ignoreErrors")
    expect(page.locator("#composer .refusal")).to_contain_text("The connection is back")
    page.click("#send")
    expect(page.locator("#result")).to_be_visible()
    expect(page.locator("#chats li").filter(has_not_text="CLI")).to_have_count(1)
    page.context.close()


def test_a_backup_brings_back_a_comparison_and_a_paused_chat_that_resumes(visit, stage):
    page = visit("#compare")
    page.fill("#comparison-form [name=text]", TASK)
    press(page, "Run both")
    expect(page.locator("#winner")).to_contain_text("Both pass your checks")
    page.click(".brand")
    expect(page.get_by_role("button", name="Back up")).to_be_visible()
    expect(page.locator(".side")).to_have_count(0)
    send(page, f"{TASK}\n# slowly")
    expect(page.locator(".speaking")).to_contain_text("double")
    press(page, "Stop")
    expect(page.locator("#resume")).to_be_visible()
    _, backup = saved(page, "Back up")

    other = visit()
    other.set_input_files(
        "#history [type=file]", {"name": "b.zip", "mimeType": "", "buffer": backup.read_bytes()}
    )
    expect(other.locator("#outcome dd")).to_have_text(["1", "0", "0", "1", re.compile(r"\d")])
    press(other, "Close")
    other.locator("#chats a").filter(has_text="paused").click()
    stage.script.gate.set()
    press(other, "Resume")
    expect(other.locator("#result > header .badge")).to_have_text("verified")
    other.get_by_role("tab", name="Compare").click()
    other.locator("#stored a").click()
    other.locator(".to-trace").first.click()
    expect(other.locator("#trace")).to_contain_text("Coder")
    page.context.close(), other.context.close()


def test_what_the_page_exports_it_imports(visit, stage):
    page, other = visit("#compare"), visit()

    def carry(button, counts):
        name, text = downloaded(page, button)
        other.set_input_files("#history [type=file]", upload(name, text))
        expect(other.locator("#outcome dd")).to_have_text([*counts, "0"])
        press(other, "Close")

    page.fill("#comparison-form [name=text]", TASK)
    press(page, "Run both")
    expect(page.locator("#winner")).to_be_visible()
    carry("JSON", "0001")
    page.get_by_role("tab", name="Memory").click()
    page.get_by_label("New standing note").fill("Use tabs.")
    press(page, "Add note")
    expect(page.locator("#lessons")).to_contain_text("Use tabs.")
    carry("Export", "0100")
    page.context.close(), other.context.close()


def test_a_stopped_fork_is_not_taken_for_its_parent(visit, stage):
    page, other = visit(), visit()
    send(page, f"{TASK}\n# slowly")
    stage.script.gate.set()
    expect(page.locator("#result")).to_be_visible()
    stage.script.gate.clear()
    page.get_by_role("button", name="Regenerate").first.click()
    expect(page.locator(".speaking")).to_contain_text("double")
    press(page, "Stop")
    expect(page.locator("#resume")).to_be_visible()
    file = {"name": "b.zip", "mimeType": "", "buffer": saved(page, "Back up")[1].read_bytes()}
    other.set_input_files("#history [type=file]", file)
    expect(other.locator("#outcome dd").first).to_have_text("2")
    page.context.close(), other.context.close()


def test_deleting_a_note_asks_and_adding_one_keeps_an_open_edit(visit):
    page = visit("#memory")
    for note in "First", "Second":
        page.get_by_label("New standing note").fill(note)
        press(page, "Add note")
        expect(page.locator("#lessons")).to_contain_text(note)
        if note == "First":
            press(page, "Edit")
            page.get_by_label("Wording").fill("First, reworded")
    expect(page.locator(".lesson.open textarea")).to_have_value("First, reworded")
    page.locator(".lesson:not(.open) [data-do=delete]").dblclick()
    expect(page.locator("#doubt")).to_contain_text("Second")
    confirm(page)
    expect(page.locator(".lesson")).to_have_count(1)
    page.context.close()


def test_a_stopped_run_gives_its_code_and_ends_on_stop(page, stage):
    press(page, "Options")
    page.get_by_label("Step: wait").check()
    send(page, TASK)
    expect(page.locator(".question")).to_be_visible()
    stage.model.delay = 0.5
    try:
        press(page, "Next turn")
        press(page, "Stop")
        expect(page.locator(".so-far .badge")).to_have_text("verified")
    finally:
        stage.model.delay = 0
    assert downloaded(page, "Download code")[1].strip() == RIGHT
    send(page, "/stop")
    expect(page.locator("#result > header .badge")).to_have_text("verified")
