"""Input past each limit is refused, with the limit in the message."""

from base64 import b64encode
from dataclasses import replace
from threading import Event

import pytest

from greenroom.core.errors import InputError
from greenroom.core.log.events import Noted
from greenroom.core.teams.files import preset
from greenroom.core.tools.builtin import builtin_tools
from greenroom.core.tools.toolbox import Toolbox
from greenroom.ui.hosting.gate import FairGate
from greenroom.ui.hosting.quotas import COUNTED, Quotas
from greenroom.ui.hosting.terms import Limits, Terms
from greenroom.ui.hosting.visitor import Visitor
from tests.conftest import until
from tests.scripted import RIGHT, Scripted, code
from tests.ui.stage import TASK

pytestmark = pytest.mark.slow

PROSE = {"text": "Write double(n).", "options": {"team": "single"}}
SLOW = PROSE | {"text": "Write double(n) slowly."}


def finish(stage, call, **message):
    id = call("chat.send", **PROSE | message)["id"]
    assert stage.service.chat(id).wait(30)
    return id


def attachment(name, size):
    return {"name": name, "data": b64encode(b"# note\n" * (size // 7)).decode()}


def test_a_visitor_has_only_so_many_runs_open(stage):
    call = stage.client()
    first, _ = (call("chat.send", **SLOW)["id"] for _ in range(2))
    assert "allows each visitor 2 runs at work or in the queue" in call("chat.send", **SLOW)["refused"]
    call("chat.stop", id=first)
    assert stage.service.chat(first).wait(30)
    assert "id" in call("chat.send", **SLOW)


def test_a_new_token_at_the_same_address_gets_no_new_allowance(stage):
    def send(address):
        return stage.client(**{"X-Forwarded-For": address})("chat.send", **SLOW)

    assert all("id" in send("192.0.2.1") for _ in range(2))
    assert "allows each network address 2 runs" in send("192.0.2.1")["refused"]
    assert "refused" in send("192.0.2.9, 192.0.2.1")  # the proxy adds the true one last
    assert "id" in send("192.0.2.2")


def test_a_call_that_stores_something_counts_however_small_it_is(stage):
    call = stage.client()
    call("history.recent", query="x" * (2**20 - 6000))
    assert "name" in call("teams.new")
    assert "1 MB" in call("teams.new")["refused"]
    assert "1 MB" in call("memory.note", text="Hi")["refused"]
    assert "html" in call("history.recent")


def test_follow_ups_count_as_runs_of_the_hour(stage):
    call = stage.client()
    id = finish(stage, call)
    for _ in range(3):
        finish(stage, call, id=id)
    assert "4 runs in an hour" in call("chat.send", id=id, **PROSE)["refused"]
    assert "4 runs in an hour" in call("compare.benchmark", arms=["single"], limit=1)["refused"]


def test_copies_count_as_stored_chats(stage):
    call = stage.client()
    chat = stage.service.chat(finish(stage, call))
    copies = [stage.service.copy_of(chat.log.events, "A copy", chat.owner) for _ in range(2)]
    with pytest.raises(InputError, match="3 stored chats"):
        stage.service.copy_of(chat.log.events, "A copy", chat.owner)
    assert "3 stored chats" in call("chat.send", **PROSE)["refused"]
    stage.service.delete(copies[0].id)
    assert "id" in call("chat.send", **PROSE)


def test_uploads_are_limited_in_a_call_and_in_an_hour_but_stop_still_works(stage):
    call = stage.client()
    files = [attachment(f"{name}.txt", 900_000) for name in "ab"]
    assert "takes 2 MB at a time" in call("chat.send", **PROSE, files=files)["refused"]
    id = call("chat.send", **SLOW)["id"]
    assert "characters" in call("memory.note", text="x" * 900_000)["refused"]
    assert "1 MB of input in an hour" in call("chat.send", **PROSE, files=files[:1])["refused"]
    assert call("chat.stop", id=id) == {}


def test_benchmarks_are_limited_in_size_and_number_and_a_refused_one_is_not_stored(stage):
    call = stage.client()
    assert "That takes 4 runs" in call("compare.benchmark", arms=["single", "pair"], limit=2)["refused"]
    comparison = {"text": SLOW["text"], "arms": ["single", "single"]}
    call("compare.compare", **comparison)
    until(lambda: len(stage.service.running()) == 2)  # or they might start during the next test
    assert "1 comparisons and benchmarks at once" in call("compare.compare", **comparison)["refused"]
    assert call("compare.recent", kind="comparison")["html"].count("slowly") == 1


def test_a_benchmark_that_would_halt_at_a_limit_does_not_start(stage):
    call = stage.client()
    finish(stage, call)
    refused = call("compare.benchmark", arms=["single"], limit=3)["refused"]
    assert "3 runs, each stored as a chat" in refused
    assert "3 stored chats" in refused
    assert "id" in call("chat.send", **PROSE)


def test_deleting_a_comparison_stops_it_and_gives_its_chats_back(stage):
    call = stage.client()
    id = call("compare.compare", text=SLOW["text"], arms=["single", "single"])["id"]
    until(lambda: all(call("compare.watch", id=id)["chats"]))
    owner = stage.service.info(call("compare.watch", id=id)["chats"][0]).owner
    assert stage.service.store.count(owner) == 2
    assert call("compare.delete", id=id) == {}
    assert stage.service.store.count(owner) == 0
    assert "There is no comparison" in call("compare.watch", id=id)["refused"]


def test_benchmarks_from_one_address_are_counted_together(stage):
    def compare():
        call = stage.client(**{"X-Forwarded-For": "192.0.2.7"})
        return call("compare.compare", text=SLOW["text"], arms=["single", "single"])

    assert "id" in compare()
    until(lambda: len(stage.service.running()) == 2)
    assert "each network address 1 comparisons" in compare()["refused"]


def use(quotas, visitor, name, holders):
    if name.startswith("hourly"):
        quotas.spend(visitor, name)
    elif name == "chats":
        quotas.check_stored(visitor, holders.count(visitor), len(holders))
    else:
        quotas.check_open(visitor, name, holders)
    holders.append(visitor)


@pytest.mark.parametrize("name", COUNTED)
def test_each_limit_holds_for_one_and_for_all_but_not_for_a_local_visitor(name, database):
    quotas, holders = Quotas(Limits.parse(f"{name}=1, total_{name}=2"), database), []
    use(quotas, Visitor("ann", local=False), name, holders)
    with pytest.raises(InputError, match="each visitor 1 "):
        use(quotas, Visitor("ann", local=False), name, holders)
    use(quotas, Visitor("bo", local=False), name, holders)
    with pytest.raises(InputError, match="all visitors together 2 "):
        use(quotas, Visitor("cy", local=False), name, holders)
    use(quotas, Visitor("ann", local=True), name, holders)


def test_an_hourly_allowance_comes_back_after_an_hour(database):
    now, visitor = 0, Visitor("ann", local=False)
    quotas = Quotas(Limits(hourly_runs=1), database, lambda: now)
    quotas.spend(visitor, "hourly_runs")
    now = 3599
    with pytest.raises(InputError):
        quotas.spend(visitor, "hourly_runs")
    now = 3600
    quotas.spend(visitor, "hourly_runs")


@pytest.mark.parametrize("text", ["chat=5", "chats", "chats=-1", "chats=many"])
def test_a_misspelt_limit_is_refused(text):
    with pytest.raises(InputError, match="Bad limit"):
        Limits.parse(text)


@pytest.fixture
def gated(service_with, database):
    def gated(model=None, toolbox=None, **terms):
        service, terms = service_with(model), Terms(**terms)
        gate = FairGate(service, Quotas(terms.limits, database), terms)
        service.resources = replace(
            service.resources, gate=gate, toolbox=toolbox or service.resources.toolbox
        )
        return service

    return gated


@pytest.mark.parametrize(("limit", "told"), [("run_seconds=0", "0 seconds"), ("run_tokens=5", "5 tokens")])
def test_a_run_past_the_cap_is_paused_with_a_note_and_can_be_resumed(gated, limit, told):
    model = Scripted(Coder=code(RIGHT), Critic="Thinking...")
    chat = gated(model, limits=Limits.parse(limit)).new_chat("Double", "a stranger")
    chat.send(TASK)
    assert chat.wait(30)
    assert chat.log.run.stopped.state == "paused"
    assert any(isinstance(event, Noted) and told in event.text for event in chat.log.events)
    chat.resume()
    assert chat.running


def test_the_command_lines_chats_have_no_limits(gated):
    limits = Limits(**dict.fromkeys(Limits.__struct_fields__, 0))
    chat = gated(Scripted(Coder=code(RIGHT)), limits=limits).new_chat("Double")
    chat.send(TASK)
    assert chat.wait(30)
    assert chat.log.run.ended


def test_a_full_database_takes_no_more_runs(gated):
    with pytest.raises(InputError, match="stored the 0 MB"):
        gated(limits=Limits(database_megabytes=0)).new_chat("x", "a stranger").send(TASK)


def test_a_stranger_cannot_name_a_model(gated):
    service = gated()
    with pytest.raises(InputError, match="does not offer the model 'some/other'"):
        service.new_chat("x", "a stranger").send(
            TASK, team=preset("single").replace(selector_model="some/other")
        )
    assert service.store.count() == 0


def test_a_stranger_gets_no_run_where_agents_may_browse_private_addresses(gated, checker):
    service = gated(
        toolbox=Toolbox(builtin_tools(checker, "anysearch", allow_private=True)), browses_private=True
    )
    with pytest.raises(InputError, match="private addresses"):
        service.new_chat("x", "a stranger").send(TASK)


def test_the_queue_goes_round_the_visitors_and_stop_leaves_it(gated):
    free = Event()
    service = gated(Scripted(Coder=lambda request: free.wait(30) and code(RIGHT)), runs_at_once=1)
    gate, chats = service.resources.gate, []
    for owner in "busy", "busy", "busy", "busy", "late":
        chats.append(service.new_chat("x", owner))
        chats[-1].send("Write double(n).", team=preset("single"))
        until(lambda: gate.queue.working + len(gate.queue.waiting) == len(chats))
    assert [gate.place(chat.id) for chat in chats] == [None, 1, 3, 4, 2]
    stopped = chats.pop(2)
    stopped.pause()
    assert stopped.wait(30)
    assert stopped.log.run.stopped.state == "paused"
    free.set()
    assert all(chat.wait(30) for chat in chats)
    assert [chat.owner for chat in sorted(chats, key=lambda chat: chat.log.run.stopped.at)][2] == "late"
    assert gate.queue.working == 0
