import socket
import subprocess
import sys
from pathlib import Path

import pytest
import requests

from greenroom.core.errors import GreenroomError
from greenroom.serving import is_public
from greenroom.ui.server.serving import running
from tests.fake_server import FakeServer, refusal

pytestmark = pytest.mark.slow


def test_a_server_is_public_beyond_loopback_and_on_a_space(monkeypatch):
    monkeypatch.delenv("SPACE_ID", raising=False)
    assert not any(map(is_public, ["127.0.0.1", "localhost", "::1"]))
    assert all(map(is_public, ["0.0.0.0", "::", "", "192.0.2.1", "greenroom.example"]))
    monkeypatch.setenv("SPACE_ID", "someone/greenroom")
    assert is_public("127.0.0.1")


def test_a_busy_port_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with (
            pytest.raises(GreenroomError, match=f"{port}: Address already in use"),
            running(None, None, "127.0.0.1", port, public=False),
        ):
            pass


def test_the_page_opens_though_the_model_fails_and_closes_on_sigterm(tmp_path):
    with FakeServer(None, pages={"/v1/models": refusal(401, "Wrong key")}) as model:
        command = [sys.executable, "app.py", "--port", "0", "--base-url", model.url, "--data-dir", tmp_path]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        with subprocess.Popen(command, cwd=Path(__file__).parents[2], text=True, **pipes) as server:
            try:
                address = server.stdout.readline().removeprefix("Greenroom is at ").strip()
                assert requests.get(address).ok
                assert server.stdout.readline().startswith("greenroom: ")
                server.terminate()
                assert server.wait(30) == 0
            finally:
                server.kill()
