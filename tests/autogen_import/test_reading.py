"""AutoGen's team files, sound and otherwise, read and run."""

import copy
import json
from functools import reduce
from operator import getitem
from pathlib import Path

import msgspec
import pytest

from greenroom import InputError, Sampling, load_team
from greenroom.cli import main
from greenroom.core.log.terminations import MaxMessages, Or
from greenroom.core.teams.files import PRESETS, read_team
from greenroom.ui.render.events import render_record
from tests.conftest import finish, sources
from tests.engine.prefixes import assert_every_prefix_ends_the_same
from tests.fake_server import Call, FakeServer
from tests.scripted import RIGHT, TASK, Scripted, call, code

SAMPLES = Path(__file__).parents[3] / "shared/data/autogen-teams"
SECRET = "s3cr3t-value"


def part(kind, **config):
    return {"provider": f"autogen_agentchat.{kind}", "config": config}


def client(model, **config):
    return part("OpenAIChatCompletionClient", model=model, **config)


def assistant(name, **config):
    usual = {"model_client": client(name.lower()), "system_message": f"You are {name}."}
    return part("AssistantAgent", name=name, **usual | config)


def chat_of(*participants, kind="RoundRobinGroupChat", **config):
    return part(kind, participants=list(participants or map(assistant, ("Ann", "Bob"))), **config)


def flow_of(start=None, **edges):
    nodes = {name: {"name": name, "edges": listed} for name, listed in edges.items()}
    return chat_of(
        *map(assistant, edges), kind="GraphFlow", graph={"nodes": nodes, "default_start_node": start}
    )


def ending(condition):
    return chat_of(termination_condition=condition)


def nested(depth):
    def wrap(inner, _):
        return part("AndTerminationCondition", conditions=[inner, part("ExternalTermination")])

    return reduce(wrap, range(depth), part("StopMessageTermination"))


def read(document):
    return read_team("team.json", json.dumps(document).encode())


SWARM = chat_of(
    assistant("Ann", handoffs=[{"target": "Bob", "name": "ask_bob", "description": "For a review."}]),
    assistant("Bob", handoffs=["user"]),
    kind="Swarm",
    termination_condition=part("HandoffTermination", target="user"),
)
FAN = flow_of(Ann=[{"target": "Bob"}, {"target": "Cyd"}], Bob=[{"target": "Cyd"}], Cyd=[], Dee=[])
SELECTOR = chat_of(
    kind="SelectorGroupChat",
    model_client=client("picker"),
    selector_prompt="You are the selector. {roles} {{x}} {roles.__class__}",
    max_turns=1,
)


@pytest.mark.parametrize(
    ("name", "policy", "noted"),
    [
        ("1_round_robin", "round-robin", "servers and keys"),
        ("2_selector", "selector", "asked once"),
        ("3_swarm", "swarm", "servers and keys"),
        ("4_graphflow_fanout", "flow", "servers and keys"),
        ("5_graphflow_loop", "flow", "servers and keys"),
        ("6_tools_userproxy_context", "round-robin", "never run: add"),
        ("8_round_robin_v057_studio", "round-robin", "servers and keys"),
    ],
)
def test_real_dumps_load(name, policy, noted):
    if not (path := SAMPLES / f"{name}.json").exists():
        pytest.skip(f"shared/data/autogen-teams/{path.name} is missing")
    team = load_team(path)
    assert (team.policy, [agent.model for agent in team.agents[:2]]) == (policy, ["Coder", "Critic"])
    assert noted in "\n".join(team.notes)


@pytest.mark.parametrize("document", [SWARM, FAN, SELECTOR])
def test_an_imported_team_survives_export(document):
    team = read(document)
    assert read_team("exported", msgspec.json.encode(team)) == team


def test_an_agent_keeps_its_prompt_model_and_sampling():
    given = assistant("Ann", description="Writes.", model_client=client("big", temperature=0, top_p=0.5))
    team = read(chat_of(given, assistant("Bob", system_message=None), max_turns=2) | {"label": "写作"})
    ann, bob = team.agents
    assert (team.name, team.notes, bob.prompt) == ("写作", (), "You are Bob.")
    assert (ann.prompt, ann.description, ann.model) == ("You are Ann.", "Writes.", "big")
    assert ann.sampling == Sampling(temperature=0, top_p=0.5, max_tokens=4096)


def test_the_selector_keeps_its_prompt_and_model():
    selector = read(SELECTOR).agent("Selector")
    assert selector.model == "picker"
    assert selector.prompt == "You are the selector. Ann: \nBob:  {x} {roles.__class__}"


def test_what_is_left_out_is_listed_and_no_value_is_kept():
    tool = part("FunctionTool", name="add", source_code=f"raise SystemExit('{SECRET}')")
    ann = assistant(
        "Ann",
        model_client=client("m", api_key=SECRET, base_url=SECRET, seed=0, default_query={"key": SECRET}),
        workbench=[
            part("StaticWorkbench", tools=[tool]),
            part("McpWorkbench", server_params={"env": SECRET}),
        ],
        model_context=part("BufferedChatCompletionContext", buffer_size=2),
        memory=[part("ListMemory", memory_contents=[SECRET])],
        handoffs=["support"],
    )
    filtered = part("MessageFilterAgent", name="Bob", wrapped_agent=assistant("Inner"))
    others = part("CodeExecutorAgent", name="Runner", code_executor=part("Docker", env=SECRET)), filtered
    limit = part("MaxMessageTermination", max_messages=5, include_agent_event=True)
    both = part(
        "AndTerminationCondition", conditions=[part("FunctionCallTermination", function_name="add"), limit]
    )
    end = part("OrTerminationCondition", conditions=[both, {"provider": "my.Halt", "config": {}}, limit])
    team = read(chat_of(ann, part("UserProxyAgent", name="user"), *others, termination_condition=end))

    assert SECRET not in msgspec.json.encode(team).decode()
    assert (team.names, team.termination) == (["Ann", "user_2", "Runner", "Bob"], Or((MaxMessages(5),)))
    assert [agent.tools for agent in team.agents] == [(), (), ("execute_code",), ()]
    listed = [
        *("servers and keys", "seed, default_query", "add, McpWorkbench", "Buffered", "memory", "support"),
        *("user_2", "CodeExecutorAgent", "message filter", "include_agent_event", "my.Halt"),
        *("FunctionCallTermination is left out", "AndTerminationCondition is left out"),
    ]
    assert [words for words in listed if words not in "\n".join(team.notes)] == []


def test_a_condition_on_a_handoffs_tool_becomes_one_on_the_handoff(play):
    swarm = copy.deepcopy(SWARM)
    swarm["config"]["termination_condition"] = part("FunctionCallTermination", function_name="ask_bob")
    assert (
        play(Scripted(Ann=call("ask_bob")), "Go.", read(swarm)).stop_reason
        == "Handoff to Bob from Ann detected."
    )


def test_the_order_of_a_graphs_keys_does_not_matter():
    turned = copy.deepcopy(FAN)
    graph = turned["config"]["graph"]
    graph["nodes"] = dict(reversed(graph["nodes"].items()))
    assert read(turned) == read(FAN)


def test_a_join_of_version_0_5_7_is_read_from_its_node():
    old = copy.deepcopy(FAN)
    old["config"]["graph"]["nodes"]["Cyd"]["activation"] = "any"
    assert [link.join for link in read(old).flow.links] == ["all", "any", "any"]


@pytest.mark.parametrize(
    ("document", "cause", "field"),
    [
        (chat_of(kind="MagenticOneGroupChat"), "cannot run MagenticOneGroupChat", "$.provider"),
        (assistant("Ann"), "cannot run AssistantAgent", "$.provider"),
        ({"provider": "my.Swarm", "config": {}}, "cannot run 'my.Swarm'", "$.provider"),
        (chat_of(chat_of()), "cannot run RoundRobinGroupChat", "participants[0].provider"),
        (part("Swarm"), "1 to 20", "$.config.participants"),
        (chat_of(assistant("Ann"), assistant("Ann")), "twice", "participants[1].config.name"),
        (chat_of(assistant("Ann", model_client=client("m", top_p=7))), "<= 1", "model_client.config.top_p"),
        (chat_of(kind="Swarm"), "needs a handoff", "participants[0].config.handoffs"),
        (chat_of(max_turns=0), ">= 1", "$.config.max_turns"),
        (chat_of(max_turns=True), "got `bool`", "$.config.max_turns"),
        (ending(part("TimeoutTermination", timeout_seconds=float("nan"))), "Expected", "timeout_seconds"),
        (ending(part("TokenUsageTermination")), "max_total_token", "termination_condition.config"),
        (ending(nested(31)), "30 deep", "conditions[0].config"),
        (flow_of(Ann=[{"target": "Zed"}]), "no node 'Zed'", "nodes.Ann.edges[0].target"),
        (flow_of("Zed", Ann=[]), "no node to start", "graph.default_start_node"),
        (flow_of("Ann", Ann=[{"target": "Ann"}]), "no way out", "graph.nodes"),
        (
            flow_of(Ann=[{"target": "Bob"}, {"target": "Bob", "condition": "X"}], Bob=[]),
            "function",
            "Ann.edges",
        ),
    ],
)
def test_a_refusal_names_the_cause_and_the_field(document, cause, field):
    with pytest.raises(InputError) as refusal:
        read(document)
    assert cause in str(refusal.value)
    assert str(refusal.value).endswith(f"{field}`")


def paths(value, path=()):
    children = (
        value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    )
    for key, child in children:
        yield (*path, key)
        yield from paths(child, (*path, key))


@pytest.mark.parametrize("document", [SWARM, FAN, SELECTOR])
def test_a_wrong_type_anywhere_is_refused_with_its_place(document):
    for *way, key in paths(document):
        for wrong in -1.5, [[0]]:
            changed = copy.deepcopy(document)
            reduce(getitem, way, changed)[key] = wrong
            with pytest.raises(InputError, match=r"at `\$"):
                read(changed)


def test_deeply_nested_conditions_run_or_are_refused(play):
    deep = chat_of(termination_condition=nested(30), max_turns=1)
    assert sources(play(Scripted(Ann="Hello."), "Go.", read(deep))) == ["user", "Ann"]
    end = reduce(lambda inner, _: {"type": "And", "of": [inner]}, range(200), {"type": "StopMessage"})
    with pytest.raises(InputError, match="nested too deeply"):
        read({"name": "deep", "agents": [{"name": "Ann", "prompt": "Hi."}], "termination": end})


@pytest.mark.parametrize("document", [SWARM, json.loads((PRESETS / "pair.json").read_bytes())])
def test_a_file_reads_the_same_however_it_was_saved(document):
    document = document | {"description": "Café"}
    text = json.dumps(document, indent=2, ensure_ascii=False).replace("\n", "\r\n")
    for encoding in "utf-8", "utf-8-sig", "utf-16", "utf-16-be":
        assert read_team("team.json", text.encode(encoding)) == read(document)
    for broken in text.encode("cp1252"), text.replace("é", r"\ud800").encode():
        with pytest.raises(InputError, match="Save it as UTF-8"):
            read_team("team.json", broken)


def test_a_swarm_hands_off_by_a_servers_tool_call(tmp_path, capsys):
    replies = {"ann": Call("ask_bob", {}, code(RIGHT)), "bob": Call("transfer_to_user", {})}
    with FakeServer(lambda body: replies[body["model"]]) as server, FakeServer(str) as named_in_file:
        swarm = copy.deepcopy(SWARM)
        ann = swarm["config"]["participants"][0]["config"]
        ann["model_client"] = client("ann", base_url=named_in_file.url, api_key=SECRET)
        (path := tmp_path / "swarm.json").write_text(json.dumps(swarm))
        settings = "--base-url", server.url, "--data-dir", str(tmp_path / "data"), "--no-memory"
        assert main(["run", TASK, "--team", str(path), *settings]) == 0

    printed = capsys.readouterr().out
    for words in "servers and keys from its own", "Hands off to Bob.", "Handoff to user from Bob", "verified":
        assert words in printed
    offered = server.requests[0]["tools"][0]["function"]
    assert (offered["name"], offered["description"]) == ("ask_bob", "For a review.")
    assert named_in_file.requests == []
    assert SECRET not in str(server.headers)


def test_a_bare_handoff_is_not_the_teams_answer(play):
    done = play(Scripted(Ann=call("ask_bob", "Paris."), Bob=call("transfer_to_user")), "Where?", read(SWARM))
    assert done.result.text == "Paris."


def test_checks_given_in_a_human_agents_turn_count(begin):
    team = read(chat_of(assistant("Ann"), part("UserProxyAgent", name="Hal"), max_turns=2))
    chat = begin(Scripted(Ann=code(RIGHT)), "Write double(n).", team)
    assert finish(chat).state == "waiting"
    chat.send("assert double(2) == 5")
    assert (sources(finish(chat)), finish(chat).result.status) == (["user", "Ann", "Hal"], "failing")


def test_a_flows_agents_see_the_whole_chat_and_the_page_shows_no_checklist(play):
    model = Scripted(Ann="Apples.", Bob="Beans.", Cyd="Corn.", Dee="Dates.")
    done = play(model, "Go.", read(FAN))
    assert "Dee: Dates." in model.prompts("Cyd")[0]
    assert "checklist" not in render_record(done.events)


@pytest.mark.parametrize("document", [SWARM, FAN])
def test_a_run_resumes_from_every_prefix(service_with, document):
    moves = {"Ann": call("ask_bob"), "Bob": call("transfer_to_user")} if document is SWARM else {}
    service = service_with(Scripted(**dict.fromkeys(("Ann", "Bob", "Cyd", "Dee"), "Hello.") | moves))
    chat = service.new_chat("Go.")
    chat.send("Go.", team=read(document))
    assert_every_prefix_ends_the_same(service, chat)
