"""The page in a Chinese browser."""

from base64 import b64encode

import pytest
from playwright.sync_api import expect

from greenroom.core.coding.events import Result
from greenroom.core.log.events import Chosen, Question, Said, Stopped
from greenroom.core.phrases import phrase
from greenroom.ui.languages.language import reworded, speaking
from greenroom.ui.render.events import render_record
from greenroom.ui.render.markup import render
from tests.ui.stage import HOSTILE, TASK
from tests.ui.steps import downloaded, pick, press, send

pytestmark = pytest.mark.slow


def render_event(event):
    return render_record([event])


@pytest.fixture(scope="module")
def chinese_page(visit):
    page = visit(locale="zh-CN", viewport={"width": 390, "height": 800})
    yield page
    page.context.close()


@pytest.fixture
def page(chinese_page, stage, faults):
    faults.clear()
    chinese_page.click(".brand")
    yield chinese_page
    assert faults == []


@pytest.fixture
def in_chinese():
    with speaking("zh-CN"):
        yield


@pytest.mark.parametrize(
    ("locale", "language", "button"),
    [("zh-HK", "zh-CN", "发送"), ("de", "en", "Send")],
)
def test_the_page_follows_the_browser(visit, locale, language, button):
    page = visit(locale=locale)
    expect(page.locator("#send")).to_have_text(button)
    expect(page.locator("html")).to_have_attribute("lang", language)
    page.context.close()


def test_a_run_and_every_tab_read_in_chinese(page):
    expect(page.locator("#task textarea")).to_have_attribute("placeholder", "提个问题，或描述一项任务")
    press(page, "发送")
    expect(page.locator("#composer .refusal")).to_contain_text("任务是空的")
    send(page, TASK)
    for words in ("已验证", "通过了你的 1 项检查", "检查全部通过，已获批准"):
        expect(page.locator("#result")).to_contain_text(words)
    expect(page.locator(".from-user")).to_contain_text("Write double(n).")
    assert '<html lang="zh-CN">' in downloaded(page, "HTML")[1]
    for opener, part, words in [
        ("a[data-view=code]", "#code", "运行检查"),
        ("a[data-view=trace]", "#trace", "第 1 次运行"),
        ("#tab-teams", "#teams", "一个智能体，一次尝试。"),
        ("#tab-compare", "#compare", "隐藏检查"),
        ("#tab-memory", "#memory", "新的常驻备注"),
    ]:
        page.click(opener)
        expect(page.locator(part)).to_contain_text(words)
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


@pytest.mark.parametrize("answer", [press, send])
def test_a_call_is_allowed_by_its_button_or_by_the_words_on_it(page, answer):
    pick(page, "react")
    send(page, "Keep a note")
    expect(page.locator(".question")).to_contain_text("允许 Agent 调用 write_file 吗？")
    answer(page, "允许")
    expect(page.locator(".call")).to_contain_text("Saved note.md.")


def test_each_call_is_answered_in_its_own_language(stage):
    refusals = [stage.client(tag)("chat.watch", id="gone")["refused"] for tag in ("zh-CN", "en", "../xx")]
    assert refusals == ["找不到对话 gone。", *["There is no chat 'gone'."] * 2]


def test_the_faults_of_a_form_and_of_a_file_are_in_chinese(stage):
    call = stage.client("zh-CN")
    name = call("teams.new")["name"]
    team = call("teams.open", name=name)["team"]
    assert call("teams.save", name=name, team=team | {"name": ""})["fault"]["problem"] == "此项不能为空。"
    suite = {"name": "a.csv", "data": b64encode(b"task,checks\nWrite f,\n").decode()}
    assert (
        "第 2 行：任务没有可用于评分的检查"
        in call("compare.benchmark", arms=["single"], file=suite)["refused"]
    )


@pytest.mark.parametrize(
    ("english", "chinese"),
    [
        ("Passed 1 of your 3 checks.", "你的 3 项检查中通过了 1 项。"),
        ("Approved", "已获批准"),
        ("The code does not run: Timed out after 2.5 s", "代码无法运行：2.5 秒后超时"),
        ("Maximum number of turns 3 reached., Stopped: no progress", "已达到轮数上限 3。 已停止：没有进展"),
        (
            phrase(
                "limit.reached",
                whose=phrase("limit.each_network_address"),
                limit=1000,
                what=phrase("limit.hourly_runs"),
                advice=phrase("limit.try_later"),
            ),
            "此服务器对每个网络地址的限额：每小时运行次数最多 1,000。请稍后再试。",
        ),
        (
            phrase("remark.lesson_stored", lesson="A file is larger than 5 MB."),
            "已记下经验：A file is larger than 5 MB.",
        ),
        (
            phrase("remark.hands_off_saying", source="A", target="B", message="It is larger than 5 MB."),
            "A 交接给 B：It is larger than 5 MB.",
        ),
        ("May {tool} call \\1?", "允许 {tool} 调用 \\1 吗？"),
        ("Nobody ever wrote this.", "Nobody ever wrote this."),
    ],
)
def test_a_stored_sentence_is_recognised_and_its_values_stay(in_chinese, english, chinese):
    assert reworded(english) == chinese


def test_a_sentence_nested_without_end_is_translated_only_so_far(in_chinese):
    assert reworded("Not run: " * 10_000).startswith("未运行：" * 5 + "Not run: ")


def test_what_people_and_models_wrote_is_not_translated(in_chinese):
    assert "I have nothing to add." in render_event(Said("user", "I have nothing to add."))
    assert "The code fails." in render_event(Said("Critic", "The code fails."))
    assert "我没有要补充的。" in render_event(Said("Critic", "I have nothing to add."))
    assert "你选择了：failed" in render_event(Chosen("key", "failed"))
    assert "May I call you?" in render("steps.question", Question("key", "May I call you?"), None, True)


def test_a_pass_is_translated_among_the_messages_and_in_the_trace(in_chinese):
    said = Said("Critic", phrase("speech.nothing_to_add"), passed=True)
    for html in render_event(said), render("trace.steps", [(said, None)], str):
        assert "没有要补充的" in html and "nothing" not in html


def test_values_in_a_translation_stay_escaped(in_chinese):
    result = Result("failing", summary=f"The code does not run: {HOSTILE}")
    html = render_event(Stopped(f"{HOSTILE} has nobody to hand off to", result=result))
    html += render("teams.imported", HOSTILE, HOSTILE, "other") + render_event(
        Said("Critic", "No.", notes=(f"Lesson stored: {HOSTILE}",))
    )
    assert html.count("&lt;img") == 5
    assert "<img" not in html
