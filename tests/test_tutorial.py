"""The commands of the tutorial, the README and the CI recipe, run in a shell as they are written."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.projects.folders import write
from tests.projects.shop import whole
from tests.scripted import code, happy_team, wants
from tests.test_docs import ROOT, blocks, text

pytestmark = pytest.mark.slow

FIX = "def total(items):\n    return sum(price * count for price, count in items)\n"
QUESTION, WRITE_IT, MAKE_SHOP, FIX_SHOP, _, REPORT, ACCEPT, UNDO = blocks("docs/tutorial.md", "sh")


def team(fix):
    def reply(body):
        return code(fix) if "You are Coder" in body["messages"][0]["content"] else happy_team(body)

    return reply


@pytest.fixture
def shell(server, tmp_path):
    (command := tmp_path / "bin/greenroom").parent.mkdir()
    command.write_text(f'#!/bin/sh\nPYTHONPATH="{ROOT}" exec "{sys.executable}" -m greenroom "$@"\n')
    command.chmod(0o755)
    (home := tmp_path / "home").mkdir()
    path = os.pathsep.join(map(str, (command.parent, Path(sys.executable).parent, os.environ["PATH"])))
    server.reply = team(FIX)

    def shell(script, folder=".", status=0, **variables):
        environment = os.environ | {"PATH": path, "HOME": str(home)} | variables
        done = subprocess.run(
            ["bash", "-ec", script], cwd=home / folder, env=environment, capture_output=True, text=True
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout + done.stderr

    return shell


def last_id(printed):
    return re.findall(r"\b[0-9a-f]{12}\b", printed)[-1]


def test_a_question_is_discussed_and_then_written(shell, server):
    server.reply = lambda body: wants("talk") if "response_format" in body else "Use a Counter."
    talk = shell(QUESTION)
    assert "This was talk" in talk
    server.reply = team("def commonest(text):\n    return max(text.split(), key=text.split().count)")
    assert "Result: verified" in shell(WRITE_IT.replace("ID", last_id(talk)))


def test_the_shop_is_fixed(shell):
    shell(MAKE_SHOP)
    assert "Result: verified" in shell(FIX_SHOP, "shop")
    assert shell("cat cart.py", "shop") == FIX


def test_a_reported_bug_is_fixed_accepted_and_undone(shell, server, tmp_path):
    """On a stand-in for the package, which would have to be downloaded."""
    broken = 'def naturalsize(n):\n    return f"{n} Byte"\n'
    test = "from size import naturalsize\n\n\ndef test_{}():\n    assert naturalsize({}) == '1 Byte'\n"
    write(tmp_path / "home/size", {"size.py": broken, "test_size.py": test.format("int", 1)})
    fixed = broken.replace("{n}", "{int(n)}")
    reply = whole("size.py", fixed) + whole("test_float.py", test.format("float", 1.0))
    server.reply = lambda body: reply if "You are Coder" in str(body["messages"][0]) else happy_team(body)
    report = shell(REPORT, "size")
    assert "Result: unverified" in report and "failed before, passed after" in report
    assert "Result: verified" in shell(ACCEPT.replace("ID", last_id(report)), "size")
    assert shell("cat size.py", "size") == fixed
    shell(UNDO.replace("ID", last_id(report)), "size")
    assert shell("cat size.py", "size") == broken


def test_the_readmes_command(shell):
    shell(MAKE_SHOP)
    [command] = re.findall(r"(?m)^greenroom .*", text("README.md"))
    shell(command)
    assert shell("cat shop/cart.py") == FIX


@pytest.mark.parametrize(("fix", "status"), [(FIX, 0), (FIX.replace("*", "-"), 3)])
def test_the_ci_recipe_fails_unless_verified_and_leaves_a_patch(shell, server, tmp_path, fix, status):
    server.reply = team(fix)
    *_, fixing, exporting, _ = yaml.safe_load(text("examples/fix.yml"))["jobs"]["fix"]["steps"]
    shell(MAKE_SHOP)
    shell(fixing["run"], "shop", status, TASK="Make the tests pass.", RUNNER_TEMP=str(tmp_path))
    shell(exporting["run"], "shop", RUNNER_TEMP=str(tmp_path))
    assert shell(f"git apply {tmp_path}/changes.patch && cat cart.py", "shop") == fix
