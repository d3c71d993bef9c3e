import json
from typing import get_args

import pytest
from playwright.sync_api import expect

from greenroom.core.log.terminations import AnyTermination
from greenroom.core.teams.files import preset, preset_names, read_team
from tests.autogen_import.test_reading import SAMPLES, assistant, chat_of
from tests.ui.stage import HOSTILE, TASK
from tests.ui.steps import confirm, downloaded, press, send, upload

pytestmark = pytest.mark.slow

ANN, BOB = ({"name": name, "prompt": f"You are {name}."} for name in ("Ann", "Bob"))


@pytest.fixture(scope="module")
def own_page(visit):
    """The teams that it saves stay out of other tests' menus."""
    page = visit(viewport={"width": 390, "height": 800})
    yield page
    page.context.close()


@pytest.fixture
def page(own_page, stage, faults):
    faults.clear()
    yield own_page
    assert faults == []


def go(page, route):
    page.evaluate("route => location.hash = route", route)


def bring(page, text):
    go(page, "teams")
    expect(page.locator("#team-editor form")).to_have_count(0)
    page.set_input_files("#team-list [type=file]", upload("team.json", text))
    expect(page.locator("#team-editor .news")).to_contain_text("team.json is imported")


def field(page, path):
    return page.locator(f'#team-editor [data-key][data-path="{path}"]')


def unfold(page):
    page.locator("#team-editor details").evaluate_all("folds => folds.forEach(fold => fold.open = true)")


def act(page, name):
    """The form's own button, without the waits of a real click."""
    page.locator("#team-editor button", has_text=name).first.dispatch_event("click")


def exported(page):
    return read_team("export", downloaded(page, "Export")[1].encode())


def test_a_preset_is_duplicated_edited_by_keyboard_and_used_in_a_chat_and_a_comparison(page):
    go(page, "teams/code-review")
    expect(field(page, "name")).to_be_disabled()
    press(page, "Duplicate")
    expect(field(page, "name")).to_have_value("code-review 2")
    unfold(page)
    field(page, "name").fill("代码 / 小组")
    field(page, "description").fill(HOSTILE)
    field(page, "agents[0].name").fill("程序员")
    field(page, "agents[2].name").fill("Chief Reviewer")
    press(page, "Add an agent")
    page.keyboard.type("Spare")
    page.locator(".agent [data-do=up]").last.focus()
    page.keyboard.press("Enter")
    page.keyboard.press("Enter")
    expect(page.locator(".agent .title")).to_have_text(["程序员", "Spare", "Critic", "Chief Reviewer"])
    for key in "Tab", "Tab", "Enter":
        page.keyboard.press(key)
    assert page.evaluate("(sheet = document.querySelector('#team-editor')).scrollWidth <= sheet.clientWidth")

    press(page, "Use in a chat")
    expect(page.locator("#composer [name=team]")).to_have_value("代码 / 小组")
    send(page, TASK)
    expect(page.locator("#result")).to_contain_text("verified")
    expect(page.locator("#transcript")).to_contain_text("Chief Reviewer")

    page.get_by_role("tab", name="Compare").click()
    page.select_option("#comparison-form [name=left]", "代码 / 小组")
    expect(page.locator("#comparison-form .about").first).to_contain_text("onerror")
    page.get_by_role("tab", name="Teams").click()
    field(page, "name").fill("Crew")
    page.keyboard.press("Enter")
    expect(page.locator("#comparison-form [name=left]")).to_have_value("Crew")
    expect(page.locator("#own-arms [value=Crew]")).to_be_attached()
    press(page, "Delete")
    confirm(page)
    expect(page.locator("#comparison-form [name=left]")).to_have_value("code-review")
    expect(page.locator("#composer [name=team]")).to_have_value("Crew")  # the open chat keeps its team
    assert page.evaluate("window.hit") is None


def test_a_fault_is_marked_at_its_field_and_what_was_typed_outlasts_other_tabs_and_a_reload(page):
    go(page, "teams")
    press(page, "New team")
    field(page, "agents[0].prompt").fill("A long thought.")
    field(page, "agents[0].name").fill("Editor")
    field(page, "agents[0].sampling.temperature").fill("3")
    press(page, "Save")
    expect(page.locator("#team-fault")).to_contain_text("Temperature")
    expect(field(page, "agents[0].sampling.temperature")).to_be_focused()
    page.keyboard.press("Backspace")
    press(page, "Save")
    expect(page.locator("#team-fault")).to_contain_text("Name: The agent name 'Editor' is reserved or used")
    expect(field(page, "agents[1].name")).to_be_focused()
    expect(field(page, "agents[1].name")).to_have_attribute("aria-invalid", "true")

    page.get_by_role("tab", name="Chat").click()
    page.reload()
    page.get_by_role("tab", name="Teams").click()
    page.locator(".team-cards a", has=page.locator(".badge:visible")).click()
    expect(field(page, "agents[0].prompt")).to_have_value("A long thought.")
    press(page, "Discard")
    confirm(page)
    expect(field(page, "agents[0].name")).to_have_value("Writer")


def test_the_form_offers_every_mode_role_and_condition_and_builds_a_nested_ending(page):
    bring(page, json.dumps({"name": "Ends", "agents": [ANN, BOB]}))

    def values(select):
        return set(select.evaluate("select => [...select.options].map(option => option.value)"))

    kinds = values(page.locator(".ending .kind")) | values(field(page, "type"))
    assert kinds == {kind.__name__ for kind in get_args(AnyTermination)}
    assert values(field(page, "policy")) == {
        "round-robin",
        "selector",
        "manual",
        "handoff",
        "custom",
        "graph",
        "plan",
        "reflexion",
        "route",
        "swarm",
        "flow",
    }
    assert values(field(page, "agents[0].role")) == {
        "plain",
        "coder",
        "critic",
        "tester",
        "reviewer",
        "planner",
        "manager",
        "human",
    }

    for kind in "Or", "SourceMatch":
        page.locator(".ending .kind").first.select_option(kind)
        act(page, "Add condition")
    field(page, "termination.of[1].type").select_option("And")
    field(page, "termination.of[1].of[0].sources").get_by_label("Bob").check()
    assert json.loads(downloaded(page, "Export")[1])["termination"]["of"] == [
        {"type": "MaxTurns", "limit": 12},
        {"type": "And", "of": [{"type": "SourceMatch", "sources": ["Bob"]}]},
    ]


@pytest.mark.parametrize(
    "fields",
    [
        {
            "policy": "flow",
            "agents": [ANN | {"transfers": [{"target": "Bob", "tool": "pass"}]}, BOB | {"handoffs": ["Ann"]}],
            "flow": {"start": ["Ann"], "links": [{"source": "Ann", "target": "Bob"}]},
            "termination": {
                "type": "And",
                "of": [
                    {"type": "Or", "of": [{"type": "SourceMatch", "sources": ["Ann", "user"]}]},
                    {"type": "Handoff", "target": "Bob"},
                    {"type": "TextMessage", "source": "Ann"},
                ],
            },
        },
        {"policy": "graph", "tasks": [{"name": "write", "agent": "Ann"}]},
        {"policy": "route", "routes": [{"to": "Bob", "capability": "all"}]},
    ],
)
def test_references_follow_agents_even_when_two_swap_names(page, fields):
    text = json.dumps({"name": fields["policy"], "agents": [ANN, BOB]} | fields)
    bring(page, text)
    unfold(page)
    field(page, "agents[0].name").fill("Bob")
    field(page, "agents[1].name").fill("Ann")
    swapped = text.replace('"Ann"', "@").replace('"Bob"', '"Ann"').replace("@", '"Bob"')
    assert exported(page) == read_team("swapped", swapped.encode())


def sent_by(page, action, button):
    with page.expect_response(lambda response: action in (response.request.post_data or "")) as answered:
        act(page, button)
    assert "fault" not in answered.value.json()
    document = answered.value.request.post_data_json["data"]["arguments"]["team"]
    return read_team("form", json.dumps(document).encode())


def test_every_preset_comes_out_of_the_form_unchanged(page):
    for name in preset_names():
        go(page, f"teams/{name}")
        expect(field(page, "name")).to_have_value(name)
        assert sent_by(page, "teams.export", "Export") == preset(name)


def test_autogen_teams_show_their_notes_and_are_saved_unchanged(page):
    samples = [
        path.read_text(encoding="utf-8") for path in SAMPLES.glob("*.json") if "magentic" not in path.name
    ]
    for text in json.dumps(chat_of(assistant("Ann", system_message=" You are\r\nAnn. "))), *samples:
        with page.expect_response(
            lambda response: "teams.open" in (response.request.post_data or "")
        ) as opened:
            bring(page, text)
        expect(page.locator(".team-notes")).to_contain_text("does not offer the model")
        stored = read_team("stored", json.dumps(opened.value.json()["team"]).encode())
        assert sent_by(page, "teams.save", "Save") == stored

    go(page, "teams")
    page.set_input_files(
        "#team-list [type=file]", upload("one.json", json.dumps(chat_of(kind="MagenticOneGroupChat")))
    )
    expect(page.locator("#import-refusal")).to_contain_text("MagenticOneGroupChat")


def test_a_renamed_teams_chat_follows_it_and_a_tick_makes_a_tool_ask_first(visit):
    page = visit()
    bring(page, json.dumps({"name": "old", "agents": [ANN | {"tools": ["calculate"]}]}))
    press(page, "Use in a chat")
    send(page, "Hello.")
    expect(page.locator("#result")).to_be_visible()
    chat = page.evaluate("location.hash")
    go(page, "teams/old")
    field(page, "name").fill("new")
    field(page, "agents[0].approve").get_by_label("calculate").check()
    press(page, "Save")
    expect(page.locator("#team-list")).to_contain_text("new")
    go(page, chat)
    expect(page.locator("#composer [name=team]")).to_have_value("new")
    send(page, "Again.")
    expect(page.locator("#transcript .from-user")).to_have_count(2)
    events = json.loads(downloaded(page, "JSON")[1])["events"]
    team = [event["team"] for event in events if event["type"] == "started"][-1]
    assert (team["name"], team["agents"][0]["approve"]) == ("new", ["calculate"])
    page.context.close()
