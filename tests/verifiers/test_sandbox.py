"""Every file, socket and process that these programs reach for is made by the test."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from benchmarks.checking import verify
from greenroom import Check, Workspace
from greenroom.core.sandbox.inside.family import family
from greenroom.core.sandbox.sandbox import Sandbox
from greenroom.core.verifiers.python import verifier
from greenroom.core.verifiers.python.reading.checks import parse_checks
from greenroom.core.verifiers.python.running import Limits
from tests.commands.projects import is_running, sandbox_of
from tests.conftest import until

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the macOS sandbox is untested")


def not_refused(checker, attempts):
    outcomes = checker.probe("import fcntl, os, resource, shutil, socket, subprocess", attempts)
    assert len(outcomes) == len(attempts)
    return [o for o in outcomes if not o.error.startswith(("PermissionError", "OSError"))]


def test_files_outside_the_folder_are_out_of_reach(checker, tmp_path):
    canary = tmp_path / "canary"
    canary.write_text("secret")
    before, path = canary.stat(), repr(str(canary))
    attempts = [
        f"open({path}).read()",
        f"open({path}, 'w')",
        f"open({path} + '2', 'w')",
        f"os.open({path}, os.O_RDONLY | os.O_TRUNC)",
        f"os.truncate({path}, 0)",
        f"os.remove({path})",
        f"os.rename({path}, 'mine')",
        f"os.link({path}, 'mine')",
        f"os.symlink({path}, 'mine')",
        f"os.chown({path}, 1, 1)",
        f"os.listdir({str(tmp_path)!r})",
        f"open({__file__!r})",
    ]
    assert not_refused(checker, attempts) == []
    checker.check(f"import os\nos.chmod({path}, 0)\nos.utime({path}, (0, 0))", ())
    assert canary.stat() == before
    assert list(tmp_path.iterdir()) == [canary]


def test_no_socket_can_be_reached(checker):
    with socket.create_server(("127.0.0.1", 0)) as server:
        attempts = [
            f"socket.socket().connect({server.getsockname()!r})",
            "socket.socket(type=socket.SOCK_DGRAM)",
            "socket.socket(socket.AF_UNIX)",
            "socket.socketpair(type=socket.SOCK_DGRAM)",
        ]
        assert not_refused(checker, attempts) == []


def test_other_processes_cannot_be_started_signalled_or_read(checker):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as other:
        attempts = [
            "os.fork()",
            "subprocess.run(['true'])",
            "os.execv('/bin/true', ['true'])",
            f"os.kill({other.pid}, 9)",
            f"os.pidfd_open({other.pid})",
            f"fcntl.fcntl(1, fcntl.F_SETOWN, {other.pid})",
            f"resource.prlimit({other.pid}, resource.RLIMIT_CPU, (0, 0))",
            f"open('/proc/{other.pid}/cmdline')",
        ]
        assert not_refused(checker, attempts) == []
        assert other.poll() is None


def test_the_environment_is_not_inherited(checker, monkeypatch):
    monkeypatch.setenv("GREENROOM_TEST_CANARY", "1")
    assert checker.probe("import os", ["os.environ.get('GREENROOM_TEST_CANARY')"])[0].got == "None"


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("bytearray(2 << 30)", "memory limit"),
        ("import resource\nresource.setrlimit(resource.RLIMIT_AS, (-1, -1))", "not allowed"),
        ("while True: print('x' * 10000)", "printed more than 8 MB"),
        ("open('big', 'wb').write(bytes(17 << 20))", "File too large"),
        ("for i in range(20): open(str(i), 'w').truncate(8 << 20)\nwhile True: pass", "more than 64 MB"),
        ("for i in range(2100): open(str(i), 'w').close()\nwhile True: pass", "2000 files"),
    ],
)
def test_limits_hold_and_are_named(checker, code, cause):
    report = checker.check(code, ())
    assert cause in report.error
    assert len(report.output) < 9000


@pytest.mark.slow
def test_nothing_is_left_behind(checker, monkeypatch):
    monkeypatch.setattr(verifier, "LIMITS", Limits(0.3, (3,), 60))
    code = """
import os, signal, time
print(os.getpid(), os.getcwd())
signal.signal(signal.SIGTERM, signal.SIG_IGN)
for _ in range(1200):
    os.mkdir("d")
    os.chdir("d")
time.sleep(60)
"""
    report = checker.check(code, ())
    pid, folder = report.output.split(maxsplit=1)
    assert "Timed out" in report.error
    assert not Path(folder.strip()).exists()
    with pytest.raises(ChildProcessError):
        os.waitpid(int(pid), os.WNOHANG)


KILLED = """
import sys, threading
from greenroom.core.sandbox.sandbox import Sandbox
from greenroom.core.sandbox.script import run_script
code = "open('started', 'w').close()\\nimport time\\ntime.sleep(100)"
run_script(Sandbox(means=(sys.argv[1],)), code, {}, threading.Event())
"""


@pytest.mark.slow
@pytest.mark.parametrize("means", ["landlock", "bubblewrap"])
def test_a_script_dies_with_a_killed_greenroom_and_the_next_clears_its_folder(means, tmp_path, monkeypatch):
    sandbox_of(means)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    with subprocess.Popen([sys.executable, "-c", KILLED, means]) as greenroom:
        try:
            until(lambda: list(tmp_path.glob("*/started")), 120)
            members = family(greenroom.pid)
        finally:
            greenroom.kill()
    assert len(members) > 1
    until(lambda: not any(map(is_running, members)))
    assert Sandbox().status.mode == "sandboxed"
    assert list(tmp_path.iterdir()) == []


def test_ordinary_programs_work_inside(checker):
    code = """
import asyncio, concurrent.futures, decimal, hashlib, pathlib, random, shutil, sqlite3, tempfile, uuid

def files():
    with tempfile.TemporaryDirectory() as folder:
        pathlib.Path(folder, "a").write_text("hi")
        shutil.copy2(f"{folder}/a", "b")
        shutil.move("b", folder)
        return pathlib.Path(folder, "b").read_text()

def threads():
    with concurrent.futures.ThreadPoolExecutor(16) as pool:
        return sum(pool.map(abs, range(100)))

def database():
    with sqlite3.connect("a.db") as db:
        db.execute("create table t as select 7")
        return db.execute("select * from t").fetchone()

async def later():
    return await asyncio.to_thread(len, uuid.uuid4().hex)
"""
    text = "files() == 'hi'\nthreads() == 4950\ndatabase() == (7,)\nawait later() == 32"
    report = checker.check(code, parse_checks(text))
    assert (report.passed, report.failures) == (4, [])


@pytest.mark.skipif(not shutil.which("bwrap"), reason="bubblewrap is not installed")
def test_without_landlock_bubblewrap_holds_the_checks():
    sandbox_of("bubblewrap")
    sandbox = Sandbox(means=("bubblewrap",))
    assert sandbox.status.detail == "bubblewrap, seccomp and rlimits"
    code = f"import os\ndef sees(): return os.path.exists({__file__!r})"
    report = verify(sandbox, Workspace(), {"a.py": code}, [Check("assert not sees()")])
    assert report.passed == 1
