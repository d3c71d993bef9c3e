"""Sockets and retries in a project's tests, and systems that restrict the sandbox."""

import subprocess
import sys

import pytest

from greenroom.core.sandbox import selftest
from greenroom.core.sandbox.commands.sandbox import CommandSandbox
from tests.commands.projects import PYTEST, counts, needs, sandbox_of, write

pytestmark = pytest.mark.slow

TALKS_TO_ITSELF = """
import socket
with socket.create_server(("127.0.0.1", 0)) as server, socket.create_connection(server.getsockname()):
    print("connected")
"""
# Reports a failed attempt as pytest-rerunfailures does.
RETRIES = """
from _pytest.runner import runtestprotocol
def pytest_runtest_protocol(item, nextitem):
    for is_last in (False, False, True):
        reports = runtestprotocol(item, nextitem=nextitem, log=False)
        failed = any(report.failed for report in reports)
        for report in reports:
            report.outcome = "rerun" if report.failed and not is_last else report.outcome
            item.ihook.pytest_runtest_logreport(report=report)
        if not failed:
            break
    return True
"""


def test_a_command_has_a_loopback_of_its_own(project, each_sandbox):
    sandbox_of("bubblewrap")  # so user namespaces are allowed
    assert project({"a.py": TALKS_TO_ITSELF}, "python a.py", sandbox=each_sandbox)().output == "connected\n"


@needs("unshare")
def test_without_user_namespaces_a_refused_socket_is_explained(tmp_path):
    sandbox_of("bubblewrap"), sandbox_of("landlock")
    write(tmp_path, {"copy/a.py": TALKS_TO_ITSELF, "tmp/a": ""})
    script = f"""
import pathlib, sys, threading
from greenroom.core.sandbox.commands import job, sandbox
pathlib.Path("/proc/sys/user/max_user_namespaces").write_text("0")  # of the namespace made for this test
base, python = pathlib.Path({str(tmp_path)!r}), pathlib.Path(sys.executable).resolve()
readable = [python, pathlib.Path(sys.base_prefix, "lib")]
folders = base / "copy", base / "root", base / "tmp"
command = job.CommandJob(f"{{python}} -I a.py", *folders, 30, {{}}, readable)
print(sandbox.run(command, "landlock", threading.Event()).output)"""
    output = subprocess.check_output(["unshare", "--map-root-user", sys.executable, "-c", script], text=True)
    assert "PermissionError" in output
    assert "sandbox refused a socket" in output


def test_a_retried_test_counts_once(project):
    tests = "runs = []\ndef test_ok(): pass\ndef test_bad(): assert 0\n"
    tests += "def test_flaky():\n    runs.append(1)\n    assert len(runs) == 2\n"
    assert counts(project({"conftest.py": RETRIES, "test_a.py": tests}, PYTEST)()) == (2, 1, 0)


def test_a_failure_does_not_stop_the_other_tests(project):
    files = {"test_a.py": "import missing", "test_b.py": "def test_bad(): assert 0\ndef test_ok(): pass"}
    assert counts(project(files, f"{PYTEST} -x")()) == (1, 2, 0)


@pytest.mark.skipif(sys.platform != "linux", reason="bubblewrap is for Linux")
@pytest.mark.parametrize("restricted", [True, False])
def test_apparmor_is_named_where_it_blocks_bubblewrap(tmp_path, monkeypatch, restricted):
    refusal = "#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied'; exit 1"
    write(tmp_path, {"bwrap": refusal, "switch": f"{restricted:d}\n"})
    (tmp_path / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    monkeypatch.setattr(selftest, "APPARMOR_SWITCH", tmp_path / "switch")
    detail = CommandSandbox().status.detail
    assert ("AppArmor blocks it" in detail, "apt install" in detail) == (restricted, False)
