import pytest

from tests.ui.stage import TASK, staged

pytestmark = pytest.mark.slow


def test_the_login_page_leads_to_a_working_chat(browser, tmp_path):
    with staged(tmp_path, public=True, users={"ann": "first"}) as stage, browser.new_context() as context:
        page = context.new_page()
        page.goto(stage.url)
        page.fill("input[type=text]", "ann")
        page.fill("input[type=password]", "first")
        page.keyboard.press("Enter")
        page.fill("#task", TASK)
        page.click("#send")
        assert "verified" in page.inner_text("#result").lower()
