"""`python app.py` as a ZeroGPU Space: the real `spaces` client and real forks, but a mock scheduler.

Without a GPU the workers compute on the CPU, and the models that need CUDA are only loaded.
"""

import json
import os
import secrets
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import requests
import torch

from tests.conftest import until
from tests.local.tiny import save_model

from .scheduler import Scheduler

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform != "linux", reason="ZeroGPU is Linux")]

CUDA = torch.cuda.is_available()


class Visitor:
    def __init__(self, url):
        self.token = f"header.e30.{secrets.token_hex(4)}"  # as the hub's proxy adds it
        self._url, self._identity = url, secrets.token_hex(32)
        self._component = requests.get(f"{url}/config").json()["components"][0]["id"]

    def __call__(self, action, **arguments):
        data = {"token": self._identity, "action": action, "arguments": arguments}
        body = {"data": data, "component_id": self._component, "fn_name": "act", "session_hash": "test"}
        url, headers = f"{self._url}/gradio_api/component_server", {"X-IP-Token": self.token}
        return requests.post(url, json=body, headers=headers, timeout=20).json()

    def ask(self):
        return self("chat.send", text="Hello.", options={"team": "single"})["id"]

    def outcome(self, chat):
        until(lambda: self("chat.watch", id=chat)["state"] != "running", 60)
        return json.loads(self("chat.export", id=chat, format="json")["text"])


@pytest.fixture(scope="module")
def space(tmp_path_factory):
    home, scheduler = tmp_path_factory.mktemp("space"), Scheduler()
    families = {"llama": "auto" if CUDA else "int8", "qwen3_5_text": "bf16", "phi3": "bf16"}
    (home / "menu.toml").write_text(
        "".join(
            f'[[model]]\nname = "{save_model(family, home / family)}"\nprecision = "{precision}"\n'
            for family, precision in families.items()
        )
    )
    variables = {
        "HOME": str(home),
        "SPACE_ID": "someone/greenroom",
        "SPACES_ZERO_GPU": "true",
        "SPACES_ZERO_DEVICE_API_URL": scheduler.url,
        "GRADIO_SERVER_NAME": "127.0.0.1",
        "GRADIO_SERVER_PORT": "0",
        "GREENROOM_MODEL_MENU": str(home / "menu.toml"),
        "GREENROOM_NO_MEMORY": "1",
        "OMP_NUM_THREADS": "1",
    }
    inherited = {
        name: os.environ[name] for name in ("PATH", "PYTHONPATH", "LD_LIBRARY_PATH") if name in os.environ
    }
    command = [sys.executable, *(["app.py"] if CUDA else ["-m", "tests.zerogpu.without_gpu"])]
    options = {"cwd": Path(__file__).parents[2], "env": inherited | variables, "start_new_session": True}
    with scheduler, subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options) as process:
        try:
            line = next(line for line in process.stdout if line.startswith("Greenroom is at"))
            assert scheduler.heard("/startup-report") == [{}]
            yield line.split()[3], scheduler, process.pid
        finally:
            os.killpg(process.pid, signal.SIGKILL)
            scheduler.shutdown()


@pytest.fixture
def scheduler(space):
    scheduler = space[1]
    scheduler.calls.clear()
    scheduler.idle = True
    yield scheduler
    scheduler.free.set()


@pytest.fixture
def visitor(space):
    return Visitor(space[0])


def test_a_reply_is_written_in_a_fork_on_the_visitors_quota(space, scheduler, visitor):
    scheduler.idle = False
    done = visitor.outcome(visitor.ask())
    assert (done["state"], done["usage"]["estimated"]) == ("ended", False)
    assert done["usage"]["completion_tokens"] > 0
    until(lambda: not scheduler.lent)
    assert {call["token"] for call in scheduler.heard("/schedule")} == {visitor.token}
    assert all(int(call["durationSeconds"]) <= 60 for call in scheduler.heard("/schedule"))
    assert int(scheduler.heard("/allow")[0]["pid"]) != space[2]


@pytest.mark.parametrize(
    ("action", "arguments"),
    [
        ("compare", {"text": "Hello.", "arms": ["single"] * 2}),
        ("benchmark", {"arms": ["single"], "limit": 1}),
    ],
)
def test_comparisons_and_benchmarks_spend_their_senders_quota(scheduler, visitor, action, arguments):
    id = visitor(f"compare.{action}", **arguments)["id"]
    until(lambda: not visitor("compare.watch", id=id)["running"], 90)
    until(lambda: not scheduler.lent)
    assert {call.get("token") for call in scheduler.heard("/schedule")} == {visitor.token}


def test_a_spent_quota_fails_the_run_clearly_and_it_resumes_later(scheduler, visitor):
    scheduler.out_of_quota.add(visitor.token)
    chat = visitor.ask()
    failed = visitor.outcome(chat)
    assert failed["state"] == "failed"
    assert failed["stop_reason"].startswith("ZeroGPU quota exceeded: You have exceeded")
    assert "Try again in 1:00:00" in failed["stop_reason"]
    scheduler.out_of_quota.clear()
    visitor("chat.resume", id=chat)
    assert visitor.outcome(chat)["state"] == "ended"
    until(lambda: not scheduler.lent)


def test_stop_answers_while_a_call_queues_and_the_gpu_then_goes_back(scheduler, visitor):
    scheduler.free.clear()
    chat = visitor.ask()
    until(lambda: scheduler.heard("/schedule"))
    visitor("chat.stop", id=chat)
    assert visitor.outcome(chat)["state"] == "paused"
    scheduler.free.set()
    until(lambda: not scheduler.lent)


def test_a_worker_that_is_killed_fails_the_run_and_it_resumes(scheduler, visitor):
    scheduler.idle, scheduler.kills = False, True
    chat = visitor.ask()
    assert "GPU task aborted" in visitor.outcome(chat)["stop_reason"]
    scheduler.kills = False
    visitor("chat.resume", id=chat)
    assert visitor.outcome(chat)["state"] == "ended"
