"""The Teams tab's actions, without a browser."""

import json
from dataclasses import replace
from types import SimpleNamespace

import msgspec
import pytest

from greenroom import InputError
from greenroom.core.teams.files import preset
from greenroom.storage.teams import MAX_BYTES
from greenroom.ui.hosting.visitor import Visitor
from greenroom.ui.server.actions import Upload
from greenroom.ui.tabs.tab import Site
from greenroom.ui.tabs.team_menu import Teams
from greenroom.ui.tabs.teams import TeamsTab
from tests.autogen_import.test_reading import assistant, chat_of
from tests.conftest import finish
from tests.scripted import Scripted
from tests.ui.stage import HOSTILE

pytestmark = pytest.mark.slow

ME = Visitor("me", local=False)
ANN = {"name": "Ann", "prompt": "You are Ann."}


@pytest.fixture
def resources(service_with):
    return replace(service_with(Scripted()).resources, model_menu=("strong",))


@pytest.fixture
def teams(resources, database):
    return Teams(resources, database, ME.owner)


@pytest.fixture
def tab(resources, database):
    return TeamsTab(Site(SimpleNamespace(resources=resources), database, None, None, None), ME)


def team(name="Mine", **fields):
    return {"name": name, "agents": [ANN]} | fields


def file_of(document, encoding="utf-8"):
    return Upload("team.json", json.dumps(document, ensure_ascii=False).encode(encoding))


def either(*conditions):
    return {"type": "Or", "of": list(conditions)}


def test_nobody_else_can_see_run_change_or_delete_a_team(stage):
    mine, theirs = stage.client(), stage.client()
    mine("teams.save", name="", team=team("Secret plan", description=HOSTILE))
    assert "Secret plan" not in str(theirs("teams.list"))
    for action, arguments in [
        ("teams.open", {"name": "Secret plan"}),
        ("teams.delete", {"name": "Secret plan"}),
        ("chat.send", {"text": "Hi.", "options": {"team": "Secret plan"}}),
        ("compare.compare", {"text": "Hi.", "arms": ["single", "Secret plan"]}),
    ]:
        assert "Unknown team" in theirs(action, **arguments)["refused"]
    theirs("teams.save", name="Secret plan", team=team("Secret plan"))
    assert mine("teams.open", name="Secret plan")["team"]["description"] == HOSTILE
    assert all("Secret plan" in html and "<img" not in html for html in mine("teams.list").values())


@pytest.mark.parametrize(
    ("changes", "field", "problem"),
    [
        ({"name": "single"}, "name", "A preset is called"),
        ({"name": "Other"}, "name", "You already have"),
        ({"name": "x" * 61}, "name", "This can have at most 60 characters."),
        ({"agents": []}, "agents", "Add at least one."),
        ({"agents": [ANN, {"name": "Bob"}]}, "agents[1].prompt", "This cannot be empty."),
        ({"agents": [ANN, ANN]}, "agents[1].name", "used twice"),
        ({"agents": [ANN | {"sampling": {"top_p": 0}}]}, "agents[0].sampling.top_p", "more than 0."),
        ({"agents": [ANN | {"model": "evil/huge"}]}, "agents[0].model", "does not offer the model"),
        ({"agents": [ANN | {"tools": ["shell"]}]}, "agents[0].tools", "does not offer the tool"),
        ({"selector_model": "evil/huge"}, "selector_model", "does not offer the model"),
        ({"input_filters": ["eval"]}, "input_filters", "does not offer the function"),
        ({"policy": "handoff"}, "agents[0].handoffs", "needs handoffs"),
        ({"policy": "graph", "tasks": [{"name": "a", "agent": "Bob"}]}, "tasks", "not in the team"),
        ({"policy": "route", "routes": [{"to": "Other", "capability": "all"}]}, "routes", "no preset"),
        ({"termination": either(either({"type": "Approved"}))}, "termination.of[0].of[0]", "reviewer"),
        ({"termination": either({"type": "TokenBudget"})}, "termination.of[0]", "needs a total"),
        ({"termination": {"type": "TextMessage", "source": "Bob"}}, "termination", "not in the team"),
        ({"termination": either(*[{"type": "NoProgress"}] * 501)}, "termination", "at most 500"),
    ],
)
def test_a_fault_names_its_field_and_changes_nothing(tab, teams, changes, field, problem):
    for name in "Mine", "Other":
        tab.save(name, team(name))
    before = teams.own()
    fault = tab.save("Mine", team() | changes)["fault"]
    assert fault["field"] == field
    assert problem in fault["problem"]
    assert teams.own() == before


def test_an_import_loses_what_the_server_does_not_offer_and_says_so(tab, teams):
    agents = [
        ANN | {"model": "strong"},
        ANN | {"name": "Bob", "model": "evil/huge", "tools": ["shell", "search"]},
    ]
    ends = either({"type": "Functional", "function": "done"}, {"type": "FunctionCall", "tool": "shell"})
    brought = team(agents=agents, policy="custom", speaker="pick", selector_model="/etc", termination=ends)
    tab.upload(file_of(brought | {"output_filters": ["keys", "shout"]}))
    found = teams.find("Mine")
    assert [(agent.model, agent.tools) for agent in found.agents] == [("strong", ()), (None, ("search",))]
    assert (found.policy, found.selector_model, found.output_filters) == ("round-robin", None, ("keys",))
    for word in "evil/huge", "/etc", "shell", "pick", "done", "shout", "hard cap":
        assert word in " ".join(found.notes)


def test_a_model_that_leaves_the_menu_is_no_longer_used(tab, resources, database):
    tab.save("", team(agents=[ANN | {"model": "strong"}]))
    found = Teams(replace(resources, model_menu=()), database, ME.owner).find("Mine")
    assert found.models == {None}
    assert "'strong'" in found.notes[0]


def test_an_autogen_file_is_numbered_when_its_name_is_taken(tab, teams):
    dump = file_of(chat_of(assistant("Ann"), name="single"))
    first, second = tab.upload(dump), tab.upload(dump)
    assert (first["name"], second["name"]) == ("single 2", "single 3")
    assert "was not free" in second["html"]
    assert teams.find("single") == preset("single")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_export_imports_as_the_same_team(tab, teams, encoding):
    original = preset("research").replace(name="研究 组")
    exported = tab.export(json.loads(msgspec.json.encode(original)))
    tab.upload(Upload(exported["name"], exported["text"].replace("\n", "\r\n").encode(encoding)))
    assert teams.find("研究 组") == original


def test_a_file_in_a_legacy_encoding_is_refused_with_the_cause(tab):
    with pytest.raises(InputError, match="Save it as UTF-8"):
        tab.upload(file_of(team("研究组"), "gbk"))


def test_the_limits_refuse_more_but_let_a_team_be_renamed(tab, teams, monkeypatch):
    monkeypatch.setattr("greenroom.storage.teams.MAX_TEAMS", 2)
    assert [tab.new()["name"] for _ in range(2)] == ["My team", "My team 2"]
    with pytest.raises(InputError, match="which is the limit"):
        tab.new()
    with pytest.raises(InputError, match="the limit is 1,000,000"):
        tab.save("My team", team(description="x" * MAX_BYTES))
    tab.save("My team", team("  A   crew\0"))
    assert [entry.team.name for entry in teams.own()] == ["A crew", "My team 2"]


def test_the_next_run_takes_up_an_edit_and_else_keeps_the_chats_own_team(tab, teams, begin):
    tab.save("", team())
    with_options = teams.find("Mine").replace(termination={"type": "MaxTurns", "limit": 1})
    chat = begin(Scripted(Ann="Hello."), "Hi.", with_options)
    finish(chat)
    assert teams.latest(chat.log.run.started) == with_options
    tab.save("Mine", team(description="Edited"))
    assert teams.latest(chat.log.run.started).description == "Edited"
    tab.delete("Mine")
    assert teams.latest(chat.log.run.started) == with_options
