"""The copy behaves as the user's own folder does, and where it cannot, the report says why."""

import base64
import hashlib
import os
import subprocess
import threading
from pathlib import Path

import pytest

from greenroom.core.verifiers.commands import lending
from greenroom.core.verifiers.commands.environment import usual_command
from greenroom.core.verifiers.commands.runner import CommandRunner
from greenroom.core.verifiers.commands.shell import Shell
from greenroom.core.workspace.project.snapshots import Snapshots
from tests.commands.projects import CALC, RIGHT, UNITTEST, add_venv, counts, needs, sandbox_of, write

pytestmark = pytest.mark.slow

SECRET = "Vb7qLm29xTz4"


@pytest.fixture
def top(tmp_path):
    (tmp_path / "top").mkdir()
    return tmp_path / "top"


@pytest.fixture
def home(tmp_path, monkeypatch):
    for name in ("CARGO_HOME", "XDG_CACHE_HOME", "COREPACK_HOME", "VIRTUAL_ENV"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("RUSTUP_HOME", os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup")))
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def snapshot(tmp_path):
    (tmp_path / "data").mkdir()
    return Snapshots(tmp_path / "data/snapshots").take


@pytest.fixture(params=["overlays", "links", "landlock"])
def each_way(request, monkeypatch):
    """Each way in which a large folder is lent. Here a folder of three files is large."""
    monkeypatch.setattr(lending, "SMALL_FILES", 3)
    monkeypatch.setattr(lending, "SMALL_INSTALLATION", 3)
    sandbox = sandbox_of("landlock" if request.param == "landlock" else "bubblewrap")
    if request.param == "links":
        monkeypatch.setattr(sandbox, "has_overlays", False)
    elif request.param == "overlays" and not sandbox.has_overlays:
        pytest.skip("this bubblewrap has no overlays")
    return sandbox


def opened(tree, sandbox):
    runner = CommandRunner(sandbox)

    def run(command, changed=()):
        data = {path: text.encode() for path, text in dict(changed).items()}
        return runner.run(tree, data, command, threading.Event())

    return run


def git(folder, *words):
    identity = ["-c", "user.name=a", "-c", "user.email=a@example.org"]
    subprocess.run(["git", *identity, *words], cwd=folder, check=True, capture_output=True)


def commit(folder, files):
    write(folder, files)
    for words in (["init"], ["add", "-A"], ["commit", "-m", "First"], ["tag", "v1"]):
        git(folder, *words)


def state_of(folder):
    return {path: path.lstat().st_ctime_ns for path in folder.rglob("*")}


def test_ignored_files_are_read_and_written_but_the_users_stay_as_they_are(top, snapshot, each_way):
    data = {f"data/part/{number}": f"{number}\n" for number in range(5)}
    write(top, {".gitignore": "data\n*.db\nout\n", "a.txt": "", "src/dev.db": "old\n", "out/x": "", **data})
    run, before = opened(snapshot(top), each_way), state_of(top)
    command = "cat src/dev.db data/part/4; ls data out; echo new | tee src/dev.db data/new; rm out/x"
    for _ in range(2):
        assert run(command).output.split() == ["old", "4", "data:", "part", "out:", "x", "new"]
    run("echo new > data/part/4; rm data/part/3")
    assert state_of(top) == before


def test_a_file_made_after_the_snapshot_is_in_no_copy_unless_it_is_ignored(top, snapshot, sandbox):
    write(top, {".gitignore": "*.gen\n", "a": ""})
    run = opened(snapshot(top), sandbox)
    assert run("ls").output.split() == ["a"]
    write(top, {"b": "", "c.gen": ""})
    assert run("ls").output.split() == ["a", "c.gen"]


def test_a_change_cannot_pass_by_replacing_an_ignored_file(top, snapshot, sandbox):
    write(top, {".gitignore": "wanted\n", "got": "1", "wanted": "2"})
    report = opened(snapshot(top), sandbox)("cmp got wanted", {"wanted": "1"})
    assert report.failing and "ignored file" in report.error


def test_an_ignored_build_is_older_than_its_source_and_its_old_report_is_not_read(top, snapshot, sandbox):
    old = '<testsuite><testcase name="old"/></testsuite>'
    write(top, {".gitignore": "out\n", "source": "", "out/built": "", "out/report.xml": old})
    os.utime(top / "out/built", (1000, 1000))
    report = opened(snapshot(top), sandbox)("test source -nt out/built")
    assert (report.failing, report.exit_only) == (False, True)


@pytest.mark.parametrize("folder", ["top", "top/member", "worktree"])
def test_git_knows_the_history_but_no_token(top, tmp_path, snapshot, each_way, folder):
    commit(top, {"member/a": "a"})
    git(top, "remote", "add", "origin", f"https://me:{SECRET}@example.org/a.git")
    git(top, "config", "http.extraheader", f"Authorization: {SECRET}")
    git(top, "worktree", "add", "../worktree")
    command = "git describe --tags; git status -s; git remote get-url origin; git show v1:member/a; echo"
    run = opened(snapshot(tmp_path / folder), each_way)
    assert run(command).output.split() == ["v1", "https://example.org/a.git", "a"]
    assert SECRET not in run(f"cat $(git rev-parse --git-dir)/config {top}/.git/config").output


@needs("node")
def test_a_member_of_a_workspace_finds_the_packages_above_it(top, snapshot, each_way):
    member = {"packages/a/index.js": "exports.n = 1", "packages/a/try.js": "console.log(require('b').n)"}
    hoisted = {f"node_modules/{name}/index.js": "exports.n = 10" for name in ("x", "y", "z")}
    neighbour = {
        "packages/b/index.js": "exports.n = require('a').n + require('x').n",
        "packages/b/.env": SECRET,
    }
    write(top, {"package.json": '{"workspaces": ["packages/*"]}', **member, **hoisted, **neighbour})
    for name in ("a", "b"):
        (top / "node_modules" / name).symlink_to(f"../packages/{name}")
    run = opened(snapshot(top / "packages/a"), each_way)
    assert run("node try.js", {"index.js": "exports.n = 2"}).output == "12\n"
    report = run("mkdir ../../node_modules/.cache && cat ../b/.env")
    assert SECRET not in report.output and "b/.env" in report.output


def test_a_uv_workspaces_environment_and_editable_packages_are_found(top, tmp_path, snapshot, each_way):
    files = {f"app/{path}": text for path, text in CALC.items()} | {"app/calc.py": "from inner import add"}
    write(
        top,
        files
        | {"pyproject.toml": "[tool.uv.workspace]", "uv.lock": "", "lib/inner.py": "from outer import *"},
    )
    write(tmp_path / "outer", {"outer.py": RIGHT, "pyproject.toml": "", ".git/config": SECRET})
    record = f'{{"url": "{(tmp_path / "outer").as_uri()}", "dir_info": {{"editable": true}}}}'
    installed = {"a.pth": f"{top}/lib\n{tmp_path}/outer\n", "outer-1.dist-info/direct_url.json": record}
    write(add_venv(top, with_pytest=False), installed)
    write(top, {".venv/pip.conf": SECRET})
    tree = snapshot(top / "app")
    report = opened(tree, each_way)(
        f"cat {tmp_path}/outer/.git/config $VIRTUAL_ENV/pip.conf; {usual_command(tree)}"
    )
    assert counts(report) == (2, 0, 1) and SECRET not in report.output


def test_poetrys_environment_is_found_in_its_cache(top, home, snapshot, sandbox):
    write(top, CALC | {"poetry.lock": "", "calc.py": "from installed import add"})
    digest = base64.urlsafe_b64encode(hashlib.sha256(bytes(top)).digest()).decode()[:8]
    write(add_venv(home, with_pytest=False), {"installed.py": RIGHT})
    (cache := home / ".cache/pypoetry/virtualenvs").mkdir(parents=True)
    (home / ".venv").rename(cache / f"calc-{digest}-py3.11")
    assert counts(opened(snapshot(top), sandbox)(UNITTEST)) == (2, 0, 1)


def install(program, script, monkeypatch):
    """Put a stand-in for a tool on the PATH."""
    write(program.parent, {program.name: f"#!/bin/sh\n{script}\n"})
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(program.parent), prepend=":")


def test_uv_run_uses_the_environment_as_it_is(top, home, snapshot, each_sandbox, monkeypatch):
    script = 'test "$UV_NO_SYNC" && shift && exec "$UV_PROJECT_ENVIRONMENT/bin/$@"'
    install(home / ".local/bin/uv", script, monkeypatch)
    write(top, CALC | {"uv.lock": "", "calc.py": RIGHT})
    add_venv(top, with_pytest=False)
    assert counts(opened(snapshot(top), each_sandbox)(f"uv run {UNITTEST}")) == (2, 0, 1)


def test_pnpm_is_the_usual_command_and_finds_itself_in_corepacks_cache(
    top, home, snapshot, each_sandbox, monkeypatch
):
    install(home / "corepack/bin/pnpm", '. "$HOME/.cache/node/corepack/pnpm"', monkeypatch)
    write(home, {".cache/node/corepack/pnpm": 'echo "pnpm $1"'})
    write(top, {"package.json": '{"packageManager": "pnpm@10.0.0", "scripts": {"test": "true"}}'})
    tree = snapshot(top)
    assert opened(tree, each_sandbox)(usual_command(tree)).output == "pnpm test\n"


def test_a_conda_environment_lends_its_data_and_another_installation_does_not(
    top, home, snapshot, sandbox, monkeypatch
):
    for name, data in {"conda": "zones", ".local": SECRET}.items():
        install(home / name / f"bin/show{name}", f"cat {home}/{name}/share/data", monkeypatch)
        write(home / name, {"share/data": data})
    write(home, {"conda/conda-meta/history": ""})
    write(top, {"a": ""})
    output = opened(snapshot(top), sandbox)("showconda; show.local").output
    assert "zones" in output and SECRET not in output


def test_go_is_the_toolchain_that_the_module_names(top, home, snapshot, sandbox, monkeypatch):
    install(home / "newer/bin/go", "echo newer", monkeypatch)
    install(home / "older/bin/go", f"test -f go.mod && echo {home}/newer && echo {home}/mod", monkeypatch)
    write(top, {"go.mod": "module a\ntoolchain go1.99"})
    assert opened(snapshot(top), sandbox)("go version").output == "newer\n"


@needs("cargo")
def test_a_member_of_a_cargo_workspace_finds_its_neighbour(top, snapshot, sandbox):
    package = '[package]\nname = "{}"\nversion = "0.1.0"\nedition = "2021"\n[lib]\ndoctest = false\n'
    files = {
        "Cargo.toml": '[workspace]\nmembers = ["a", "b"]',
        "a/Cargo.toml": package.format("a") + '[dependencies]\nb = { path = "../b" }',
        "a/src/lib.rs": "#[test] fn one() { assert_eq!(b::ONE, 1) }",
        "b/Cargo.toml": package.format("b"),
        "b/src/lib.rs": "pub const ONE: u8 = 1;",
    }
    write(top, files)
    tree = snapshot(top / "a")
    assert counts(opened(tree, sandbox)(usual_command(tree))) == (1, 0, 0)


def test_the_agents_copy_has_the_installed_packages_and_nothing_else_that_is_ignored(top, snapshot, each_way):
    commit(top, {".gitignore": "local.txt\nnode_modules\n.env\n", "app/a": "", "other/b": ""})
    write(top, {"app/local.txt": "", "app/.env": "", "node_modules/x/index.js": ""})
    command = "ls -A . .. ../node_modules/x/"
    result = Shell(each_way).run(snapshot(top / "app"), {}, command, threading.Event())
    assert result.output.split() == [
        ".:",
        "a",
        "..:",
        "app",
        "node_modules",
        "../node_modules/x/:",
        "index.js",
    ]


def test_tools_get_their_downloads_and_mirrors_from_home_but_no_credentials(
    top, home, snapshot, each_sandbox
):
    cargo = f'[source.crates-io]\nreplace-with = "m"\n[source.m]\nregistry = "https://me:{SECRET}@example.org/i"\n'
    closed = dict.fromkeys((".npmrc", ".m2/settings.xml", ".cargo/credentials.toml", ".gitconfig"), SECRET)
    lent = {".cache/node/corepack/a": "pnpm\n", ".cargo/registry/a": "crate\n"}
    write(home, closed | lent | {".cargo/config.toml": f'{cargo}[registry]\ntoken = "{SECRET}"'})
    write(top, {"a.rs": "", "a.js": "", "A.java": ""})
    files = [f"{folder}/{name}" for folder in ("~", home) for name in (*closed, *lent, ".cargo/config.toml")]
    output = opened(snapshot(top), each_sandbox)(f"cat {' '.join(files)}").output
    assert all(text in output for text in ("pnpm\n", "crate\n", '"registry" = "https://example.org/i"'))
    assert SECRET not in output


def test_a_home_folder_in_git_is_no_workspace(home, snapshot, sandbox):
    commit(home, {"notes": SECRET, "project/a": ""})
    assert SECRET not in opened(snapshot(home / "project"), sandbox)("cat ../notes; git show v1:notes").output
