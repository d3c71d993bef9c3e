"""The list of chats: search, rename, delete, import and back up."""

import io
import json
import re
import zipfile
from base64 import b64decode, b64encode

import pytest
from playwright.sync_api import expect

from greenroom.ui.tabs import history
from tests.conftest import until
from tests.ui.stage import HOSTILE, TASK
from tests.ui.steps import confirm, press, saved, send, upload, zipped

pytestmark = pytest.mark.slow


def ended(stage, call, text, team="single"):
    id = call("chat.send", text=text, options={"team": team})["id"]
    assert stage.service.chat(id).wait(30)
    return id


def listed(call, **arguments):
    return re.findall(r'href="#chat/(\w+)"', call("history.recent", **arguments)["html"])


def test_a_search_takes_every_character_as_text(stage, monkeypatch):
    call = stage.client(Via="1.1 proxy")  # so that it does not see the command line's chats
    odd = ended(stage, call, f'First\n用快速排序 in C++, don\'t say "100%" or a_b. ÜBER {HOSTILE}')
    plain = ended(stage, call, "Second\nIn C, say 1000 or axb")
    for query in (
        "排序",
        "c++",
        "don't",
        '"100%"',
        "100%",
        "a_b",
        "über",
        "u\u0308ber",
        "Ｃ＋＋",
        "FIRST 排序",
        "<script>",
    ):
        assert listed(call, query=query) == [odd], query
    assert listed(call, query="return") == [plain, odd]
    assert listed(call, query="second 排序") == listed(stage.client(), query="排序") == []
    assert "快速<mark>排序</mark> in C++" in call("history.recent", query="排序")["html"]
    assert "<script>" not in call("history.recent", query="<script>")["html"]
    assert "10 words" in call("history.recent", query="a " * 11)["refused"]

    monkeypatch.setattr(history, "PAGE", 1)
    assert "Show more" in call("history.recent")["html"]
    assert (listed(call)[0], listed(call, pages=2)[:2]) == (plain, [plain, odd])


def test_only_its_owner_renames_deletes_or_backs_up_a_chat(stage):
    owner, stranger = stage.client(), stage.client()
    id = ended(stage, owner, TASK)
    for action, arguments in {"rename": {"title": "Mine"}, "delete": {}}.items():
        assert stranger(f"history.{action}", id=id, **arguments) == {"refused": f"There is no chat {id!r}."}
    assert id.encode() not in b64decode(stranger("history.back_up")["data"])
    assert owner("history.rename", id=id, title=" ") == {"refused": "The title is empty."}
    owner("history.rename", id=id, title="Gemsbok")
    assert listed(owner, query="gemsbok") == [id]
    assert owner("chat.watch", id=id)["title"] == "Gemsbok"


def test_a_backup_comes_back_once(stage):
    old, new = (stage.client(Via="1.1 proxy") for _ in range(2))  # so that neither sees the command line's
    ended(stage, old, TASK)
    old("memory.note", text="Use type hints.")
    team = {"name": "Mine", "agents": [{"name": "Solo", "prompt": "You are Solo."}]}
    data = zipped({"greenroom-backup.json": b'{"format": 1}', "teams/1.json": json.dumps(team).encode()})
    old("history.take", file={"name": "team.zip", "data": b64encode(data).decode()})
    comparison = old("compare.compare", text=TASK, arms=["single", "single"])["id"]
    until(lambda: not old("compare.watch", id=comparison)["running"])

    made = old("history.back_up")
    folders = [
        name.partition("/")[0] for name in zipfile.ZipFile(io.BytesIO(b64decode(made["data"]))).namelist()
    ]
    assert [folders.count(name) for name in ("chats", "teams", "comparisons")] == [1, 1, 3]

    def counts(call):
        report = call("history.take", file={"name": made["name"], "data": made["data"]})["report"]
        return [int(count) for count in re.findall(r"<dd>(\d+)", report)]

    assert [counts(new), counts(new), counts(old)] == [[1, 1, 1, 1, 0], [0, 0, 0, 0, 4], [0, 0, 0, 0, 4]]
    assert "Use type hints." in new("memory.search")["html"]


def test_an_imported_run_offers_only_the_edit_of_its_task(page, stage):
    call = stage.client()
    transcript = call("chat.export", id=ended(stage, call, f"Bongo\n{TASK}"), format="json")
    page.set_input_files("#history [type=file]", upload("chat.json", transcript["text"]))
    expect(page.locator("#result")).to_contain_text("none of this was run here")
    expect(page.locator("#transcript .steer button")).to_have_text(["Edit"])
    send(page, "Once more.")
    expect(page.locator("#transcript .steer button")).to_have_text(["Edit", "Edit", "Edit", "Regenerate"])


def test_a_running_chat_is_found_renamed_deleted_and_imported_again(page, stage):
    send(page, f"Count okapis slowly\n{TASK}")
    row = page.locator("#chats li:has([aria-current])")
    expect(row).to_contain_text("running")
    page.fill("#find", "nothing-has-this")
    expect(page.locator("#chats")).to_have_text("No chat has these words.")
    page.fill("#find", "okapis")
    expect(page.locator("#chats mark")).to_have_text("okapis")

    row.get_by_role("button").press("Enter")
    page.keyboard.type("Forest giraffes\n")
    expect(page.locator("#title")).to_have_text("Forest giraffes")
    _, transcript = saved(page, "JSON")

    row.get_by_role("button").click()
    press(page, "Delete…")
    expect(page.locator("#doubt")).to_contain_text("Forest giraffes")
    confirm(page)
    expect(page.locator("#chats")).to_have_text("No chat has these words.")
    assert not stage.service.running()

    page.set_input_files("#history [type=file]", transcript)
    expect(page.locator("#result")).to_contain_text("none of this was run here")
    expect(row).to_contain_text("imported")
    page.set_input_files("#history [type=file]", saved(page, "Back up")[1])
    expect(page.locator("#outcome h2")).to_have_text("The backup is imported")
    press(page, "Close")
