"""The command line as a person, a pipe and a signal meet it."""

import io
import json
import os
import pty
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing, suppress
from pathlib import Path
from types import SimpleNamespace

import pytest

from greenroom import Greenroom, InputError
from tests.conftest import until
from tests.fake_server import Raw, event
from tests.projects import shop as bug
from tests.scripted import RIGHT, TASK, code, happy_team
from tests.ui.stage import Stage

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[1]
COMMAND = sys.executable, "-m", "greenroom"


def with_coder(reply):
    return lambda body: reply if "You are Coder" in body["messages"][0]["content"] else happy_team(body)


def test_a_terminal_gets_colour_and_no_escape_of_the_models(server, tmp_path):
    (file := tmp_path / "my_file.py").write_text("def double(n):\n    return n\n")
    server.reply = with_coder("\x1b]0;owned\x07\n" + code(RIGHT))
    ours, theirs = pty.openpty()
    arguments = "run", TASK, "--file", str(file), "--mode", "change"
    environment, shown = os.environ | {"TERM": "xterm", "NO_COLOR": ""}, b""
    with subprocess.Popen([*COMMAND, *arguments], stdout=theirs, stderr=theirs, cwd=ROOT, env=environment):
        os.close(theirs)
        with suppress(OSError):
            while piece := os.read(ours, 4096):
                shown += piece
    assert b"\x1b[92m+    return n * 2" in shown
    assert b"my_file.py" in shown
    assert (b"\x1b]0" in shown, b"```" in shown) == (False, False)


def test_a_pipe_gets_plain_text_and_an_export_no_escape_codes(greenroom, server, tmp_path):
    (file := tmp_path / "my_file.py").write_text("def double(n):\n    return n\n")
    server.reply = with_coder("\x1b[2J" + code(RIGHT))
    printed = greenroom("run", TASK, "--file", str(file), "--mode", "change").out
    assert ("Attached: my_file.py" in printed, "\\_" in printed, "\x1b" in printed) == (True, False, False)
    exported = greenroom("export", greenroom("list", "--json")[0]["id"]).out
    assert ("\x1b" in exported, "Team: code-review" in exported, "    return n\n" in exported) == (
        False,
        True,
        True,
    )


def test_a_piped_diff_is_reviewed(greenroom, server, monkeypatch):
    diff = b"diff --git a/a.py b/a.py\n--- a/a.py\n+++ b/a.py\n@@ -1 +1 @@\n-LIMIT = 1\n+LIMIT = -1\n"
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(diff)))
    server.reply = with_coder(json.dumps({"findings": ["The limit is negative."]}))
    result = greenroom("run", "Review this.", "--mode", "review", "--file", "-", "--json")["result"]
    assert "The limit is negative." in result["text"]
    assert all("+LIMIT = -1" in str(body["messages"]) for body in server.requests)
    assert "is empty" in greenroom("run", "Review this.", "--file", "-", status=2).err


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_the_run_paused(greenroom, server, sent):
    server.reply = lambda body: Raw([event(content="Hm"), 30])
    restore = (
        "import signal; signal.signal(signal.SIGINT, signal.default_int_handler); import greenroom.__main__"
    )
    with subprocess.Popen([sys.executable, "-c", restore, "run", TASK], cwd=ROOT) as process:
        until(lambda: server.requests)
        process.send_signal(sent)
    assert [chat["status"] for chat in greenroom("list", "--json")] == ["paused"]


def test_a_backup_of_a_damaged_database_says_so(greenroom, tmp_path):
    greenroom("run", TASK)
    with closing(sqlite3.connect(file := tmp_path / "data/greenroom.db")) as db:
        (page,) = db.execute("SELECT rootpage FROM sqlite_master WHERE name = 'events'").fetchone()
    with file.open("r+b") as opened:
        opened.seek((page - 1) * 4096)
        opened.write(b"\xff" * 100)
    assert "is damaged" in greenroom("backup", str(tmp_path / "copy.db"), status=1).err


def test_the_version_is_told(greenroom, capsys):
    with pytest.raises(SystemExit):
        greenroom("--version")
    assert capsys.readouterr().out.startswith("greenroom 0.")


@pytest.mark.parametrize(("file", "head"), [("greenroom.toml", ""), ("pyproject.toml", "[tool.greenroom]\n")])
def test_a_project_keeps_its_team_and_its_test_command_and_no_server(greenroom, server, shop, file, head):
    command = ".venv/bin/python -m pytest -k total"
    (shop / file).write_text(f'{head}team = "single"\ntest = "{command}"\n')
    server.reply = with_coder(bug.RIGHT)
    done = greenroom("run", bug.TASK, "--project", str(shop), "--mode", "change", "--json")
    assert (done["events"][0]["team"]["name"], done["result"]["report"]["command"]) == ("single", command)
    (shop / file).write_text(f'{head}base_url = "http://127.0.0.1:1"\n')
    assert "may set only" in greenroom("run", bug.TASK, "--project", str(shop), status=2).err


def test_python_renames_searches_imports_deletes_and_measures(server, tmp_path):
    (suite := tmp_path / "tasks.csv").write_text("task,checks\nWrite double(n).,assert double(2) == 4\n")
    with Greenroom() as room:
        chat = room.run("Write double(n).", checks=["assert double(4321) == 8642"]).id
        room.rename(chat, "Twice")
        assert [each.title for each in room.search("8642")] == ["Twice"]
        (file := tmp_path / "chat.json").write_text(room.export(chat, "json"))
        room.delete(chat)
        with pytest.raises(InputError):
            room.wait(chat)
        assert room.import_file(file).chats == 1
        assert room.bench(suite, arms=["single"]).arms["single"].solved == 1


def test_a_program_serves_the_page_with_its_own_tool_behind_a_desktops_proxy(server, dead_address):
    program = (
        "from greenroom import Greenroom, tool\n"
        "@tool\ndef my_count(text: str) -> int:\n    'Count.'\n    return 1\n"
        "Greenroom(tools=[my_count]).serve(port=0)"
    )
    proxies = {"http_proxy": f"http://{dead_address}", "all_proxy": f"socks://{dead_address}"}
    environment = os.environ | proxies | {"no_proxy": "", "NO_PROXY": ""}
    command = sys.executable, "-uc", program
    with subprocess.Popen(command, stdout=subprocess.PIPE, cwd=ROOT, env=environment, text=True) as process:
        try:
            call = Stage.client(SimpleNamespace(url=process.stdout.readline().split()[-1]))
            assert "my_count" in str(call("teams.open", name="react"))
        finally:
            process.terminate()
    assert process.returncode == 0
