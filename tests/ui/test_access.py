"""Who may do what, through the HTTP API that the page's script uses."""

import secrets

import pytest
import requests
from starlette.requests import HTTPConnection

from greenroom.core.engine.store import LOCAL
from greenroom.core.errors import InputError
from greenroom.core.sandbox.sandbox import Sandbox
from greenroom.core.sandbox.selftest import SandboxStatus
from greenroom.ui.hosting.visitor import identify
from greenroom.ui.server.guard import MAX_REQUEST_BYTES
from tests.ui.stage import TASK, staged

pytestmark = pytest.mark.slow

NOT_DIRECT = [
    {"X-Forwarded-For": "127.0.0.1"},
    {"Forwarded": "for=127.0.0.1"},
    {"Via": "1.1 proxy"},
    {"Host": "greenroom.example"},
    {"Origin": "http://greenroom.example"},
]


def cli_chat(stage):
    chat = stage.service.new_chat("From the terminal", LOCAL)
    chat.send(TASK)
    assert chat.wait(30)
    return chat.id


def test_no_action_reaches_another_visitors_chat(stage):
    owner, stranger = stage.client(), stage.client()
    id = owner("chat.send", text=TASK)["id"]
    attempts = {
        "watch": {},
        "earlier": {"before": 5},
        "send": {"text": "Hello"},
        "accept": {"apply": True},
        "apply": {},
        "undo": {},
        "end": {},
        "answer": {"values": {"double(3)": "6"}},
        "stop": {},
        "resume": {},
        "choose": {"option": "Allow", "question": "key", "seen": 1},
        "workspace": {},
        "export": {"format": "json"},
    }
    for action, arguments in attempts.items():
        assert stranger(f"chat.{action}", id=id, **arguments) == {"refused": f"There is no chat {id!r}."}
    assert id not in stranger("history.recent")["html"]
    assert id in owner("history.recent")["html"]


def test_an_answer_to_an_earlier_runs_question_allows_nothing(stage):
    call = stage.client()
    id = call("chat.send", text="Keep a note.", options={"team": "react"})["id"]
    chat = stage.service.chat(id)
    assert chat.wait(30)
    answer = {"option": "Allow", "question": chat.log.run.question.key, "seen": len(chat.log.events)}
    assert call("chat.choose", id=id, **answer) == {}
    assert chat.wait(30)
    call("chat.send", id=id, text="Keep a note, again.")
    assert chat.wait(30)
    assert chat.log.run.question.key == answer["question"]
    assert "moved on" in call("chat.choose", id=id, **answer)["refused"]


def test_no_action_reaches_another_visitors_comparison(stage):
    owner, stranger = stage.client(), stage.client()
    id = owner("compare.compare", text=TASK, arms=["single", "single"])["id"]
    attempts = {"watch": {}, "stop": {}, "resume": {}, "delete": {}, "export": {"format": "csv"}}
    for action, arguments in attempts.items():
        assert "There is no comparison" in stranger(f"compare.{action}", id=id, **arguments)["refused"]
    assert id not in stranger("compare.recent", kind="comparison")["html"]
    assert id in owner("compare.recent", kind="comparison")["html"]


def test_a_chat_that_is_being_scored_can_only_be_read(stage):
    call = stage.client()
    id = call("compare.benchmark", arms=["single"], limit=1)["id"]
    while (look := call("compare.watch", id=id, task=0))["running"]:
        pass
    [chat] = look["chats"]
    assert call("chat.watch", id=chat)["state"] == "ended"
    assert "can only be read" in call("chat.send", id=chat, text="A hint")["refused"]


def test_no_action_reaches_another_visitors_lessons(stage):
    owner, stranger = stage.client(), stage.client()
    owner("memory.note", text="Mine alone")
    id = int(owner("memory.search")["html"].split('data-id="')[1].split('"')[0])
    assert "refused" in stranger("memory.edit", id=id, text="Theirs")
    stranger("memory.delete", id=id)
    stranger("memory.forget")
    assert stranger("memory.export")["text"] == "[]"
    assert "Mine alone" in owner("memory.export")["text"]


def test_only_a_direct_loopback_visitor_shares_the_command_lines_things(stage):
    id = cli_chat(stage)
    assert id in stage.client()("history.recent")["html"]
    assert "refused" not in stage.client()("memory.search", cli=True)
    for headers in NOT_DIRECT:
        call = stage.client(**headers)
        assert id not in call("history.recent")["html"], headers
        assert "refused" in call("chat.watch", id=id)
        assert "refused" in call("memory.search", cli=True)


def test_a_public_server_shows_the_command_lines_chats_to_nobody(tmp_path):
    with staged(tmp_path, public=True) as stage:
        assert "refused" in stage.client()("chat.watch", id=cli_chat(stage))


def visitor_from(peer, token="a" * 64, **headers):
    headers = [(name.replace("_", "-").encode(), value.encode()) for name, value in headers.items()]
    request = HTTPConnection({"type": "http", "client": (peer, 1), "headers": headers})
    return identify(token, None, request, public=False)


def test_a_visitor_from_another_machine_is_not_local():
    assert visitor_from("::1", host="[::1]:7860").local
    assert not visitor_from("192.0.2.1", host="localhost:7860").local


@pytest.mark.parametrize(
    ("peer", "headers", "address"),
    [
        ("10.0.0.7", {}, "10.0.0.7"),
        ("::ffff:10.0.0.7", {}, "10.0.0.7"),
        ("2001:db8::1:2", {}, "2001:db8::/64"),
        ("10.0.0.7", {"x_forwarded_for": "10.9.9.9, 10.0.0.7"}, "10.0.0.7"),  # told by a trusted proxy
        ("10.0.0.1", {"x_forwarded_for": "10.0.0.7"}, ""),  # the peer is itself a proxy
        ("127.0.0.1", {}, ""),
        ("100.128.0.1", {"x_forwarded_for": "10.0.0.7"}, "100.128.0.1"),  # a made-up header
    ],
)
def test_an_address_counts_only_where_it_is_the_visitors_own(peer, headers, address):
    assert visitor_from(peer, **headers).address == address


@pytest.mark.parametrize("token", ["", LOCAL, "a" * 63])
def test_a_token_that_could_be_guessed_is_refused(token):
    with pytest.raises(InputError, match="identity"):
        visitor_from("127.0.0.1", token)


def test_unsandboxed_execution_is_for_the_local_visitor_alone(stage, monkeypatch):
    token = secrets.token_hex(32)  # one owner, as an account is, who also calls through a proxy
    monkeypatch.setattr(secrets, "token_hex", lambda size: token)
    here, away = stage.client(), stage.client(Via="1.1 proxy")
    monkeypatch.undo()
    monkeypatch.setattr(Sandbox, "status", SandboxStatus("unsandboxed", ""))
    id = here("chat.send", text=f"{TASK}\nslowly", options={"team": "single"})["id"]
    refusals = [away("chat.send", id=id, text="Join in.", checks="assert double(0) == 0")]
    here("chat.stop", id=id)
    assert stage.service.chat(id).wait(30)
    refusals += [
        away("chat.resume", id=id),
        away("chat.send", text=TASK),
        away("chat.fork", id=id, at=1, text=TASK),
        away("compare.compare", text=TASK, arms=["single", "single"]),
        away("compare.benchmark", arms=["single"], limit=1),
    ]
    assert [each for each in refusals if "without a sandbox" not in each.get("refused", "")] == []


@pytest.mark.parametrize(
    ("action", "arguments", "cause"),
    [
        ("chat.send", {"text": " "}, "The task is empty"),
        ("chat.send", {"text": 5}, "$.text"),
        ("chat.send", {"text": "x" * 100_001}, "the limit is 100,000"),
        ("chat.send", {"text": "x", "options": {"team": "../x"}}, "Unknown team"),
        ("chat.send", {"text": "x", "options": {"team": "single", "turns": 0}}, "$.options.turns"),
        ("chat.send", {"text": "x", "files": [{"name": "a.txt", "data": "/w=="}]}, "a.txt cannot be read"),
        ("chat.send", {"text": "x", "files": [{"name": "", "data": ""}] * 21}, "the limit is 20"),
        ("compare.benchmark", {"arms": ["single"] * 201}, "<= 200 - at `$.arms`"),
        ("chat.watch", {"id": "\ud800"}, "There is no chat"),
        ("chat._open", {"id": "x"}, "There is no action"),
        ("compare.benchmark", {"arms": []}, "at least one task and one arm"),
        ("memory.delete", {"id": 2**70}, "$.id"),
    ],
)
def test_bad_input_is_refused_with_its_cause(stage, action, arguments, cause):
    assert cause in stage.client()(action, **arguments)["refused"]


def test_the_page_may_load_nothing_from_another_host(stage):
    assert requests.get(stage.url).headers["Content-Security-Policy"].startswith("default-src 'self';")
    assert requests.get(f"{stage.url}/config").json()["analytics_enabled"] is False


def test_only_the_pages_own_calls_are_served(stage):
    api = f"{stage.url}/gradio_api"
    assert requests.post(f"{api}/upload", files={"files": ("a.txt", b"a")}).status_code == 404
    assert requests.post(f"{api}/component_server", data="{}").status_code == 415
    for headers, status in [({"Sec-Fetch-Site": "cross-site"}, 403), ({}, 400)]:
        assert requests.post(f"{api}/component_server", json={}, headers=headers).status_code == status
    oversized = requests.Request("POST", f"{api}/component_server", json={}).prepare()
    oversized.headers["Content-Length"] = str(MAX_REQUEST_BYTES + 1)
    with requests.Session() as session:
        assert session.send(oversized).status_code == 413
