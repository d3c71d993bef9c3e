import pytest
from playwright.sync_api import expect

from tests.ui.stage import TASK
from tests.ui.steps import pick, press, send

pytestmark = pytest.mark.slow


def test_a_message_is_edited_into_a_fork_and_a_turn_regenerated_by_keyboard(page):
    send(page, TASK)
    expect(page.locator("#result .badge")).to_have_text("verified")
    original = page.url
    page.locator("#transcript .from-user [data-do=edit]").press("Enter")
    page.get_by_label("The message").press("Escape")
    expect(page.locator("#transcript .from-user [data-do=edit]")).to_be_focused()
    page.keyboard.press("Enter")
    page.get_by_label("The message").fill("Write double(n).\nassert double(2) == 5")
    page.get_by_role("button", name="Fork").press("Enter")
    expect(page.locator("#result .badge")).to_have_text("failing")
    page.goto(original)
    expect(page.locator("#result .badge")).to_have_text("verified")
    page.locator("#transcript [data-source=Critic] [data-do=regenerate]").press("Enter")
    expect(page.locator("#transcript")).to_contain_text("This turn was regenerated")
    expect(page.locator("#result .badge")).to_have_text("verified")
    assert page.url != original


def test_a_run_is_stepped_one_turn_at_a_time(page):
    press(page, "Options")
    page.get_by_label("Step:").check()
    send(page, TASK)
    expect(page.locator("#transcript .question")).to_be_visible()
    expect(page.locator("#transcript .message")).to_have_count(1)
    press(page, "Next turn")
    expect(page.locator("#transcript .event [data-source=Critic]")).to_be_visible()
    expect(page.locator("#transcript .question")).to_be_visible()
    expect(page.locator("#transcript .message")).to_have_count(2)
    pick(page, "single")
    press(page, "Run to the end")
    expect(page.locator("#result .badge")).to_have_text("verified")
    expect(page.locator("#composer [name=team]")).to_have_value("code-review")  # the team that ran


def test_nobody_forks_anothers_chat(stage):
    owner, stranger = stage.client(), stage.client()
    chat = owner("chat.send", text=TASK)["id"]
    assert stage.service.chat(chat).wait(30)
    for action, more in ("wording", {}), ("fork", {"text": "Mine."}), ("regenerate", {}):
        assert "no chat" in stranger(f"chat.{action}", id=chat, at=1, **more)["refused"]
