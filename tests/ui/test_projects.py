"""Projects on the page: the server's folders, and uploads."""

import base64
import io
import zipfile

import pytest
from playwright.sync_api import expect

from tests.projects.folders import write
from tests.projects.shop import CART, FIXED, RIGHT, SHOP, TASK
from tests.ui.stage import staged
from tests.ui.steps import press, send
from tests.ui.test_access import NOT_DIRECT


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for path, text in files.items():
            archive.writestr(path, text)
    return buffer.getvalue()


@pytest.fixture
def offering(tmp_path, shop):
    with staged(tmp_path / "data", projects=(shop,)) as stage:
        stage.model.reply = lambda body: RIGHT if "You are Coder" in str(body) else stage.script(body)
        yield stage


def test_a_folder_is_chosen_changed_and_applied(browser, offering, shop):
    with browser.new_page() as page:
        page.goto(offering.url)
        press(page, "Project")
        page.select_option("#composer [name=project]", str(shop))
        send(page, TASK)
        expect(page.locator("#result > header .badge")).to_have_text("verified")
        expect(page.locator("#result .tree summary")).to_contain_text("cart.py +1 −1")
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
