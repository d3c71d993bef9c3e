"""What is applied is what was tested, and it can be taken back."""

import subprocess
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from types import SimpleNamespace

import pytest

from greenroom import InputError
from greenroom.core.coding.applying import apply_change, last_applied, undo_change
from greenroom.core.coding.delivery import chat_patch
from greenroom.ui.tabs.code import CodeView
from tests.conftest import finish
from tests.projects.folders import contents, git, repository, write
from tests.projects.shop import CART, FIXED, RIGHT, SHOP, TASK, TAX, whole
from tests.scripted import Scripted

pytestmark = pytest.mark.slow


@pytest.fixture
def fixed(begin, shop):
    """A chat with a verified change. Its model has no second reply."""
    chat = begin(Scripted(Coder=[RIGHT]), TASK, "single", project=shop)
    assert finish(chat).result.status == "verified"
    return chat


def test_an_apply_is_remembered_can_be_undone_and_can_be_made_again(fixed, shop):
    before = contents(shop)
    assert apply_change(fixed) == apply_change(fixed) == list(last_applied(fixed).after) == ["shop/cart.py"]
    assert undo_change(fixed) == ["shop/cart.py"]
    assert (contents(shop), last_applied(fixed)) == (before, None)
    write(shop, {"notes.txt": "mine"})
    told = []
    assert apply_change(fixed, only_verified=True, tell=told.append) == ["shop/cart.py"]
    assert "notes.txt" in told[0] and "is verified" in told[1]
    assert (shop / "shop/cart.py").read_text() == FIXED


def test_a_change_that_another_saved_file_breaks_is_written_only_on_demand(fixed, shop):
    write(shop, {"shop/tax.py": TAX.replace("5", "4")})
    assert apply_change(fixed, only_verified=True) == []
    assert (finish(fixed).result.status, (shop / "shop/cart.py").read_text()) == ("failing", CART)
    apply_change(fixed)
    assert (shop / "shop/cart.py").read_text() == FIXED


def test_a_folder_that_keeps_changing_is_not_written_unasked(fixed, shop):
    told = []

    def save_again(note):
        told.append(note)
        send = type(fixed).send
        fixed.send = lambda *a, **k: (send(fixed, *a, **k), write(shop, {"server.txt": str(len(told))}))

    write(shop, {"server.txt": ""})
    assert apply_change(fixed, only_verified=True, tell=save_again) == []
    assert "not tested" in told[-1] and (shop / "shop/cart.py").read_text() == CART


def test_a_change_kept_through_a_later_run_is_tested_on_the_folder_as_it_is_now(begin, shop):
    finish(
        chat := begin(Scripted(Coder=[RIGHT, "It left out the first price."]), TASK, "single", project=shop)
    )
    write(shop, {"shop/tax.py": TAX.replace("5", "4")})
    chat.send("What was wrong?", mode="explain")
    finish(chat)
    assert apply_change(chat, only_verified=True) == []


def test_a_change_is_tested_once_more_for_each_time_that_the_folder_moves(fixed, shop):
    for text in "ab":
        write(shop, {"notes.txt": text})
        told = []
        assert apply_change(fixed, only_verified=True, tell=told.append)
        assert len(told) == 2
        undo_change(fixed)


def test_of_two_chats_that_break_each_other_only_the_first_is_applied(begin, shop):
    other = whole("shop/tax.py", TAX.replace("net + net // 5", "net * 2"))
    chats = [begin(Scripted(Coder=reply), TASK, "single", project=shop) for reply in (RIGHT, other)]
    assert [finish(chat).result.status for chat in chats] == ["verified", "verified"]
    with ThreadPoolExecutor(2) as pool:
        applied = list(pool.map(partial(apply_change, only_verified=True), chats))
    assert sorted(map(len, applied)) == [0, 1]
    assert sorted(finish(chat).result.status for chat in chats) == ["failing", "verified"]


def test_going_back_to_the_original_after_an_apply_gives_the_users_files_again(begin, shop):
    before = contents(write(shop, {"LICENSE": "Mine.\n"}))
    reply = RIGHT + "\n" + whole("shop/units.py", "CENT = 1")
    finish(chat := begin(Scripted(Coder=reply), TASK, "single", project=shop))
    apply_change(chat)
    tab = SimpleNamespace(_join=lambda id: chat)
    for number, status in (1, "failing"), (2, "verified"):
        CodeView.check(tab, chat.id, number, {})
        assert finish(chat).result.status == status
        assert sorted(apply_change(chat)) == ["shop/cart.py", "shop/units.py"]
        assert (contents(shop) == before) == (number == 1)


def test_the_user_is_told_of_a_hard_link(fixed, shop, tmp_path):
    (tmp_path / "deployed.py").hardlink_to(shop / "shop/cart.py")
    told = []
    apply_change(fixed, tell=told.append)
    assert told == ["shop/cart.py had a hard link, and the other name keeps the old text."]


def test_a_key_from_a_message_is_not_handed_over_as_its_mask(begin, shop):
    reply = RIGHT + "\n" + whole("shop/keys.py", 'KEY = "REDACTED"')
    chat = begin(Scripted(Coder=reply), f"{TASK}. Keep sk-{'a1B2c3D4' * 3} too.", "single", project=shop)
    assert finish(chat).result.patch == b""
    for take in (lambda: apply_change(chat), lambda: chat_patch(chat.log.run)):
        with pytest.raises(InputError, match=r"shop/keys\.py holds REDACTED"):
            take()


def test_in_a_subfolder_the_patch_also_makes_and_deletes_empty_files(begin, tmp_path):
    files = {f"my apps/shop/{path}": text for path, text in (SHOP | {"shop/old.py": ""}).items()}
    root = repository(tmp_path / "top", files) / "my apps/shop"
    reply = f"{RIGHT}\n{whole('shop/money/__init__.py', '')}\n```python\n# delete: shop/old.py\n```"
    chat = begin(Scripted(Coder=reply), TASK, "single", project=root, test="true")
    assert finish(chat).result.patch == chat_patch(chat.log.run)
    subprocess.run(["git", "apply"], input=chat_patch(chat.log.run), cwd=root, check=True)
    assert git(root, "diff", "--name-status", "--relative").split() == [
        "M",
        "shop/cart.py",
        "D",
        "shop/old.py",
    ]
    assert not (root / "shop/money/__init__.py").read_text().strip()
