"""What any release wrote still opens whole, and what a newer one wrote is refused."""

import json
import re
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from greenroom.core.bench.benchmarks import Benchmarks
from greenroom.core.engine.store import LOCAL
from greenroom.core.errors import StorageError
from greenroom.storage.benchmarks import SqliteBenchmarks
from greenroom.storage.chats import ChatStore
from greenroom.storage.database import Database
from greenroom.storage.lessons import LessonStore
from greenroom.storage.restoring import restore
from greenroom.storage.search import search
from greenroom.storage.teams import TeamStore
from greenroom.storage.transcripts import to_json, transcript
from greenroom.ui.render.export import FORMATS, importer
from tests.conftest import finish
from tests.scripted import RIGHT, Scripted, code

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/database.sql"))


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def release(request):
    return request.param


@pytest.fixture
def old_database(release, tmp_path):
    """Ask for it before `database`, which then opens this file."""
    with closing(sqlite3.connect(tmp_path / "greenroom.db")) as connection:
        connection.executescript((release / "database.sql").read_text(encoding="utf-8"))


def lost(new, old, path=""):
    """The places at which `new` lacks a value of `old`. Keys may have been added since."""
    if isinstance(old, dict) and isinstance(new, dict):
        return [each for key in old for each in lost(new.get(key), old[key], f"{path}.{key}")]
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return [each for pair in zip(new, old, strict=True) for each in lost(*pair, f"{path}[]")]
    return [] if new == old or not (new or old) else [(path, old, new)]


def leaves(document):
    """Every value, wherever it stands. A version's files were once one text, under headings."""
    if isinstance(document, dict | list | tuple):
        return set().union(*map(leaves, document.values() if isinstance(document, dict) else document))
    return (
        set(re.split(r"\n?# ===== file: .* =====\n", document)) - {""}
        if isinstance(document, str)
        else {document}
    )


def test_a_released_database_opens_whole(old_database, database, service_with, release):
    service = service_with(Scripted(Coder=code(RIGHT)))
    chats = service.store.recent()
    assert sorted(chat.status for chat in chats) == ["answered", "answered", "verified"]
    for chat in chats:
        assert all(write(transcript(service.chat(chat.id))) for write in FORMATS.values())

    [(found, _)] = search(database, "加倍")
    then = json.loads((release / "transcript.json").read_bytes())
    now = json.loads(to_json(transcript(service.chat(found.id))))
    assert now.pop("format") >= then.pop("format")
    for new, old in zip(now.pop("events"), then.pop("events"), strict=True):
        assert leaves(old) <= leaves(new)
    assert lost(now, then) == []

    benchmarks = Benchmarks(SqliteBenchmarks(database), service)
    [info] = benchmarks.store.recent([found.owner], "comparison")
    assert [benchmarks.open(info.id).score(0, arm).solved for arm in (0, 1)] == [True, True]
    assert "Always use type hints." in [lesson.text for lesson in LessonStore(database).of([found.owner])]
    assert [saved.team.name for saved in TeamStore(database).all(found.owner)] == ["我的 pair"]

    chat = service.chat(found.id)
    chat.send("Once more.")
    assert finish(chat).result.status == "verified"


def test_a_released_transcript_opens_whole(release, database, service_with):
    service, data = service_with(Scripted()), (release / "transcript.json").read_bytes()
    now = transcript(service.chat(restore(importer(service, database, [LOCAL]), "old.json", data).chat))
    then = json.loads(data)
    assert [message.content for message in now.messages] == [
        message["content"] for message in then["messages"]
    ]
    assert (len(now.events), now.result.status, now.result.code) == (len(then["events"]), "verified", RIGHT)


def test_a_released_backup_opens_whole(release, database, service_with):
    data = (release / "backup.zip").read_bytes()
    done = restore(importer(service_with(Scripted()), database, [LOCAL]), "old.zip", data)
    assert (done.chats, done.lessons, done.teams, done.problems) == (3, 2, 1, [])


def test_a_database_from_a_newer_greenroom_is_refused_untouched(tmp_path):
    path = tmp_path / "greenroom.db"
    with closing(Database(path)) as database, database.transaction() as db:
        db.table("_sqlite_migrations").insert(
            {"migration_set": "greenroom", "name": "future", "applied_at": ""}
        )
    before = path.read_bytes()
    with pytest.raises(StorageError, match="written by a newer Greenroom"):
        Database(path)
    assert path.read_bytes() == before


@pytest.mark.parametrize("body", [b'{"type": "telepathy"}', b'{"type": "noted", "text": "\xff"}'])
def test_a_chat_with_an_unreadable_event_is_refused_by_name(body, begin, database):
    chat = begin(Scripted(Coder=code(RIGHT)), team="single")
    finish(chat)
    with database.transaction() as db:
        db.execute("UPDATE events SET body = CAST(? AS TEXT) WHERE position = 1", [body])
    with pytest.raises(StorageError, match=f"Chat {chat.id} is damaged or from a newer Greenroom"):
        ChatStore(database).events(chat.id)
