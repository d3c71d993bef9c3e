"""After a restore into a new data folder, each action on a project's chat works or says what is missing."""

from types import SimpleNamespace

import pytest

from greenroom import Greenroom, GreenroomError
from greenroom.mirror import mirrored
from greenroom.settings import Settings
from tests.conftest import finish
from tests.projects.folders import contents, write
from tests.projects.shop import CART, FIXED, RIGHT, SHOP, TASK, whole
from tests.scripted import Scripted, code

pytestmark = pytest.mark.slow

NEW_TEST = "from shop.cart import total\n\n\ndef test_one():\n    assert total([5]) == 6\n"
DOCUMENTED = code('def count(prices):\n    """How many."""\n    return len(prices)')


@pytest.fixture
def fixed(greenroom, server, shop):
    """A verified change with a proposed test. From then on, Coder adds a docstring."""
    server.reply = lambda body: f"{RIGHT}\n{whole('tests/test_new.py', NEW_TEST)}"
    done = greenroom("run", TASK, "--team", "single", "--mode", "change", "--project", str(shop), "--json")
    server.reply = lambda body: DOCUMENTED
    return SimpleNamespace(id=done["id"], patch=greenroom("export", done["id"], "--format", "patch").out)


@pytest.fixture
def restore(greenroom, tmp_path):
    def restore(by="backup"):
        (new := tmp_path / "new").mkdir()
        if by == "backup":
            assert "lacks the project files of 1" in greenroom("backup", str(new / "greenroom.db")).err
        else:
            for database in Settings.load().database, new / "greenroom.db":
                with mirrored(database, tmp_path / "mirror.db"):
                    pass
        return Greenroom(data_dir=new)

    return restore


@pytest.mark.parametrize("by", ["backup", "mirror"])
def test_on_an_unchanged_folder_everything_works(fixed, restore, shop, by):
    before = contents(shop)
    with restore(by) as room:
        assert room.export(fixed.id, "patch") == fixed.patch
        assert "Download patch" in room.export(fixed.id, "html")
        assert sorted(room.apply(fixed.id)) == ["shop/cart.py", "tests/test_new.py"]
        assert (shop / "shop/cart.py").read_text() == FIXED
        room.undo(fixed.id)
        assert contents(shop) == before


def test_on_a_changed_folder_apply_says_what_is_missing_and_accepting_goes_on(fixed, restore, shop):
    write(shop, {"notes.txt": "mine"})
    with restore() as room:
        with pytest.raises(GreenroomError, match="no backup holds it"):
            room.apply(fixed.id)
        assert (shop / "shop/cart.py").read_text() == CART
        assert room.accept(fixed.id, apply=True).result.status == "verified"
    assert (shop / "shop/cart.py").read_text() == FIXED


def test_after_an_apply_undo_says_what_is_missing_and_a_follow_up_goes_on(fixed, restore, shop, greenroom):
    greenroom("apply", fixed.id)
    with restore() as room:
        with pytest.raises(GreenroomError, match="the record of an earlier apply is missing"):
            room.undo(fixed.id)
        (change,) = room.run("Document count.", chat=fixed.id, mode="change").result.changes
        assert "How many." in change.text and "sum(prices))" in change.text
        assert room.apply(fixed.id) == ["shop/cart.py"]


def test_an_upload_has_to_be_sent_again(begin, database):
    files = {path: text.encode() for path, text in SHOP.items() if isinstance(text, str)}
    finish(chat := begin(Scripted(Coder=[RIGHT, DOCUMENTED]), TASK, "single", upload=files))
    database.snapshots.release(chat.id)
    with pytest.raises(GreenroomError, match="upload the project again"):
        chat.send("Document count.")
    chat.send("Document count.", upload=files | {"notes.txt": b"mine"})
    (change,) = finish(chat).result.changes
    assert "How many." in change.text and "sum(prices))" in change.text
