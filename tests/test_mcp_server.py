"""`greenroom mcp`, driven by the official SDK."""

import sys
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

from tests.conftest import until
from tests.fake_server import Raw, event
from tests.projects import shop as bug
from tests.scripted import RIGHT, WRONG, happy_team

pytestmark = pytest.mark.slow

FIX = """--- a/shop/cart.py
+++ b/shop/cart.py
@@ -8,2 +8,2 @@
 def total(prices):
-    return with_tax(sum(prices[1:]))
+    return with_tax(sum(prices))
"""
NEW_TEST = """--- /dev/null
+++ b/tests/test_one.py
@@ -0,0 +1,3 @@
+from shop.cart import total
+def test_one():
+    assert total([5]) == 6
"""
CHEAT = """--- a/tests/test_cart.py
+++ b/tests/test_cart.py
@@ -8,2 +8,2 @@
 def test_total():
-    assert total([40, 60]) == 120
+    assert True
"""


@contextmanager
def editor(server, folder, *arguments):
    flags = "--base-url", server.url, "--data-dir", str(folder / "data"), "--no-memory"
    target = StdioServerParameters(
        command=sys.executable,
        args=["-m", "greenroom", "mcp", *flags, *arguments],
        cwd=Path(__file__).parents[1],
    )
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(Client(target)) as client:
        yield lambda tool, progress=None, **given: portal.start_task_soon(
            partial(client.call_tool, tool, given, progress_callback=progress)
        )


def test_a_task_code_to_check_progress_and_cancelling(server, tmp_path):
    reports, checks = [], ["assert double(2) == 4"]

    async def progress(done, total, message):
        reports.append(message)

    with editor(server, tmp_path) as call:
        done = call("run", progress, task="Write double(n).", checks=checks).result().structured_content
        assert (done["status"], done["code"].strip(), done["evidence"]["grade"] != "") == (
            "verified",
            RIGHT,
            True,
        )
        assert reports
        again = call("run", task="assert double(3) == 6", chat=done["chat"]).result().structured_content
        assert (again["chat"], again["summary"]) == (done["chat"], "Passed all 2 of your checks.")
        asked = len(server.requests)
        statuses = [
            call("check", code=code, checks=checks).result().structured_content["status"]
            for code in (RIGHT, WRONG)
        ]
        assert (statuses, len(server.requests)) == (["verified", "failing"], asked)
        assert call("run", task="Fix it.", project=str(tmp_path)).result().is_error
        assert "no argument `check`" in call("run", task="Hi.", check=checks).result().content[0].text

        server.reply = lambda body: Raw([event(content="Hm"), 30])
        begun = (
            call("run", task="Write double(n).", checks=checks, wait_seconds=0).result().structured_content
        )
        assert (begun["state"], "status" in begun) == ("running", False)
        reports.clear()
        running = call("resume", progress, chat=begun["chat"])
        until(lambda: reports and len(server.requests) > asked)
        running.cancel()
        assert server.hung_up.wait(20)
        server.reply = happy_team
        until(lambda: call("resume", chat=begun["chat"]).result().structured_content["status"] == "verified")


def test_a_project_is_fixed_or_a_patch_judged_and_the_folder_is_not_written(server, shop, tmp_path):
    server.reply = lambda body: (
        bug.RIGHT if "You are Coder" in body["messages"][0]["content"] else happy_team(body)
    )
    with editor(server, tmp_path, "--project", str(shop)) as call:
        done = call("run", task=bug.TASK, project=str(shop), mode="change").result().structured_content
        assert done["status"] == "verified"
        assert "+    return with_tax(sum(prices))" in done["patch"]
        assert call("check", patch=FIX).result().structured_content["status"] == "verified"
        proposed = call("check", patch=FIX + NEW_TEST).result().structured_content
        assert [test["before"] for test in proposed["proposed_tests"]] == ["failed"]
        accepted = call("accept", chat=proposed["chat"]).result().structured_content
        assert (accepted["status"], accepted["proposed_tests"]) == ("verified", [])
        cheated = call("check", patch=CHEAT).result()
        assert cheated.is_error or cheated.structured_content["status"] != "verified"
        assert "does not apply" in call("check", patch=FIX.replace("[1:]", "[2:]")).result().content[0].text
        assert (
            "folders that this server offers"
            in call("run", task="Fix.", project=f"{shop}/..").result().content[0].text
        )
    assert (shop / "shop/cart.py").read_text() == bug.CART
