"""An agent's shell command, in a copy of the project."""

import subprocess
import threading

import pytest

from greenroom.core.verifiers.commands import shell as shell_module
from greenroom.core.verifiers.commands.shell import Shell
from tests.commands.projects import add_venv, write

pytestmark = pytest.mark.slow

FILES = {"a.py": "A = 1\n", "b.txt": "b", "d/c.txt": "c", ".gitignore": "*.log\n", ".netrc": "s3cret"}


@pytest.fixture
def shell(tree_of, each_sandbox):
    tree, shell = tree_of(FILES, {"local.log": "s3cret"}), Shell(each_sandbox)
    return lambda command, overrides=(): shell.run(tree, dict(overrides), command, threading.Event())


def test_it_gives_the_status_the_output_and_the_changes_and_leaves_the_folder_alone(shell, tmp_path):
    edits = "echo B > b.txt; rm -r d new.py; touch a.py empty x.log; python -c 'import a; print(a.__file__)'"
    result = shell(f"{edits}; exit 3", {"new.py": b"", "kept.py": b"1"})
    assert (result.status, result.output) == (3, "a.py\n")
    assert result.changed == {"b.txt": b"B\n", "d/c.txt": None, "new.py": None, "empty": b""}
    assert (tmp_path / "root/b.txt").read_text() == "b"
    assert shell("cat b.txt d/c.txt; test -e empty").output == "bc"


def test_it_sees_the_overrides_and_no_ignored_file_and_no_history(shell, tmp_path):
    root = tmp_path / "root"
    git = "git init -q && git add .netrc && git -c user.name=a -c user.email=a@b commit -qm s3cret"
    subprocess.run(git, shell=True, cwd=root, check=True)
    places = f"b.txt .netrc local.log {root}/.netrc {root}/local.log {tmp_path}/snapshot/.netrc"
    result = shell(f"cat {places} .git/COMMIT_EDITMSG; git log -p", {"b.txt": b"MASKED", ".netrc": None})
    assert ("MASKED" in result.output, "s3cret" in result.output, result.changed) == (True, False, {})


def test_a_write_to_the_environment_is_no_change(tree_of, each_sandbox, tmp_path):
    add_venv(tmp_path, with_pytest=False)
    tree = tree_of({"a.txt": ""})
    (tmp_path / ".venv").rename(tree.root / "env")
    result = Shell(each_sandbox).run(tree, {"a.py": b""}, "ls env; touch env/new", threading.Event())
    assert ("pyvenv.cfg" in result.output, result.changed) == (True, {})
    assert not (tree.root / "env/new").exists()


def test_naming_a_program_does_not_make_it_readable(shell, tmp_path):
    write(tmp_path, {"private/tool": "#!/bin/sh\necho s3cret"})
    (tmp_path / "private/tool").chmod(0o755)
    assert "s3cret" not in shell(f"{tmp_path}/private/tool").output


def test_a_link_is_not_followed_and_a_huge_file_is_not_read(shell, tmp_path, monkeypatch):
    monkeypatch.setattr(shell_module, "CHANGED_BYTES", 100)
    write(tmp_path, {"private/c.txt": "s3cret"})
    links = f"rm -r d; ln -s {tmp_path}/private d; ln -sf {tmp_path}/private/c.txt b.txt"
    result = shell(f"{links}; truncate -s 101 big")
    assert (result.changed, result.left_out) == ({"d/c.txt": None}, ("b.txt", "big", "d"))
