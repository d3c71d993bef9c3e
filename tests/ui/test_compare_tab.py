import csv
import json

import pytest
from playwright.sync_api import expect

from tests.ui import cast
from tests.ui.stage import TASK
from tests.ui.steps import confirm, downloaded, press, upload

pytestmark = pytest.mark.slow

SUITE = """task,checks,hidden
Double slowly,assert double(2) == 4,assert double(3) == 6
Double and stumble,assert double(1) == 2,assert double(3) == 6
Left out by the limit,assert double(2) == 4,assert double(3) == 6
"""


@pytest.fixture
def page(page):
    page.evaluate("location.hash = 'compare'")
    return page


def test_two_teams_stream_side_by_side_and_are_scored_on_hidden_checks(page, stage):
    page.fill("#comparison-form [name=text]", f"Go slowly and stumble. {TASK}")
    page.get_by_label("Hidden checks").fill("assert double(4321) == 8642")
    press(page, "Run both")
    expect(page.locator(".side .speaking pre")).to_have_count(2)
    stage.script.gate.set()

    expect(page.locator(".diff .gi").last).to_have_text("+    return n * 2")
    expect(page.locator("#scores .figures .badge")).to_have_text(["failing", "verified"])
    hidden = page.locator("tr", has_text="Hidden checks").locator("td")
    expect(hidden).to_have_text(["0 of 1 passed", "1 of 1 passed"])
    assert "4321" not in json.dumps([body | {"seed": None} for body in stage.model.requests])

    page.click("#back")
    page.locator("#stored").get_by_text("Go slowly and stumble").click()
    expect(page.locator(".side .result")).to_have_count(2)
    sides = json.loads(downloaded(page, "JSON")[1])["sides"]
    assert [(side["team"], side["score"]["solved"]) for side in sides] == [
        ("single", False),
        ("code-review", True),
    ]
    assert "assert double(4321) == 8642" in downloaded(page, "HTML")[1]


def test_prose_is_compared_on_attachments_and_preferred_as_an_opinion(page):
    page.fill("#comparison-form [name=text]", "When is the tide high?")
    page.get_by_label("Attachments").set_input_files(upload("tides.txt", "The tide is high at noon."))
    page.select_option("[name=left]", "react")
    expect(page.locator("#comparison-form .outreach:visible")).to_contain_text("to Findall")
    page.select_option("[name=right]", "parallel-research")
    press(page, "Run both")
    expect(page.locator("tr", has_text="Better answer").locator("td")).to_have_text(
        ["–", "Preferred in both orders"]
    )
    expect(page.locator(".figures")).to_contain_text("A model's opinion")
    searches = page.locator(".side .message:has(.call)", has_text="high at noon")
    expect(searches).to_have_count(3)
    assert sorted(searches.locator(".subtask").all_inner_texts()) == ["background", "strengths", "weaknesses"]
    expect(page.locator(".sentences p.right", has_text="bulges")).to_have_text(
        "The Moon pulls the sea into two bulges."
    )
    assert json.loads(downloaded(page, "JSON")[1])["sides"][1]["score"]["preferred"] is True
    assert "Preferred in both orders" in downloaded(page, "HTML")[1]


def test_what_is_doubtful_about_a_result_is_seen_without_scrolling(page, monkeypatch):
    monkeypatch.setattr(cast, "REPORT", f"{cast.REPORT} It reaches 16.3 metres.")
    page.fill("#comparison-form [name=text]", "How high is the tide?")
    page.select_option("[name=left]", "single")
    page.select_option("[name=right]", "parallel-research")
    press(page, "Run both")
    expect(page.locator(".side .result .remark", has_text="16.3")).to_be_in_viewport(ratio=1)


def test_a_side_that_stops_to_ask_is_scored_as_it_stands(page):
    page.fill("#comparison-form [name=text]", "Keep a note.")
    page.select_option("[name=left]", "react")
    page.select_option("[name=right]", "single")
    press(page, "Run both")
    expect(page.locator("#scores .badge").first).to_have_text("stopped to ask")
    expect(page.locator(".side .question")).to_contain_text("takes no answers")
    assert page.locator(".side .question button").count() == 0


def test_a_benchmark_stops_resumes_reports_and_opens_its_chats(page, stage):
    page.get_by_role("link", name="Benchmark", exact=True).click()
    page.select_option("[name=suite]", "file")
    page.set_input_files("#benchmark-form [type=file]", upload("mine.csv", "no,such,columns"))
    press(page, "Run the benchmark")
    expect(page.locator("#benchmark-form [role=alert]")).to_contain_text("mine.csv")

    page.set_input_files("#benchmark-form [type=file]", upload("mine.csv", SUITE))
    page.get_by_label("Tasks to run").fill("2")
    page.uncheck("[name=arms][value=best-of-n]")
    press(page, "Run the benchmark")
    expect(page.locator("#trial-head")).to_contain_text("1 of 4 runs scored")
    press(page, "Stop")
    expect(page.locator("#halt")).to_have_text("Resume")
    stage.script.gate.set()
    press(page, "Resume")

    expect(page.locator(".conclusion")).to_contain_text("no measurable difference")
    expect(page.locator(".plot .point")).to_have_count(2)
    rows = list(csv.DictReader(downloaded(page, "CSV")[1].removeprefix("\ufeff").splitlines()))
    assert [row["arm"] for row in rows] == ["single", "code-review"] * 2
    page.locator("#cell-1-0", has_text="verified but wrong").click()
    expect(page.get_by_role("region", name="single")).to_contain_text("return n + 1")


def test_a_comparison_is_deleted_while_it_runs(page):
    page.fill("#comparison-form [name=text]", f"Doomed slowly. {TASK}")
    press(page, "Run both")
    expect(page.locator(".side .speaking pre").first).to_be_visible()
    page.click("#discard-trial")
    confirm(page)
    expect(page.locator("#comparison-form")).to_be_visible()
    expect(page.locator("#stored")).not_to_contain_text("Doomed")
