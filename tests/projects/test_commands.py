"""Projects from the command line and from Python."""

import json
import signal
from contextlib import suppress
from pathlib import Path

import pytest

from greenroom import Greenroom, NotVerifiedError
from tests.conftest import until
from tests.projects.folders import contents, write
from tests.projects.shop import CART, FIXED, RIGHT, TASK, WRONG
from tests.scripted import speaker, wants
from tests.terminal import spawn

pytestmark = pytest.mark.slow


@pytest.fixture
def coder_says(server):
    def script(reply):
        server.reply = lambda body: (
            reply if speaker(body["messages"][0]["content"]) == "Coder" else wants("change")
        )

    script(RIGHT)
    return script


def run_on(shop, *flags):
    return "run", TASK, "--team", "single", "--project", str(shop), *flags


def test_apply_writes_a_verified_change(greenroom, coder_says, shop):
    printed = greenroom(*run_on(shop, "--apply", "--require-verified")).out
    assert all(part in printed for part in ("python -m pytest", "Result: verified", "-    return with_tax"))
    assert (shop / "shop/cart.py").read_text() == FIXED


def test_talk_applies_nothing_and_says_what_would(greenroom, coder_says, shop):
    id = greenroom(*run_on(shop, "--json"))["id"]
    assert f"greenroom apply {id}" in greenroom("run", "Thanks!", "--chat", id, "--apply").err
    assert (shop / "shop/cart.py").read_text() == CART


def test_a_failing_change_is_written_only_when_asked_for_by_its_id(greenroom, coder_says, shop):
    coder_says(WRONG)
    done = greenroom(*run_on(shop, "--apply", "--require-verified", "--json"), status=3)
    assert (shop / "shop/cart.py").read_text() == CART
    greenroom("apply", done["id"])
    assert "return sum(prices)\n" in (shop / "shop/cart.py").read_text()


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (("run", TASK, "--apply"), "folder"),
        (("run", TASK, "--test", "true"), "project"),
        (("run", TASK, "--project", "no/such"), "does not exist"),
        (("apply", "nothing"), "no chat"),
    ],
)
def test_bad_input_has_status_2(greenroom, arguments, reason):
    assert reason in greenroom(*arguments, status=2).err


def test_python_applies_and_requires_as_the_command_does(coder_says, shop):
    with Greenroom() as room:
        coder_says(WRONG)
        with pytest.raises(NotVerifiedError) as raised:
            room.run(TASK, team="single", project=shop, apply=True, require_verified=True)
        assert (shop / "shop/cart.py").read_text() == CART
        coder_says(RIGHT)
        room.run("Try again.", chat=raised.value.transcript.id, apply=True, require_verified=True)
    assert (shop / "shop/cart.py").read_text() == FIXED


def test_a_run_killed_in_its_test_command_leaves_the_folder_whole_and_resumes(greenroom, coder_says, shop):
    before = contents(shop)
    with spawn(*run_on(shop, "--test", "rm logo.png; sleep 1.0625; python -m pytest")) as process:
        until(lambda: any(b"1.0625" in line for line in command_lines() if line.startswith(b"sleep")))
        process.send_signal(signal.SIGKILL)
    assert contents(shop) == before
    (chat,) = greenroom("list", "--json")
    assert greenroom("resume", chat["id"], "--apply", "--json")["result"]["status"] == "verified"
    assert (shop / "shop/cart.py").read_text() == FIXED


def command_lines():
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            yield path.read_bytes()


def test_a_suite_names_projects_and_files(greenroom, coder_says, shop):
    rows = (
        f"id,task,project,files,checks\nfolder,{TASK},shop,,\nfile,{TASK},,cart.py,assert total([40]) == 48\n"
    )
    alone = CART.replace("from .tax import with_tax", "with_tax = lambda net: net + net // 5")
    suite = write(shop.parent, {"suite.csv": rows, "cart.py": alone}) / "suite.csv"
    found = greenroom("bench", str(suite), "--arms", "single", "--json")
    assert (found["arms"]["single"]["solved"], (shop / "shop/cart.py").read_text()) == (2, CART)


def test_an_imported_chat_writes_no_folder(greenroom, coder_says, shop):
    saved = write(shop.parent, {"chat.json": json.dumps(greenroom(*run_on(shop, "--json")))}) / "chat.json"
    id = greenroom("import", str(saved), "--data-dir", str(shop.parent / "other")).out.split()[-1]
    assert "imported" in greenroom("apply", id, "--data-dir", str(shop.parent / "other"), status=2).err
