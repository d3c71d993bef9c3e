"""The API, through the real gradio_client; and the login."""

import json
import secrets
from types import SimpleNamespace

import httpx
import pytest
import requests
from gradio_client import Client
from gradio_client.exceptions import AppError

from greenroom.core.errors import InputError
from greenroom.ui.hosting import logins
from greenroom.ui.hosting.terms import Limits
from greenroom.ui.hosting.users import parse_users, read_users
from tests.conftest import until
from tests.test_docs import blocks, text
from tests.ui.stage import RIGHT, TASK, staged

pytestmark = pytest.mark.slow


def client_of(stage, **options):
    options = options or {"headers": {"X-Greenroom-Token": secrets.token_hex(32)}}
    return Client(stage.url, verbose=False, analytics_enabled=False, **options)


def test_the_documented_example_runs(stage, capsys, monkeypatch):
    monkeypatch.setenv("HF_HUB_DISABLE_TELEMETRY", "1")
    monkeypatch.setattr(Client, "_telemetry_thread", lambda client: None)
    example = blocks("docs/http-api.md", "python")[0]
    exec(example.replace("http://127.0.0.1:7860", stage.url), {})
    printed = capsys.readouterr().out
    assert f"````text\n{printed[printed.index('user: ') :]}````" in text("docs/http-api.md")


def test_a_run_is_followed_stopped_resumed_and_followed_up(stage):
    client, files = client_of(stage), {"path": "注释", "notes.txt": "Keep it short."}
    chat = client.predict(f"{TASK}\nslowly", team="single", files=files, api_name="/start")
    job = client.submit(chat, api_name="/follow")
    until(lambda: any("def double" in each["content"] for u in job.outputs() for each in u["writing"]))
    with pytest.raises(AppError, match="1 open streams"):
        client.predict(chat, api_name="/follow")
    client.predict(chat, api_name="/stop")
    assert job.result()["state"] == "paused"
    stage.script.gate.set()
    client.predict(chat, api_name="/resume")
    assert client.predict(chat, api_name="/follow")["result"]["code"] == RIGHT
    assert client.predict("Again.", chat=chat, api_name="/start") == chat
    assert "Again." in client.predict(chat, "md", api_name="/transcript")
    assert stage.service.chat(chat).log.files["path"].decode() == "注释"


def test_the_api_keeps_the_pages_rules(stage):
    owner, stranger = client_of(stage), client_of(stage)
    chat = owner.predict(TASK, team="single", api_name="/start")
    for endpoint in "/follow", "/stop", "/resume", "/transcript":
        with pytest.raises(AppError, match="There is no chat"):
            stranger.predict(chat, api_name=endpoint)
    with pytest.raises(AppError, match="There is no chat"):
        stranger.predict("Hello", chat=chat, api_name="/start")
    with pytest.raises(AppError, match="the limit is 100,000"):
        stranger.predict("x" * 100_001, api_name="/start")
    with pytest.raises(httpx.HTTPStatusError, match="413"):
        stranger.predict("x" * 3_000_000, api_name="/start")
    with pytest.raises(AppError, match="X-Greenroom-Token"):
        client_of(stage, headers={}).predict(TASK, api_name="/start")


def join(stage, token, session, endpoint, *data):
    call = {"data": data, "fn_index": ["start", "follow"].index(endpoint), "session_hash": session}
    return requests.post(
        f"{stage.url}/gradio_api/queue/join", json=call, headers={"X-Greenroom-Token": token}
    )


def first_reply(stage, token, session):
    """Then the connection is dropped."""
    address = f"{stage.url}/gradio_api/queue/data?session_hash={session}"
    with requests.get(address, headers={"X-Greenroom-Token": token}, stream=True) as stream:
        messages = (json.loads(line.removeprefix(b"data:")) for line in stream.iter_lines() if line)
        return next(each for each in messages if each["msg"] not in ("estimation", "process_starts"))


def test_a_stream_opens_only_for_the_caller(stage):
    owner, stranger = secrets.token_hex(32), secrets.token_hex(32)
    assert join(stage, owner, "known", "start", "", "", "", None, "").ok
    assert first_reply(stage, stranger, "known")["session_not_found"]
    assert "The task is empty" in first_reply(stage, owner, "known")["output"]["error"]


def test_a_follower_who_leaves_gives_the_stream_back(stage):
    token = secrets.token_hex(32)
    join(stage, token, "start", "start", f"{TASK}\nslowly", "", "single", None, "")
    [chat] = first_reply(stage, token, "start")["output"]["data"]

    def follows():
        session = secrets.token_hex(4)
        join(stage, token, session, "follow", chat)
        return first_reply(stage, token, session)["msg"] == "process_generating"

    assert follows()
    until(follows)
    assert chat in stage.service.running()


def test_an_argument_of_the_wrong_type_is_named(stage):
    client = client_of(stage)
    for name, value in {"checks": ["assert f(1)"], "team": 3, "files": ["a.py"], "chat": False}.items():
        with pytest.raises(AppError, match=f"Wrong argument: `?{name}"):
            client.predict(TASK, **{name: value}, api_name="/start")


def test_the_api_opens_no_way_to_a_file(stage):
    file = {"path": "a.txt", "meta": {"_type": "gradio.FileData"}}
    join(stage, token := secrets.token_hex(32), "file", "start", TASK, "", "", file, "")
    assert "Wrong argument: files" in first_reply(stage, token, "file")["output"]["error"].replace("`", "")
    for route in "cancel", "upload", "call/start", "run/start":
        assert requests.post(f"{stage.url}/gradio_api/{route}", json={}).status_code == 404


def test_a_login_closes_every_route_and_chats_follow_the_account(tmp_path):
    with staged(tmp_path, public=True, users={"ann": "first", "波": "密码"}) as stage:
        for route in "config", "gradio_api/info", "gradio_api/queue/data?session_hash=x":
            assert requests.get(f"{stage.url}/{route}").status_code == 401
        for route in "component_server", "queue/join":
            call = {"data": [], "fn_index": 0, "session_hash": "x"}
            assert requests.post(f"{stage.url}/gradio_api/{route}", json=call).status_code == 401
        assert "composer" not in requests.get(stage.url).text
        assert requests.get(f"{stage.url}/healthz").ok
        with pytest.raises(ValueError, match="Could not login"):
            client_of(stage, auth=("ann", "wrong"))

        ann = client_of(stage, auth=("ann", "first"))
        chat = ann.predict(TASK, team="single", api_name="/start")
        assert json.loads(ann.predict(chat, api_name="/transcript"))["id"] == chat
        with pytest.raises(AppError, match="There is no chat"):
            client_of(stage, auth=("波", "密码")).predict(chat, api_name="/transcript")
        cookies = requests.post(f"{stage.url}/login", {"username": "ann", "password": "first"}).cookies
        browser = stage.client(Cookie="; ".join(map("=".join, cookies.items())))
        assert chat in browser("history.recent")["html"]
        assert "signed in as ann" in browser("status.look")["terms"]


def test_failed_logins_shut_their_address_out_for_a_minute(tmp_path, monkeypatch):
    now = 1
    monkeypatch.setattr(logins, "time", SimpleNamespace(monotonic=lambda: now))
    with staged(tmp_path, public=True, users={"ann": "first"}, limits=Limits(failed_logins=2)) as stage:

        def sign_in(password, address="192.0.2.1"):
            form, headers = {"username": "ann", "password": password}, {"X-Forwarded-For": address}
            return requests.post(f"{stage.url}/login", form, headers=headers).status_code

        assert [sign_in(each) for each in ("first", "a", "first", "b", "first")] == [200, 400, 200, 400, 429]
        assert sign_in("first", "192.0.2.2") == 200
        now += 60
        assert sign_in("first") == 200


def test_a_users_file_is_read_as_windows_saves_it(tmp_path):
    path = tmp_path / "users.txt"
    path.write_bytes("\ufeffann:a:b \r\n\r\n# guests\r\n波:密码".encode())
    assert read_users(path) == {"ann": "a:b", "波": "密码"}
    for encoding in "utf-16", "utf-16-le":
        path.write_text("ann:secret\n", encoding=encoding)
        with pytest.raises(InputError, match="UTF-8"):
            read_users(path)


@pytest.mark.parametrize("text", ["", "# nobody", "hunter2", "ann:", "ann:hunter2\nann:hunter2"])
def test_a_mistake_among_the_users_is_refused_without_quoting_it(text):
    with pytest.raises(InputError) as refused:
        parse_users(text, "users.txt")
    assert "hunter2" not in str(refused.value)


def test_text_is_not_decoded_again_by_its_coding_line(stage):
    source = "# coding: latin-1\nNAME = 'café'\n"
    client = client_of(stage)
    chat = client.predict(TASK, team="single", files={"names.py": source}, mode="change", api_name="/start")
    client.predict(chat, api_name="/follow")
    assert "café" in json.loads(client.predict(chat, api_name="/transcript"))["result"]["code"]
