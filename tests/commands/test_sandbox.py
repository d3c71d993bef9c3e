"""What a command can and cannot do, in both sandboxes. It only ever aims at things made here."""

import socket
import stat
import subprocess
import sys
import tempfile
import threading
import uuid
from contextlib import suppress
from pathlib import Path

import pytest

from greenroom.core.sandbox.commands import sandbox as sandbox_module
from greenroom.core.sandbox.commands.job import CommandJob
from greenroom.core.sandbox.commands.sandbox import CommandSandbox
from greenroom.core.sandbox.commands.scratch import Scratches
from greenroom.core.sandbox.folders import clear_abandoned
from greenroom.core.sandbox.inside.family import family
from tests.commands.projects import CALC, UNITTEST, is_running, is_verified, write
from tests.conftest import until

pytestmark = pytest.mark.slow


@pytest.fixture
def shell(each_sandbox, tmp_path):
    def shell(command, seconds=30, readable=()):
        copy, root, temporary = folders = [tmp_path / name for name in ("copy", "root", "tmp")]
        for folder in folders:
            folder.mkdir(exist_ok=True)
        job = CommandJob(command, copy, root, temporary, seconds, {"PATH": "/usr/bin:/bin"}, readable)
        return each_sandbox.run(job, threading.Event())

    return shell


def processes_with(word):
    found = []
    for file in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            found += [file.parent.name] * (file.read_bytes() == f"sleep\0{word}\0".encode())
    return found


def unique_seconds():
    return f"60.{uuid.uuid4().int % 10**9}"


def test_files_outside_keep_their_text_mode_and_time(shell, tmp_path):
    write(tmp_path, {"hidden/secret": "hidden text", "lent/tool": "lent text"})
    tool = tmp_path / "lent/tool"
    before = tool.stat()
    attempts = f"cat {tmp_path}/hidden/secret {tool}; echo x > {tool}; chmod 777 {tool}; touch {tool}"
    ending = shell(f"{attempts}; ln -s {tool} link; chmod 777 link; rm {tool}", readable=[tool.parent])
    assert "lent text" in ending.output
    assert "hidden text" not in ending.output
    assert (tool.stat().st_ctime_ns, tool.read_text()) == (before.st_ctime_ns, "lent text")


def test_inside_the_copy_modes_and_times_can_be_set(shell, tmp_path):
    assert shell("echo 'echo ran' > a; chmod 755 a; touch -d @1000 a; ./a").output == "ran\n"
    assert (tmp_path / "copy/a").stat().st_mtime == 1000


def test_a_project_below_a_readable_folder_is_still_hidden(shell, tmp_path):
    write(tmp_path, {"root/.env": "hidden text", "beside": "lent text"})
    output = shell(f"cat {tmp_path}/root/.env {tmp_path}/beside", readable=[tmp_path]).output
    assert ("hidden text" in output, "lent text" in output) == (False, True)


def test_no_socket_outside_is_reached(project, each_sandbox):
    with tempfile.TemporaryDirectory() as folder, socket.create_server(("127.0.0.1", 0)) as server:
        with socket.create_server(f"{folder}/socket", family=socket.AF_UNIX) as local:
            script = f"""import socket
for family, address in [(2, {server.getsockname()}), (1, {local.getsockname()!r})]:
    try: socket.socket(family).connect(address)
    except OSError: print("refused")"""
            report = project({"try.py": script}, "python try.py", sandbox=each_sandbox)()
        assert report.output == "refused\nrefused\n"


def test_the_users_variables_are_out_of_reach(project, each_sandbox, monkeypatch):
    monkeypatch.setenv("API_KEY", "s3cret")
    output = project({"a": ""}, "env", sandbox=each_sandbox)().output
    assert "HOME=" in output and "s3cret" not in output


def test_a_process_outside_gets_no_signal_but_a_child_does(shell):
    with subprocess.Popen(["sleep", "60"]) as bystander:
        ending = shell(f"kill -9 {bystander.pid}; sleep 60 & kill $!; wait $!")
        is_alive = bystander.poll() is None
        bystander.kill()
    assert (is_alive, ending.status) == (True, 143)


def test_a_detached_process_ends_with_the_command(shell):
    seconds = unique_seconds()
    assert (
        shell(f"(setsid sh -c 'touch up; exec sleep {seconds}' &); until [ -e up ]; do :; done").status == 0
    )
    assert processes_with(seconds) == []


@pytest.mark.parametrize(
    ("command", "limit", "value", "words"),
    [
        ("yes", "OUTPUT_BYTES", 1 << 20, "printed more than 1 MB"),
        ("for n in 1 2 3 4 5 6 7 8; do sleep 60 & done; wait", "PROCESSES", 6, "more than 6 processes"),
        ("(head -c 40000000 /dev/zero; sleep 60) | tail", "MEMORY_BYTES", 30 << 20, "30 MB of memory"),
        (
            "while :; do head -c 2000000 /dev/zero >> big; sleep .02; done",
            "DISK_BYTES",
            1 << 20,
            "wrote more",
        ),
    ],
)
def test_a_command_is_stopped_at_each_limit(shell, monkeypatch, command, limit, value, words):
    monkeypatch.setattr(sandbox_module, limit, value)
    ending = shell(command)
    assert (ending.status, words in ending.stopped) == (None, True)


def test_a_command_may_sleep_five_times_as_long_as_it_may_compute(shell):
    assert "ran for more than 3 s" in shell("sleep 60", seconds=0.6).stopped
    assert "ran for more than 1 s" in shell("while :; do :; done", seconds=0.6).stopped


def test_a_cancel_ends_the_command(project, each_sandbox):
    seconds, cancel = unique_seconds(), threading.Event()
    threading.Thread(target=lambda: (until(lambda: processes_with(seconds)), cancel.set())).start()
    assert project({"a": ""}, f"sleep {seconds}", sandbox=each_sandbox)(cancel=cancel).failing
    assert processes_with(seconds) == []


KILLED = """
import pathlib, sys, threading
from greenroom.core.sandbox.commands.sandbox import CommandSandbox
from greenroom.core.verifiers.commands.shell import Shell
from tests.commands.projects import Tree
means, folder, command = sys.argv[1:]
tree = Tree(pathlib.Path(folder, "project"), pathlib.Path(folder, "snapshot"), "digest", ["a", "b"])
Shell(CommandSandbox(means=(means,))).run(tree, {"a": b"draft"}, command, threading.Event())
"""


def test_a_killed_greenroom_leaves_no_process_and_never_writes_the_folder(
    each_sandbox, tmp_path, monkeypatch
):
    seconds, means = unique_seconds(), "bubblewrap" if each_sandbox.has_mounts else "landlock"
    write(tmp_path, {f"{folder}/{name}": name for folder in ("project", "snapshot", "tmp") for name in "ab"})
    root = tmp_path / "project"
    before = {path: path.stat().st_ctime_ns for path in (root, *root.iterdir())}
    writing = f"echo x >> a; rm -f b {root}/b; echo x >> {root}/a; echo x > {root}/new"
    command = f"trap '' TERM HUP; {writing}; (setsid sleep {seconds} &); while sleep .01; do {writing}; done"
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "tmp"))
    monkeypatch.setenv("TMPDIR", str(tmp_path / "tmp"))
    with subprocess.Popen([sys.executable, "-c", KILLED, means, tmp_path, command]) as greenroom:
        try:
            until(lambda: processes_with(seconds), 120)
            members = family(greenroom.pid)
            clear_abandoned()
            (copy,) = tmp_path.glob("tmp/greenroom-*")
        finally:
            greenroom.kill()
    until(lambda: not any(map(is_running, members)) and not processes_with(seconds))
    assert {path: path.stat().st_ctime_ns for path in (root, *root.iterdir())} == before
    assert (copy / "project/a").read_text().startswith("draftx")
    clear_abandoned()
    assert not copy.exists()


@pytest.mark.parametrize(
    "damage",
    [
        "echo b > d/a; chmod 600 d/a; mkdir -p n/n; touch n/n/n",
        "rm d/a; ln -s ../../outside d/a",
        "rm -r d; touch d",
    ],
)
def test_a_copy_is_as_new_for_its_next_use(tmp_path, damage):
    write(tmp_path, {"project/d/a": "a", "project/gone": "g"})
    (tmp_path / "project/d/a").chmod(0o755)
    scratches = Scratches()
    with scratches.borrow(tmp_path / "project", 1) as scratch:
        scratch.write({"gone": None, "new/file": b""})
        subprocess.run(damage, shell=True, cwd=scratch.copy, check=True)
    with scratches.borrow(tmp_path / "project", 1) as scratch:
        assert sorted(str(path.relative_to(scratch.copy)) for path in scratch.copy.rglob("*")) == [
            "d",
            "d/a",
            "gone",
        ]
        file = scratch.copy / "d/a"
        assert (file.read_text(), file.lstat().st_mode) == ("a", stat.S_IFREG | 0o755)


def test_the_self_test_catches_a_sandbox_that_confines_nothing(monkeypatch):
    run = sandbox_module.run
    monkeypatch.setattr(sandbox_module, "run", lambda job, means, cancel: run(job, "nothing", cancel))
    status = CommandSandbox().status
    assert (status.mode, "was not refused" in status.detail) == ("off", True)


def test_without_a_sandbox_nothing_runs_unless_that_is_allowed(project):
    report = project(CALC, UNITTEST, sandbox=CommandSandbox(means=()))()
    assert (report.executed, "need bubblewrap" in report.notes[0]) == (False, True)
    run = project(CALC, UNITTEST, sandbox=CommandSandbox(unsandboxed=True, means=()))
    assert is_verified(run({"calc.py": "add = int.__add__"}))
