"""Projects on the page: the server's folders, and uploads."""

import base64
import re
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from greenroom.core.tools.toolbox import Toolbox
from tests.fake_server import refusal
from tests.hosting.test_http_api import client_of
from tests.projects.folders import write
from tests.projects.shop import CART, FIXED, RIGHT, SHOP, TASK
from tests.projects.test_hands import ROUND, ROUND_UP, adding_test
from tests.scripted import speaker
from tests.test_docs import blocks
from tests.ui.stage import staged
from tests.ui.steps import press, send, zipped
from tests.ui.test_access import NOT_DIRECT

pytestmark = pytest.mark.slow


@pytest.fixture
def offering(tmp_path, shop):
    with staged(tmp_path / "data", projects=(shop,), window=128_000) as stage:
        stage.service.resources = replace(stage.service.resources, toolbox=Toolbox(()))
        stage.model.reply = lambda body: RIGHT if "You are Coder" in str(body) else stage.script(body)
        yield stage


def test_a_folder_is_chosen_changed_and_applied(browser, offering, shop):
    with browser.new_page() as page:
        page.goto(offering.url)
        expect(page.locator("#chosen-project")).to_have_text(f"{shop.name}/")
        send(page, TASK)
        expect(page.locator("#result > header .badge")).to_have_text("verified")
        expect(page.locator("#result .changed summary")).to_contain_text("cart.py +1 −1")
        expect(page.locator("#result .before-after")).to_contain_text("test_total")
        assert (shop / "shop/cart.py").read_text() == CART
        press(page, "Apply")
        expect(page.locator(".applied")).to_contain_text("shop/cart.py")
        assert (shop / "shop/cart.py").read_text() == FIXED
        page.reload()
        expect(page.locator(".applied")).to_contain_text("shop/cart.py")
        expect(page.locator("#result .applying")).to_be_hidden()
        press(page, "Undo")
        expect(page.locator("#result .applying")).to_be_visible()
        assert (shop / "shop/cart.py").read_text() == CART
        write(shop, {"shop/tax.py": "def with_tax(net):\n    return 0\n"})
        press(page, "Apply")
        expect(page.locator("#result > header .badge")).to_have_text("failing")
        assert (shop / "shop/cart.py").read_text() == CART


def with_hands(stage, **replies):
    """Each agent gives its replies in turn, and then its last again."""

    def reply(body):
        left = replies.get(speaker(body["messages"][0]["content"]))
        return stage.script(body) if left is None else left.pop(0) if left[1:] else left[0]

    stage.model.reply = reply


def test_steps_fold_and_one_button_accepts_the_proposed_test_and_applies(browser, offering, shop):
    write(shop, {"shop/cart.py": FIXED})
    critic = [adding_test("with_tax(1) == 2"), "One cent gets no tax.", "I see no gap."]
    with_hands(offering, Critic=critic, Coder=[ROUND, "It rounds up now."])
    with browser.new_page() as page:
        page.goto(offering.url)
        send(page, ROUND_UP)
        expect(page.locator("#result > header .badge")).to_have_text("unverified")
        expect(page.locator("#result .proposed .badge")).to_have_text(["failed", "passed"])
        expect(page.locator("#result .proposed .code")).to_contain_text("assert with_tax(1) == 2")
        steps = page.locator("article[data-source=Coder] .calls")
        expect(page.locator(".call:visible")).to_have_count(0)
        steps.get_by_text("1 step").click()
        expect(steps.locator(".call > summary")).to_contain_text("edit_fileshop/tax.py")
        press(page, "Accept the tests and apply")
        expect(page.locator(".applied")).to_contain_text("tests/test_up.py")
        expect(page.locator("#result > header .badge")).to_have_text("verified")
        assert "-(-net // 5)" in (shop / "shop/tax.py").read_text()


def test_the_api_accepts_applies_and_undoes(offering, shop, capsys):
    write(shop, {"shop/cart.py": FIXED})
    with_hands(
        offering, Critic=[adding_test("with_tax(1) == 2"), "It fails."], Coder=[ROUND, "It rounds up now."]
    )
    client = client_of(offering)
    example, names = blocks("docs/http-api.md", "python")[-1], {"client": client}
    exec(example.replace("/home/me/shop", str(shop)), names)
    assert capsys.readouterr().out.splitlines() == re.findall("print.*# (.*)", example)
    assert len(client.predict(names["chat"], api_name="/undo")) == 2
    assert not (shop / "tests/test_up.py").exists()


def test_a_follow_up_that_meets_a_server_error_leaves_apply(browser, offering, shop):
    with browser.new_page() as page:
        page.goto(offering.url)
        send(page, TASK)
        expect(page.locator("#result > header .badge")).to_have_text("verified")
        offering.model.reply = lambda body: refusal(401, "Bad key.")
        send(page, "Now add a docstring to total.")
        expect(page.locator("#resume")).to_be_visible()
        press(page, "Apply")
        expect(page.locator(".applied")).to_be_visible()
        assert (shop / "shop/cart.py").read_text() == FIXED


def test_two_teams_are_compared_on_a_folder(browser, offering, shop):
    assert "refused" in offering.client()(
        "compare.compare", text=TASK, arms=["single", "pair"], project=str(shop.parent)
    )
    with browser.new_page() as page:
        page.goto(f"{offering.url}#compare")
        page.fill("#comparison-form [name=text]", TASK)
        page.select_option("#comparison-form [name=project]", str(shop))
        press(page, "Run both")
        expect(page.locator("#winner")).to_contain_text("Both pass")
        expect(page.locator("#trial-head .chip")).to_have_text(str(shop))
        expect(page.locator(".applying:visible")).to_have_count(0)
    assert (shop / "shop/cart.py").read_text() == CART


def test_a_folder_is_uploaded(browser, offering, tmp_path):
    with browser.new_page() as page:
        page.goto(offering.url)
        press(page, "Project")
        with page.expect_file_chooser() as choosing:
            press(page, "Upload a folder")
        choosing.value.set_files(write(tmp_path / "mine", SHOP))
        send(page, TASK)
        expect(page.locator("#result > header .badge")).to_have_text("verified")
        expect(page.locator("#result .applying")).to_have_count(0)


def test_a_stranger_gets_no_folder_and_no_command_but_may_upload(offering, shop):
    archive = [{"name": "shop.zip", "data": base64.b64encode(zipped(SHOP)).decode()}]
    assert "refused" in offering.client()("chat.send", text=TASK, project=str(shop.parent))
    for headers in NOT_DIRECT[:3]:
        call = offering.client(**headers)
        assert "refused" in call("chat.send", text=TASK, project=str(shop))
        assert "refused" in call("chat.send", text=TASK, files=archive, test="true")
    chat = offering.service.chat(call("chat.send", text=TASK, files=archive)["id"])
    assert chat.wait(30)
    assert chat.log.run.stopped.result.status == "verified"
    assert "refused" in call("chat.apply", id=chat.id, at=len(chat.log.events) - 1)
