"""Tools, questions and plans in the Chat tab."""

from zipfile import ZipFile

import pytest
from playwright.sync_api import expect

from greenroom.core.engine.store import LOCAL
from greenroom.core.log.terminations import MaxTurns
from greenroom.core.teams.files import preset, preset_names
from tests.ui.cast import REPORT
from tests.ui.stage import TASK
from tests.ui.steps import downloaded, pick, press, saved, send

pytestmark = pytest.mark.slow


def test_the_menu_has_every_preset_and_says_where_queries_go(page):
    options = page.locator("#composer [name=team] option")
    assert sorted(options.evaluate_all("all => all.map(each => each.value)")) == sorted(preset_names())
    expect(page.locator("#composer .outreach")).to_be_hidden()
    page.get_by_role("combobox", name="Team", exact=True).click()
    page.get_by_role("option", name="Three researchers").click()
    expect(page.locator("#composer .outreach")).to_contain_text("to Findall")
    press(page, "Options")
    expect(page.get_by_label("Speaker mode")).to_be_hidden()
    press(page, "Options")


def test_calls_show_their_failure_and_their_chart_and_the_workspace_downloads(page):
    pick(page, "react")
    send(page, "Draw a chart of the squares.")
    expect(page.locator("#result")).to_contain_text("That is done.")
    expect(page.locator(".call.failed")).to_contain_text("1 / 0")
    expect(page.locator(".call .code")).to_contain_text('chart.save("squares.png")')
    expect(page.locator(".made img")).to_be_visible()
    assert ZipFile(saved(page, "Files")[1]).read("squares.png").startswith(b"\x89PNG")

    export = page.context.new_page()
    export.set_content(downloaded(page, "HTML")[1])
    expect(export.locator(".made img")).to_have_js_property("naturalWidth", 420)
    export.close()


def test_an_approval_survives_a_reload_and_is_given_by_keyboard(page):
    pick(page, "react")
    send(page, "Keep a note.")
    expect(page.locator(".question")).to_contain_text("May Agent call write_file?")
    page.reload()
    expect(page.locator(".question .argument code")).to_have_text(["note.md", "Mind\nthe tide."])
    expect(page.locator("#workspace")).to_be_hidden()
    for key in ("Shift+Tab", "Shift+Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#result")).to_be_visible()
    expect(page.locator(".call")).to_contain_text("Saved note.md.")
    expect(page.locator(".question")).to_have_count(0)
    expect(page.locator("#workspace")).to_be_visible()


def test_a_denied_call_says_so_and_a_waiting_run_ends_by_a_button(page):
    for ending in "Deny", "End":
        page.click(".brand")
        pick(page, "react")
        send(page, "Keep a note.")
        expect(page.locator(".question")).to_be_visible()
        expect(page.locator("#composer [name=team]")).to_be_enabled()
        press(page, ending)
        expect(page.locator("#result")).to_be_visible()
        expect(page.locator(".call.denied")).to_have_count(int(ending == "Deny"))
        expect(page.locator(".call.failed, #end:visible")).to_have_count(0)


def test_the_user_picks_each_speaker_in_manual_mode(page):
    press(page, "Options")
    page.get_by_label("Speaker mode").select_option("manual")
    send(page, TASK)
    press(page, "Coder")
    expect(page.locator("article[data-source=Coder]:not(.speaking)")).to_be_visible()
    press(page, "End the run")
    expect(page.locator("#result .badge")).to_have_text("verified")


def test_a_handoff_to_the_user_is_answered_in_the_box(page, stage):
    chat = stage.service.new_chat("mesh", LOCAL)
    chat.send("When is the tide high?", team=preset("mesh").replace(termination=MaxTurns(2)))
    page.evaluate("id => { location.hash = `chat/${id}` }", chat.id)
    expect(page.locator(".question")).to_contain_text("Which coast do you mean?")
    send(page, "The west coast.")
    expect(page.locator("#result")).to_be_visible()
    expect(page.locator(".question")).to_have_count(0)


def test_a_plan_runs_side_by_side_halts_and_ends_in_one_copy_of_its_report(page, stage):
    states = page.locator(".checklist .state")
    pick(page, "plan-execute")
    send(page, "Explain the tides, slowly.")
    expect(states).to_have_text(["running", "running", "waiting"])
    expect(page.locator(".parallel .speaking .words")).to_contain_text(["The water rises"] * 2)
    expect(page.locator(".parallel .doing")).to_have_text(["waiting for the others", "thinking"])
    expect(page.locator(".checklist li").last).to_contain_text("Planner · after 1, 2")
    press(page, "Stop")
    expect(states).to_have_text(["stopped", "stopped", "waiting"])
    stage.script.gate.set()
    press(page, "Resume")
    expect(page.locator("#result table")).to_contain_text("Neap")
    expect(states).to_have_text(["done"] * 3)
    expect(page.locator("#transcript table:visible")).to_have_count(1)
    assert downloaded(page, "Download text") == ("result.md", REPORT + "\n")


def test_a_follow_up_to_auto_is_routed_afresh(page):
    pick(page, "auto")
    send(page, "Why are there tides?")
    expect(page.locator("#result")).to_contain_text("twice a day")
    page.reload()
    expect(page.locator("#composer [name=team]")).to_have_value("auto")
    send(page, TASK)
    expect(page.locator("#result .badge")).to_have_text("verified")
    expect(page.locator(".remark", has_text="Routed to")).to_contain_text(["Assistant", "code-review"])
