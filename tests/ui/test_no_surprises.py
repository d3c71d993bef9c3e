"""The page says what is so, and does what was asked."""

import pytest
from playwright.sync_api import expect

from tests.ui.stage import TASK, staged
from tests.ui.steps import press, send

pytestmark = pytest.mark.slow


def test_a_comparison_leads_with_its_outcome_and_a_wrong_result_is_not_green(visit):
    page = visit("#compare")
    page.fill("#comparison-form [name=text]", TASK)
    page.fill("#comparison-form [name=concealed]", "assert double(3) == 7")
    press(page, "Run both")
    expect(page.locator("#winner")).to_contain_text("Neither passes all the checks, visible and hidden.")
    expect(page.locator(".side.wrong .if-wrong")).to_have_count(2)
    expect(page.locator("#scores .badge.verified")).to_have_count(0)
    page.context.close()


def test_a_question_to_critic_is_answered_by_critic_and_a_typo_is_named(page):
    send(page, TASK)
    expect(page.locator("#result")).to_be_visible()
    send(page, "@Critic is zero handled?")
    expect(page.locator("#result .kept .badge")).to_have_text("verified")
    expect(page.locator("#transcript article.message")).to_have_count(4)
    expect(page.locator("#chats [aria-current]")).to_contain_text("verified")
    send(page, "@Critc and one?")
    expect(page.locator("#transcript .from-user").last).to_contain_text("No agent is called @critc")


def test_forks_differ_in_title_and_lead_to_their_parent(visit):
    page = visit()
    send(page, TASK)
    for title in "↳ Write double(n).", "↳2 Write double(n).":
        expect(page.locator("#result")).to_be_visible()
        page.locator("[data-do=regenerate]").first.click()
        expect(page.locator("#title")).to_have_text(title)
    page.click("#parent a")
    expect(page.locator("#title")).to_have_text("↳ Write double(n).")
    page.context.close()


def test_a_small_phone_has_room_for_the_chat_and_tabs_for_a_thumb(visit):
    page = visit(viewport={"width": 320, "height": 568}, is_mobile=True, has_touch=True, locale="zh-CN")
    send(page, TASK)
    expect(page.locator("#result")).to_be_visible()
    assert page.locator(".views a").first.bounding_box()["height"] >= 36
    assert page.locator("#chat .scroller").bounding_box()["height"] >= 568 / 2
    assert page.evaluate("document.querySelector('.composer .tools').scrollWidth <= 320")
    page.set_input_files(
        "#history [type=file]", {"name": "x.json", "mimeType": "", "buffer": b'{"format": 1}'}
    )
    expect(page.locator("#outcome .refusal")).to_contain_text("缺少字段")
    page.context.close()


def test_the_header_fits_a_small_phone(visit):
    page = visit(viewport={"width": 320, "height": 568}, is_mobile=True, has_touch=True)
    assert page.locator(".top").evaluate("top => top.scrollWidth") <= 320
    page.context.close()


def test_the_chat_offers_the_operators_models(browser, tmp_path):
    with staged(tmp_path, models=("small", "gpt-4o")) as stage, browser.new_context() as context:
        page = context.new_page()
        page.goto(stage.url)
        press(page, "Options")
        page.select_option("#composer [name=model]", "gpt-4o")
        send(page, TASK)
        expect(page.locator("#result")).to_be_visible()
        assert {body["model"] for body in stage.model.requests} == {"gpt-4o"}
        expect(page.locator("#usage")).to_contain_text("at list prices")
        expect(page.locator("#model")).to_contain_text("gpt-4o")
        expect(page.locator("article[data-source=Coder] .by-model")).to_be_visible()
        stage.model.requests.clear()
        press(page, "Options")
        page.select_option("#composer [name=model]", "")
        expect(page.locator("#model")).to_contain_text("small")
        page.locator("[data-do=regenerate]").first.click()
        expect(page.locator("#title")).to_contain_text("↳")
        expect(page.locator("#result")).to_be_visible()
        assert {body["model"] for body in stage.model.requests} == {"small"}
