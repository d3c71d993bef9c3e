"""What strangers are not told, and what the operator is."""

import io
import json
import logging
import os
import subprocess
import sys
import time
from base64 import b64decode
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace
from zipfile import ZipFile

import pytest
import requests
from markupsafe import escape
from prometheus_client.parser import text_string_to_metric_families

from greenroom.core.breaker import Breaker
from greenroom.core.engine.store import ChatInfo
from greenroom.core.log.events import Called, ToolDone
from greenroom.core.models.base import ModelStatus
from greenroom.core.tools.base import Output
from greenroom.serving import hidden_settings
from greenroom.settings import Settings
from greenroom.storage import retention
from greenroom.storage.database import Database
from greenroom.ui.hosting.logs import JsonLines
from greenroom.ui.hosting.redaction import Redaction, hidden_folders
from greenroom.ui.hosting.terms import Limits
from greenroom.ui.server.actions import download
from greenroom.wiring import build_service
from tests.conftest import until
from tests.fake_server import FakeServer, refusal
from tests.scripted import RIGHT, Scripted, code
from tests.test_docs import text
from tests.ui.stage import TASK, Script, Stage
from tests.ui.steps import zipped

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]


def test_no_reply_to_a_stranger_names_the_model_server_or_a_folder(stage, monkeypatch):
    folder = str(stage.service.store._database.path.parent)
    monkeypatch.setattr(stage.model, "reply", lambda body: refusal(403, f"Cannot open {folder}/weights"))
    call = stage.client()
    id = call("chat.send", text=TASK)["id"]
    chat = stage.service.chat(id)
    assert chat.wait(30)
    assert stage.model.url in chat.log.run.stopped.reason  # for the operator
    replies = [call("chat.watch", id=id), call("api.look", id=id, seen=0)]
    replies += [call("chat.export", id=id, format=format) for format in ("md", "json", "html")]
    assert all("address hidden" in str(reply) for reply in replies)
    replies += [call("trace.watch", id=id), call("trace.steps", id=id, row=0)]
    backup = ZipFile(io.BytesIO(b64decode(call("history.back_up")["data"])))
    replies += map(backup.read, backup.namelist())
    routes = "", "config", "gradio_api/info", "healthz", "openapi.json", "manifest.json"
    replies += [call("status.look"), *(requests.get(f"{stage.url}/{route}").text for route in routes)]
    for secret in stage.model.url.split("/")[2], folder, str(ROOT), sys.prefix:
        assert [reply for reply in replies if secret in str(reply)] == []


def test_redaction_sees_through_escaping_and_into_zips(tmp_path, monkeypatch):
    folder = tmp_path / "R&D_模型" / "small"
    folder.mkdir(parents=True)
    monkeypatch.setenv("GREENROOM_API_KEY", "a-long-enough-key")
    hidden = hidden_settings(Settings(model=str(folder), search="http://search.internal:8888"))
    model = SimpleNamespace(status=ModelStatus("/srv/models/served.gguf", "ready"))
    redaction = Redaction(hidden, SimpleNamespace(model=lambda name: model, model_menu=()))
    said = f"{folder} a-long-enough-key SearXNG at search.internal /srv/models/served.gguf /usr/bin/env"
    clean = "small *** SearXNG served.gguf /usr/bin/env"
    for spelling in said, escape(said), json.dumps(said)[1:-1], said.replace("_", r"\_"):
        assert redaction.reply({"nested": [{"text": spelling}]}) == {"nested": [{"text": clean}]}
    reply = redaction.reply(download("files.zip", zipped({"a.txt": said.encode(), "b.png": b"\x89\xff"})))
    archive = ZipFile(io.BytesIO(b64decode(reply["data"])))
    assert [archive.read(name) for name in archive.namelist()] == [clean.encode(), b"\x89\xff"]


def test_a_cache_of_models_is_hidden_wherever_the_operator_keeps_it(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HOME", str(tmp_path / "models"))
    assert hidden_folders()[str(tmp_path / "models")] == "…"


def test_metrics_need_the_token_and_count_what_happened(stage):
    def figures():
        page = requests.get(f"{stage.url}/metrics", headers={"Authorization": "Bearer let-me-see"}).text
        samples = (sample for family in text_string_to_metric_families(page) for sample in family.samples)
        return {
            " ".join([each.name.removeprefix("greenroom_"), *each.labels.values()]): each.value
            for each in samples
        }

    assert requests.get(f"{stage.url}/metrics").status_code == 403
    before = figures()
    chat = stage.service.chat(stage.client()("chat.send", text=TASK)["id"])
    assert chat.wait(30)
    made_up = ToolDone("key", "Coder", "a visitor's word", Output("No such tool", failed=True), 0.1)
    stage.service.resources.observe(ChatInfo("id", "owner", "title"), made_up)
    breaker = Breaker("A service", failures=1)
    with pytest.raises(OSError), breaker.guard(OSError):
        raise OSError
    grown = {name: value - before.get(name, 0) for name, value in figures().items()}
    assert grown["runs_started_total"] == grown["runs_stopped_total ended verified"] == 1
    assert grown["turns_total"] == 3
    assert grown["model_call_seconds_count"] == sum(isinstance(event, Called) for event in chat.log.events)
    assert grown["tokens_total completion"] == chat.log.usage.completion_tokens
    assert grown["tool_errors_total unknown"] == 1
    assert figures()["open_breakers"] >= 1


def test_health_tells_of_the_model(stage):
    assert requests.get(f"{stage.url}/healthz").json() == {"status": "ok", "model": "ready"}


def test_a_logged_exception_keeps_its_place_and_loses_its_words():
    words = "private"
    try:
        raise ValueError(words)
    except ValueError:
        record = logging.LogRecord("library", logging.ERROR, "lib.py", 7, f"Got {words}", (), sys.exc_info())
    line = JsonLines().format(record)
    assert words not in line
    assert json.loads(line)["error"] == "ValueError"
    assert __file__ in json.loads(line)["traceback"][0]


def test_old_chats_expire_and_visitors_are_told(stage, service_with, database, monkeypatch):
    assert "7 days" in stage.client()("status.look")["terms"]
    service = service_with(Scripted(Coder=code(RIGHT)))
    chat = service.new_chat("Old", "a stranger")
    chat.send("Write double(n).")
    assert chat.wait(30)
    monkeypatch.setattr(retention, "time", SimpleNamespace(time=lambda: time.time() + 8 * retention.DAY))
    with retention.expiring(service, database, 0):
        assert service.store.count() == 1
    with retention.expiring(service, database, 7):
        until(lambda: service.store.count() == 0)


def test_the_table_of_limits_is_the_products():
    rows = [line.split("|")[1:4] for line in text("docs/public.md").splitlines() if line.startswith("| `")]
    stated = {}
    for name, each, total in ([cell.strip(" `").replace(",", "") for cell in row] for row in rows):
        if each.isdecimal():
            stated |= {name: int(each)} | ({f"total_{name}": int(total)} if total else {})
    assert stated == {name: getattr(Limits(), name) for name in Limits.__struct_fields__}


def test_sigterm_leaves_running_and_queued_runs_resumable_and_the_log_holds_no_text(tmp_path):
    script = Script()
    with FakeServer(script) as model:
        command = [sys.executable, "app.py", "--port", "0", "--base-url", model.url, "--data-dir", tmp_path]
        variables = {"PUBLIC": "1", "RUNS_AT_ONCE": "1", "NO_MEMORY": "1", "API_KEY": "private-key"}
        env = os.environ | {f"GREENROOM_{name}": value for name, value in variables.items()}
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        with subprocess.Popen(command, cwd=ROOT, env=env, text=True, **pipes) as server:
            try:
                url = server.stdout.readline().split()[3]
                call = Stage(url, None, script, model).client()
                ids = [call("chat.send", text=f"{TASK}\nslowly, private", options={"team": "single"})["id"]]
                until(lambda: call("api.look", id=ids[0], seen=0)["writing"])
                ids.append(call("chat.send", text=TASK, options={"team": "single"})["id"])
                until(lambda: call("api.look", id=ids[1], seen=0)["place"] == 1)
                # Gradio prints the arguments of a call that has too few, and fails on an unknown component.
                short = {"data": ["private"], "fn_index": 0, "session_hash": "x"}
                requests.post(f"{url}/gradio_api/queue/join", json=short)
                lost = {"data": "", "component_id": 999, "fn_name": "act", "session_hash": "x"}
                assert requests.post(f"{url}/gradio_api/component_server", json=lost).status_code == 500
                server.terminate()
                log = server.communicate(timeout=30)[1]
            finally:
                server.kill()
        assert server.returncode == 0
        assert "private" not in log
        lines = list(map(json.loads, log.splitlines()))
        assert {line["chat"] for line in lines if line.get("state") == "paused"} == set(ids)
        assert [line["error"] for line in lines if "error" in line] == ["KeyError"]

        script.gate.set()
        settings = Settings(base_url=model.url, data_dir=str(tmp_path), no_memory=True)
        with closing(Database(settings.database)) as database:
            for chat in map(build_service(settings, database).chat, ids):
                chat.resume()
                assert chat.wait(30)
                assert chat.log.run.stopped.result.status == "verified"
