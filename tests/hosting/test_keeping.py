"""What a visitor has made is not lost to age, to a restore, to a stale tab or to a restart."""

import io
import re
import time
from base64 import b64decode, b64encode
from zipfile import ZipFile

import pytest

from greenroom.storage.retention import expire
from tests.conftest import until
from tests.ui.stage import TASK, staged
from tests.ui.steps import zipped

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def stage(tmp_path_factory):
    with staged(tmp_path_factory.mktemp("keeping"), public=True) as stage:
        yield stage


def finish(stage, call, team="single", **message):
    id = call("chat.send", text=TASK, options={"team": team}, **message)["id"]
    assert stage.service.chat(id).wait(30)
    return id


def compared(call):
    id = call("compare.compare", text=TASK, arms=["single", "single"])["id"]
    until(lambda: not call("compare.watch", id=id)["running"])
    return id


def backed_up(call):
    with ZipFile(io.BytesIO(b64decode(call("history.back_up")["data"]))) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def restored(call, files):
    """The counts of chats, lessons, teams, comparisons, and what was already here."""
    report = call("history.take", file={"name": "b.zip", "data": b64encode(zipped(files)).decode()})["report"]
    return [int(count) for count in re.findall(r"<dd>(\d+)", report)]


def comparisons(call):
    return re.findall(r"#compare/(\w+)", call("compare.recent", kind="comparison")["html"])


def test_what_was_used_or_imported_lately_does_not_expire(stage):
    ann, bo = stage.client(), stage.client()
    single = ann("teams.open", name="single")["team"]
    for name in "Used", "Idle":
        ann("teams.duplicate", team=single | {"name": name})
    ann("memory.note", text="Use tabs.")
    read, unread = finish(stage, ann), finish(stage, ann)
    compared(ann)
    files, before = backed_up(ann), time.time()

    finish(stage, ann, team="Used")
    ann("chat.watch", id=read)
    restored(bo, files)
    expire(stage.service, stage.service.store._database, before)

    assert re.findall(r'value="(\w+)"', ann("teams.list")["menu"]) == ["Used"]
    assert "Use tabs." in ann("memory.search")["html"]
    assert [bool(stage.service.store.info(id)) for id in (read, unread)] == [True, False]
    assert comparisons(ann) == []
    assert restored(bo, files) == [0, 0, 0, 0, 6]


def test_a_comparison_that_was_imported_in_part_is_completed(stage):
    ann, bo = stage.client(), stage.client()
    compared(ann)
    files = backed_up(ann)
    side = next(name for name in files if name.count("/") == 2)
    assert restored(bo, {name: data for name, data in files.items() if name != side}) == [0, 0, 0, 1, 0]
    [id] = comparisons(bo)
    assert "Both pass" not in bo("compare.watch", id=id)["head"]
    assert [restored(bo, files), restored(bo, files)] == [[0, 0, 0, 1, 0], [0, 0, 0, 0, 1]]
    assert "Both pass" in bo("compare.watch", id=id)["head"]


def test_with_little_room_the_newest_own_chats_come_back_first(stage, public_stage):
    ann, bo = stage.client(), public_stage.client()
    compared(ann)
    for number in range(4):
        ann("history.rename", id=finish(stage, ann), title=f"Number {number}")
    assert restored(bo, backed_up(ann))[0] == 3
    assert re.findall(r"Number (\d)", bo("history.recent")["html"]) == ["3", "2", "1"]


def test_a_stale_tab_overwrites_neither_a_team_nor_a_note(stage):
    call = stage.client()
    name = call("teams.new")["name"]
    opened = call("teams.open", name=name)

    def save(description, version):
        return call(
            "teams.save", name=name, team=opened["team"] | {"description": description}, version=version
        )

    first = save("First", opened["version"])
    assert "another tab" in save("Stale", opened["version"])["refused"]
    assert call("teams.open", name=name)["team"]["description"] == "First"
    assert save("Second", first["version"])["name"] == name

    call("memory.note", text="Old")
    id = int(re.search(r'data-id="(\d+)"', call("memory.search")["html"])[1])
    assert call("memory.edit", id=id, text="New", was="Old") == {}
    assert "now says: New" in call("memory.edit", id=id, text="Stale", was="Old")["refused"]


def test_forgetting_names_its_count_and_under_a_search_takes_only_what_is_shown(stage):
    call = stage.client()
    for text in "Use tabs", "Wide tabs", "No globals":
        call("memory.note", text=text)
    assert "all 3 of" in call("memory.search")["forget"]
    button = call("memory.search", query="tabs")["forget"]
    assert "the 2 lessons" in button
    call("memory.forget", ids=list(map(int, re.search(r'value="(.*?)"', button)[1].split(","))))
    assert re.findall(r'"wording">(.*?)<', call("memory.search")["html"]) == ["No globals"]


def test_a_message_sent_again_after_a_restart_is_posted_once(tmp_path):
    ids = []
    for _ in range(2):
        with staged(tmp_path) as stage:
            ids.append(finish(stage, stage.client(token="a" * 64), key="1"))
            assert stage.service.store.count() == 1
    assert ids[0] == ids[1]


def test_an_archive_is_not_taken_for_text_in_another_encoding(stage):
    def file(name, data):
        return {"name": name, "data": b64encode(data).decode()}

    call = stage.client()
    refused = call("chat.send", text=TASK, files=[file("a.tar.gz", b"\x1f\x8b\x08\0\xff")])["refused"]
    assert "a.tar.gz is not a text file" in refused
    assert "UTF-8" not in refused
    files = [file("a.zip", zipped({"a.py": b"x = 1\n"})), file("log.txt", b"It broke.")]
    assert "a.zip" not in call("chat.send", text="Fix it.", files=files).get("refused", "")
