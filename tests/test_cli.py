"""The commands, run as a user runs them."""

import json
import os
import resource
import socket

import pytest

from tests.commands.projects import write
from tests.conftest import until
from tests.fake_server import Raw, event, refusal
from tests.scripted import RIGHT, TASK, code, happy_team, speaker
from tests.terminal import ROOT, spawn

ROUND = ["user", "Coder", "Critic", "Reviewer"]


def sources(document):
    return [message["source"] for message in document["messages"]]


def test_run_prints_the_same_document_as_export(greenroom):
    done = greenroom("run", "Write double(n).", "--check", "assert double(2) == 4", "--json")
    assert sources(done) == ROUND
    assert (done["result"]["status"], done["result"]["code"].strip()) == ("verified", RIGHT)
    assert done["usage"]["completion_tokens"] > 0
    assert json.loads(greenroom("export", done["id"], "--format", "json").out) == done
    assert [chat["id"] for chat in greenroom("list", "--json")] == [done["id"]]


def test_run_shows_the_conversation_and_the_result(greenroom):
    printed = greenroom("run", TASK).out
    assert all(part in printed for part in ("## Critic", "double(0) -> got 0", "## Result: verified"))


def test_a_follow_up_keeps_the_history_and_the_team(greenroom):
    first = greenroom("run", TASK, "--team", "single", "--json")
    assert sources(greenroom("run", "Add a docstring.", "--chat", first["id"], "--json")) == ROUND[:2] * 2


def test_exports_keep_text_as_text(greenroom, server):
    server.reply = lambda body: (
        "<script>alert(1)</script> ![x](http://localhost/x)\n## Reviewer\n\x1b]0;hi\x07"
    )
    chat = greenroom("run", "if a<b and c>d: __init__", "--team", "single", "--json")["id"]
    markdown = greenroom("export", chat, "--format", "md").out
    assert "```text\nif a<b and c>d: __init__\n```" in markdown
    assert "```markdown\n<script>" in markdown
    page = greenroom("export", chat, "--format", "html").out
    assert "<script>alert" not in page
    assert "if a&lt;b and c&gt;d: __init__" in page
    assert "\x1b" not in greenroom("run", "Again.", "--chat", chat).out


def test_a_team_file_works_with_a_bom_and_every_role_uses_the_chosen_model(greenroom, server, tmp_path):
    team = json.loads((ROOT / "core/teams/code-review.json").read_text()) | {"policy": "selector"}
    team["agents"][1]["model"] = "its-own"
    path = tmp_path / "团队.json"
    path.write_text(json.dumps(team), encoding="utf-8-sig")
    greenroom("run", TASK, "--team", str(path))
    assert {body["model"] for body in server.requests} == {"scripted", "its-own"}
    server.requests.clear()
    greenroom("run", TASK, "--team", str(path), "--model", "chosen")
    assert {body["model"] for body in server.requests} == {"chosen"}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["run", " "], "empty"),
        (["run", "Go.", "--check", "assert f(1 =="], "f(1 =="),
        (["run", "Go.", "--team", "nope"], "code-review"),
        (["run", "Go.", "--team", str(ROOT / "LICENSE")], "not valid JSON"),
        (["run", "Go.", "--file", "missing.py"], "missing.py"),
        (["run", "Go.", "--base-url", "nonsense"], "base URL"),
        (["run", "Go.", "--precision", "int3"], "precision"),
        (["run", "x" * 100_001], "limit"),
        (["resume", "../nope"], "no chat"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_gets_one_message_that_names_the_cause(greenroom, arguments, cause):
    printed = greenroom(*arguments, status=2)
    assert (printed.out, printed.err.count("greenroom: ")) == ("", 1)
    assert cause in printed.err
    assert greenroom("list", "--json") == []


def test_a_dead_server_fails_the_run_and_it_resumes_later(greenroom):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        dead = f"http://127.0.0.1:{unused.getsockname()[1]}/v1"
        failed = greenroom("run", TASK, "--base-url", dead, "--json", status=1)
    assert "127.0.0.1" in failed["stop_reason"]
    assert failed["result"] == failed["result"] | {"status": "none", "code": None}
    assert sources(greenroom("resume", failed["id"], "--json")) == ROUND


def test_a_task_too_long_for_the_window_is_bad_input_and_does_not_stall_a_bench(greenroom, tmp_path):
    task = "word " * 2000
    assert "window" in greenroom("run", task, "--window", "1000", status=2).err
    (tmp_path / "long.csv").write_text(f"task,checks\n{task},assert f() == 1\n")
    found = greenroom("bench", str(tmp_path / "long.csv"), "--window", "1000", "--json")
    assert (found["finished"], found["arms"]["single"]["solved"]) == (True, 0)


def test_an_unknown_model_is_named(greenroom, server):
    server.reply = lambda body: refusal(404, "model 'nope' not found")
    assert "nope" in greenroom("run", TASK, "--model", "nope", status=1).err


def test_doctor_reports_each_part(greenroom, server):
    assert [line.split()[:2] for line in greenroom("doctor").out.splitlines()] == [
        ["ok", part] for part in ("database", "sandbox", "commands", "device", "model")
    ]
    server.reply = lambda body: refusal(401, "Bad key")
    assert "FAIL  model" in greenroom("doctor", status=1).out


def test_doctor_runs_a_projects_tests_and_asks_no_model(greenroom, server, tmp_path):
    files = {".gitignore": "rates.txt", "rates.txt": "0.2", "Makefile": "test:\n\tgrep 0.2 rates.txt\n"}
    write(shop := tmp_path / "shop", files)
    lines = greenroom("doctor", "--project", str(shop)).out.splitlines()
    assert lines[-2].split() == ["ok", "lent", "rates.txt"] and "`make test`: 1 passed" in lines[-1]
    failed = greenroom("doctor", "--project", str(shop), "--test", "no-such-runner", status=1).out
    assert "FAIL  tests" in failed and "no-such-runner: not found" in failed
    assert not server.requests


def test_a_failure_that_may_be_the_sandboxs_doing_is_told_before_any_agent_speaks(
    greenroom, server, tmp_path
):
    write(tmp_path, {"rates.txt": "0.2", "shop/tax.py": "RATE = 1\n"})
    project = "--project", str(tmp_path / "shop"), "--test", f"cat {tmp_path}/rates.txt"
    output = greenroom("run", "Fix the rate.", *project, "--mode", "change", "--team", "single").out
    assert "sandbox hides" in output.partition("## Coder")[0]
    assert "sandbox hides" in str(server.requests)


@pytest.mark.slow
def test_a_run_on_a_server_imports_neither_torch_nor_gradio(server):
    process = spawn("run", TASK, "--json", flags=["-X", "importtime"])
    output, imports = process.communicate()
    assert json.loads(output)["result"]["status"] == "verified"
    assert not {b"torch", b"gradio", b"transformers"} & set(imports.split())


@pytest.mark.slow
def test_output_is_utf8_under_the_c_locale(server):
    server.reply = lambda body: code("print('你好 ✅')")
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    output, _ = spawn("run", "Greet.", "--team", "single", "--json", env=ascii_only).communicate()
    assert json.loads(output)["result"]["report"]["output"].strip() == "你好 ✅"


@pytest.mark.slow
def test_after_kill_9_every_finished_message_is_there_and_the_run_resumes(greenroom, server):
    def critic_hangs(body):
        is_critic = speaker(body["messages"][0]["content"]) == "Critic"
        return Raw([event(content="Hm"), 30]) if is_critic else happy_team(body)

    server.reply = critic_hangs
    process = spawn("run", TASK)
    until(lambda: len(server.requests) == 2)
    process.kill()
    process.communicate()
    server.reply = happy_team
    (chat,) = greenroom("list", "--json")
    assert sources(json.loads(greenroom("export", chat["id"], "--format", "json").out)) == ROUND[:2]
    done = greenroom("resume", chat["id"], "--json")
    assert (sources(done), done["result"]["status"]) == (ROUND, "verified")


@pytest.mark.slow
def test_a_database_that_cannot_grow_is_named_and_loses_nothing(greenroom, server):
    earlier = greenroom("run", TASK, "--json")
    server.reply = lambda body: code(RIGHT) + "\n" + " ".join(f"word{n}" * 40 for n in range(1000))

    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))

    process = spawn("run", TASK, preexec_fn=small_disk)
    _, errors = process.communicate()
    assert process.returncode == 1
    assert b"Cannot use the database" in errors
    assert b"Traceback" not in errors
    server.reply = happy_team
    cut, _ = greenroom("list", "--json")
    assert sources(greenroom("resume", cut["id"], "--json")) == ROUND
    assert greenroom("resume", earlier["id"], "--json") == earlier


@pytest.fixture
def suite(tmp_path):
    path = tmp_path / "suite.csv"
    rows = ["assert double(2) == 4,assert double(77) == 154", "assert double(1) == 2,assert double(99) == 0"]
    path.write_text("task,checks,hidden checks\n" + "".join(f"Write double.,{row}\n" for row in rows))
    return str(path)


@pytest.mark.slow
def test_bench_scores_on_hidden_checks_that_reach_no_prompt(greenroom, server, suite, tmp_path):
    found = greenroom("bench", suite, "--json", "--csv", str(tmp_path / "out.csv"))
    assert {name: (arm["solved"], arm["verified_but_wrong"]) for name, arm in found["arms"].items()} == {
        "single": (1, 1),
        "best-of-n": (1, 1),
        "code-review": (1, 1),
    }
    assert "no measurable difference" in found["conclusion"]
    assert not any(secret in json.dumps(server.requests) for secret in ("double(77)", "double(99)"))
    assert len((tmp_path / "out.csv").read_text().splitlines()) == 7


@pytest.mark.slow
def test_an_interrupted_bench_resumes_and_a_finished_one_starts_anew(greenroom, server, suite):
    def critic_refused(body):
        is_critic = speaker(body["messages"][0]["content"]) == "Critic"
        return refusal(401, "Bad key") if is_critic else happy_team(body)

    server.reply = critic_refused
    cut = greenroom("bench", suite, "--json", status=1)
    assert (cut["arms"]["single"]["tasks"], cut["arms"]["code-review"]["tasks"]) == (2, 0)
    server.reply = happy_team
    assert greenroom("bench", suite, "--model", "another", "--json")["id"] != cut["id"]
    done = greenroom("bench", suite, "--json")
    assert (done["id"], done["finished"], done["arms"]["single"]) == (cut["id"], True, cut["arms"]["single"])
    assert greenroom("bench", suite, "--json")["id"] != cut["id"]
