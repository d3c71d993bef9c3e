"""Roles, policies, verifiers, tools and prompts from outside, through public names alone."""

import ast
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

import greenroom
from greenroom import (
    Agent,
    Greenroom,
    GreenroomError,
    InputError,
    Outcome,
    Report,
    Team,
    Turn,
    load_team,
    tool,
)
from tests.fake_server import FakeServer
from tests.scripted import TASK, call, happy_team
from tests.ui.stage import staged

ROOT = Path(__file__).parent.parent
EXAMPLE = ROOT / "examples/debate.py"
ANN = Agent("Ann", "You are Ann.")


def echo(body):
    return body["messages"][-1]["content"].splitlines()[-1].replace(":", " -")


@pytest.fixture
def run(tmp_path):
    def run(team, *plugins, reply=echo, task=TASK):
        with (
            FakeServer(reply) as server,
            Greenroom(plugins=plugins, base_url=server.url, data_dir=tmp_path, no_memory=True) as room,
        ):
            return room.run(task, team=team)

    return run


@pytest.fixture
def install(tmp_path, monkeypatch):
    def install(target):
        info = tmp_path / "site/debate-1.0.dist-info"
        info.mkdir(parents=True)
        (info / "METADATA").write_text("Name: debate\nVersion: 1.0\n")
        (info / "entry_points.txt").write_text(f"[greenroom.plugins]\ndebate = {target}\n")
        monkeypatch.syspath_prepend(info.parent)
        monkeypatch.syspath_prepend(EXAMPLE.parent)

    return install


def test_the_example_adds_a_role_and_a_policy_through_public_names(tmp_path, monkeypatch, capsys):
    imports = [node for node in ast.parse(EXAMPLE.read_bytes()).body if isinstance(node, ast.ImportFrom)]
    assert [node.module for node in imports] == ["greenroom"]
    assert {alias.name for alias in imports[0].names} <= set(greenroom.__all__)
    with FakeServer(echo) as server:
        monkeypatch.setenv("GREENROOM_BASE_URL", server.url)
        monkeypatch.setenv("GREENROOM_DATA_DIR", str(tmp_path))
        monkeypatch.setattr(sys, "argv", ["debate.py", "Tabs?"])
        runpy.run_path(str(EXAMPLE), run_name="__main__")
    lines = capsys.readouterr().out.splitlines()
    assert [line.partition(":")[0] for line in lines] == ["user", "Ann", "Bo", "Ann"]
    assert lines[2] == "Bo: In one sentence - what is the strongest objection to Ann?"


def test_an_installed_plugin_runs_and_shows_in_the_team_editor(install, run, tmp_path):
    install("debate:register")
    team = Team("debate", (ANN, Agent("Bo", "You are Bo.", role="sceptic")), policy="debate")
    assert run(team).stop_reason == "All were heard"
    with staged(tmp_path / "page") as stage:
        form = stage.client()("teams.open", name="pair")["html"]
    assert '<option value="sceptic">Sceptic: objects to whoever spoke last</option>' in form
    assert '<option value="debate">' in form


def test_a_chat_still_opens_once_its_plugin_has_gone(run, tmp_path):
    done = run(Team("debate", (ANN,), policy="debate"), runpy.run_path(str(EXAMPLE))["register"])
    with Greenroom(base_url="http://127.0.0.1:9/v1", data_dir=tmp_path, no_memory=True) as room:
        assert "All were heard" in room.export(done.id)
        with pytest.raises(InputError, match=r"no policy 'debate'\. Install its plugin"):
            room.run("Again.", chat=done.id)


def test_a_broken_plugin_is_named(install, run):
    install("debate:no_such_function")
    with pytest.raises(GreenroomError, match="plugin debate failed"):
        run("single")


def test_a_team_names_a_plugins_verifier(run):
    class Lengths:
        def verify(self, workspace, version, checks, cancel):
            return Report(tuple(Outcome(path, len(text) < 10) for path, text in version.items()))

    def plugin(registry):
        registry.verifiers.add("lengths", Lengths())

    done = run(load_team("single").replace(verifier="lengths"), plugin, reply=happy_team)
    assert (done.result.status, done.result.report.outcomes) == ("failing", (Outcome("solution.py", False),))


@pytest.mark.parametrize(("before", "status"), [("# TODO\n", "verified"), ("x = 1\n", "unverified")])
def test_the_manuals_verifier_needs_a_witness(tmp_path, before, status):
    manual, names = (ROOT / "docs/plugins.md").read_text(encoding="utf-8"), {}
    exec(re.search(r"(?s)## Verifiers.*?```python\n(.*?)```", manual)[1], names)
    (file := tmp_path / "solution.py").write_text(f"def double(n):\n    {before}    return n\n")
    with (
        FakeServer(happy_team) as server,
        Greenroom(
            plugins=[names["register"]], base_url=server.url, data_dir=tmp_path, no_memory=True
        ) as room,
    ):
        team = load_team("single").replace(verifier="no-todo")
        assert room.run("Fix double.", team=team, files=[file], mode="change").result.status == status


def test_a_plugin_brings_a_tool(run):
    @tool
    def secret_number() -> int:
        """The number."""
        return 4711

    def reply(body):
        return "It is 4711." if "4711" in str(body["messages"]) else call("secret_number")

    team = Team("t", (Agent("Ann", "You are Ann.", tools=("secret_number",)),)).replace(
        termination=greenroom.MaxTurns(1)
    )
    done = run(team, lambda registry: registry.tools.append(secret_number), reply=reply, task="Which?")
    assert done.result.text == "It is 4711."


@pytest.mark.parametrize(
    ("step", "why"),
    [(None, "no list of events"), ([], "no list of events"), ([Turn("k", "Eve")], "not in the team")],
)
def test_a_policy_that_slips_fails_the_run_and_spoils_no_log(run, step, why):
    done = run(
        Team("t", (ANN,), policy="odd"), lambda registry: registry.policies.add("odd", lambda run: step)
    )
    assert (done.state, why in done.stop_reason) == ("failed", True)


def test_a_plugins_role_can_be_a_judge(run):
    def auditor(run, turn):
        ask = turn.ask("audit", sees="chat")
        verdict = "approve" if run.turns > 1 else "revise"
        return (
            greenroom.say(run, turn, run.answers[ask.key], verdict=verdict)
            if ask.key in run.answers
            else [ask]
        )

    def reply(body):
        return "Checked." if "Bo" in body["messages"][0]["content"] else f"Draft {len(body['messages'])}."

    agents = ANN, Agent("Bo", "You are Bo.", role="Auditor")
    team = Team("t", agents, policy="Round-Robin", termination=greenroom.Approved())
    done = run(
        team, lambda registry: registry.roles.add("auditor", auditor, judges=True), reply=reply, task="Go."
    )
    assert (done.stop_reason, len(done.messages), done.result.text) == ("Approved", 5, "Draft 4.")
    with pytest.raises(InputError, match="Approved"):
        run(team, lambda registry: registry.roles.add("auditor", auditor))


def test_a_name_is_registered_once(run):
    with pytest.raises(InputError, match="role 'coder' is registered twice"):
        run("single", lambda registry: registry.roles.add("coder", print))


def test_a_team_overrides_a_prompt(run):
    seen = []
    team = load_team("code-review").replace(prompts={"evidence.checks": "Score $passed/$total, $$5 {x.y}"})
    done = run(team, reply=lambda body: seen.append(str(body["messages"])) or happy_team(body))
    assert done.result.status == "verified"
    assert "Score 1/1, $5 {x.y}" in seen[-1]


@pytest.mark.parametrize(
    ("changes", "why"),
    [
        ({"prompts": {"coder.fiks": "x"}}, "no prompt 'coder.fiks'"),
        ({"prompts": {"evidence.checks": "$pased"}}, "has no value"),
        ({"prompts": {"file.whole": "$text" * 100}}, "at most 20 values"),
        ({"verifier": "cobol"}, "no verifier 'cobol'"),
        ({"agents": [{"name": "Coder", "prompt": "Hi", "role": "codr"}]}, "no role 'codr'"),
    ],
)
def test_a_name_that_nothing_has_is_refused_before_the_run(run, changes, why):
    with pytest.raises(InputError, match=why):
        run(load_team("single").replace(**changes))


def test_the_engine_runs_a_chat_without_the_coding_part():
    """In a process of its own, and as `core`, since the package `greenroom` wires every part in."""
    script = """
import sys
from contextlib import ExitStack
from types import SimpleNamespace
from core.engine.resources import Resources, engine_plugin
from core.engine.service import Service
from core.log.registry import Registry
from core.log.team import Agent, Team
from core.log.terminations import MaxTurns
from core.models.base import Completion, ModelStatus, Usage

model = SimpleNamespace(
    status=ModelStatus("scripted", "ready"), window=4096, load=lambda cancel: None, count=len,
    complete=lambda request, *_: Completion(request.messages[0].content + "!", Usage()),
)
store = SimpleNamespace(save=lambda *_: None, events=lambda *_: [], hold=lambda id: ExitStack())
chat = Service(store, Resources(lambda name: model, Registry([engine_plugin]))).new_chat("Hi")
chat.send("Hi", team=Team("t", (Agent("Ann", "One"), Agent("Bo", "Two")), termination=MaxTurns(2)))
chat.wait()
result = chat.log.run.stopped.result
print(result.status, result.text, *{name.split(".")[1] for name in sys.modules if name[:5] == "core."})
"""
    status, text, *parts = subprocess.check_output(
        [sys.executable, "-c", script], cwd=ROOT, text=True
    ).split()
    assert (status, text) == ("answered", "Two!")
    assert "engine" in parts
    assert not {"coding", "verifiers", "workspace", "sandbox"} & set(parts)
