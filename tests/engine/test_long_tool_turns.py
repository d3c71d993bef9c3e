"""Many steps in one turn: native messages, prompts that extend each other, and a role's or domain's tools."""

import json
from itertools import pairwise
from threading import Event

from greenroom import Agent, Greenroom, SourceMatch, Team, TokenBudget, say, tool
from greenroom.core.coding.events import Written
from greenroom.core.log.domain import Domain, State
from greenroom.core.log.events import Answered, Noted, ToolDone
from greenroom.core.policies.roles.tool_loop import act
from greenroom.core.tools.base import Context, Output
from greenroom.core.tools.files import reading_tools
from greenroom.storage.event_format import encoded
from tests.conftest import finish, until
from tests.engine.test_tool_loop import of, solo, used
from tests.fake_server import FakeServer, refusal
from tests.scripted import Scripted, by_prompt, call


@tool(repeatable=True)
def page(number: int) -> str:
    return f"Page {number}. " + "word " * 100


def reading(pages, window=100_000):
    return Scripted(window, Agent=[*(call("page", number=n) for n in range(pages)), "Done."])


def through_server(reply, tmp_path):
    with (
        FakeServer(reply) as server,
        Greenroom(tools=[page], base_url=server.url, data_dir=tmp_path, no_memory=True) as room,
    ):
        assert room.run("Read.", team=solo("page")).result.text == "Done."
    return server.requests[-1]


def two_pages(body):
    return "Done." if len(body["messages"]) > 2 else call("page", "Both.", number=1) + call("page", number=2)


def test_results_go_back_as_tool_messages_in_the_order_called(tmp_path):
    _, _, calling, *results = through_server(two_pages, tmp_path)["messages"]
    calls = calling["tool_calls"]
    assert calling["content"] == "Both."
    assert [json.loads(each["function"]["arguments"]) for each in calls] == [{"number": 1}, {"number": 2}]
    assert [(each["role"], each["tool_call_id"], each["content"][:6]) for each in results] == [
        ("tool", calls[0]["id"], "Page 1"),
        ("tool", calls[1]["id"], "Page 2"),
    ]


def test_a_server_that_refuses_tool_messages_gets_them_as_text_and_keeps_its_tools(tmp_path):
    def reply(body):
        is_native = any(message["role"] == "tool" for message in body["messages"])
        return refusal(400, "A call among the tools has no signature.") if is_native else two_pages(body)

    last = through_server(reply, tmp_path)
    assert last["tools"]
    assert last["messages"][-1]["content"].startswith("<tool_response>\nPage 2.")


def test_each_prompt_extends_the_one_before_and_the_log_grows_in_step(play):
    sizes = []
    for pages in (15, 30):
        done = play(model := reading(pages), "Read.", solo("page"), tools=[page])
        assert (len(used(done)), done.result.text) == (pages, "Done.")
        for before, after in pairwise(request.messages for request in model.requests["Agent"]):
            assert after[: len(before)] == before
        sizes.append(sum(len(encoded(event)) for event in done.events))
    assert sizes[1] < 2.1 * sizes[0]


def test_the_oldest_steps_go_first_and_seldom(play):
    play(model := reading(40, window=4000), "Read.", solo("page"), tools=[page])
    last, prompts = model.prompts("Agent")[-1], [request.messages for request in model.requests["Agent"]]
    assert ("Read." in last, "Page 0." in last, last.count("steps are left out")) == (True, False, 1)
    assert all(page.run({"number": n}, Context()).text in last for n in (37, 38, 39))
    assert 0 < sum(after[: len(before)] != before for before, after in pairwise(prompts)) < 8


def test_the_budget_ends_a_turn_that_keeps_finding_something_new(play):
    def agent(request):
        return call("page", number=len(request.messages)) if request.tools else "My best."

    team = solo("page", termination=TokenBudget(completion=120))
    done = play(Scripted(Agent=agent), "Read.", team, tools=[page])
    assert (len(used(done)), done.result.text) == (12, "My best.")
    assert any("ran out of tokens" in note.text for note in of(Noted, done))


def test_wrong_paths_wrong_arguments_and_failing_scripts_withdraw_no_tool(play):
    wrong = [call("read_file", path="a"), call("read_file", path="a"), call("read_file", path="b")]
    wrong += [call("read_file", file=name) for name in "ab"]
    wrong += [call("execute_code", code=code) for code in ("1 / 0", "x")]
    model = Scripted(Agent=[*wrong, "Done."])
    assert len(used(play(model, "Look.", solo("read_file", "execute_code")))) == 7
    assert len({request.tools[0].name + str(len(request.tools)) for request in model.requests["Agent"]}) == 1


def test_a_message_in_the_middle_of_a_turn_is_seen_at_the_next_step(begin):
    spoken = Event()

    @tool
    def slow() -> bool:
        return spoken.wait(20)

    model = Scripted(Agent=[call("slow"), call("page", number=1), "Done."])
    chat = begin(model, "Read.", solo("slow", "page"), tools=[slow, page])
    until(lambda: chat.log.run.tools.started)
    chat.send("Only the first page.")
    spoken.set()
    finish(chat)
    assert [prompt.count("user: Only the first page.") for prompt in model.prompts("Agent")[:3]] == [0, 1, 1]


def test_after_a_denied_call_the_next_is_asked_about(begin):
    model = Scripted(Agent=[call("page", number=1) + call("page", number=2), "Done."])
    chat = begin(model, "Read.", solo("page", approve=["page"]), tools=[page])
    for choice in ("Deny", "Allow"):
        assert finish(chat).state == "waiting"
        chat.resume(choice)
    done = finish(chat)
    outputs = [(each.output.denied, each.output.failed) for each in of(ToolDone, done)]
    assert (outputs, done.result.notes) == ([(True, False), (False, False)], ())


class Notebook(State):
    files = {"notes.txt": "one"}  # noqa: RUF012

    def apply(self, event):
        if isinstance(event, ToolDone) and event.detail:
            self.files = event.detail.version


@tool(repeatable=True)
def write_file(path: str, content: str, context: Context) -> Output:
    return Output("Written.", detail=Written(context.run.state.files | {path: content}))


class Notebooks(Domain):
    def begin(self, run, previous):
        return Notebook(run)

    def tools(self, run):
        return [*reading_tools(lambda run: run.state.files), write_file]


def scribes(registry):
    def scribe(run, turn):
        answer = act(run, turn, turn.ask("notes"), tools=["read_file", "write_file", "no_such_tool"])
        return say(run, turn, answer) if isinstance(answer, Answered) else answer

    registry.domain = Notebooks()
    registry.roles.add("scribe", scribe)


SCRIBE = Team("t", [Agent("Agent", "You are Agent.", role="scribe")], termination=SourceMatch("Agent"))


def writing():
    calls = call("write_file", path="notes.txt", content="two") + call("read_file", path="notes.txt")
    return Scripted(Agent=by_prompt({"<tool_response>\ntwo": "It says two.", "": calls}))


def test_a_role_offers_the_domains_tools_whose_work_replays_from_any_prefix(service_with):
    service = service_with(model := writing(), plugins=[scribes])
    (chat := service.new_chat("Notes")).send("Write.", team=SCRIBE)
    chat.wait(30)
    assert [each.name for each in model.requests["Agent"][0].tools] == ["read_file", "write_file"]
    assert (chat.log.run.state.files, chat.log.messages[-1].text) == ({"notes.txt": "two"}, "It says two.")
    whole = service.store.events(chat.id)
    for length in range(2, len(whole)):
        (copy := service.copy_of(whole[:length], "copy")).resume()
        copy.wait(30)
        assert (copy.log.run.state.files, copy.log.messages[-1].text) == (
            {"notes.txt": "two"},
            "It says two.",
        )
        assert sum(isinstance(event, ToolDone) for event in copy.log.events) == 2


def test_the_operators_approval_holds_for_a_tool_that_a_role_offers(service_with):
    chat = service_with(writing(), plugins=[scribes], approve=["write_file"]).new_chat("Notes")
    chat.send("Go.", team=SCRIBE)
    chat.wait(30)
    assert (chat.log.run.question.options, chat.log.run.state.files) == (
        ("Allow", "Deny"),
        {"notes.txt": "one"},
    )


def test_the_operators_approval_outlasts_a_kill_before_the_model_has_loaded(service_with):
    strict = service_with(writing(), plugins=[scribes], approve=["write_file"])
    (chat := strict.new_chat("Notes")).send("Go.", team=SCRIBE)
    chat.wait(30)
    lax = service_with(writing(), plugins=[scribes])
    (copy := lax.copy_of(strict.store.events(chat.id)[:2], "copy")).resume()
    copy.wait(30)
    assert copy.log.run.question.options == ("Allow", "Deny")
