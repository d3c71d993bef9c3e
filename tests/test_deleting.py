"""Deleting for good, by hand and by age."""

import random
import time

import pytest

from greenroom.core.bench.benchmarks import Benchmarks
from greenroom.core.bench.task import written_task
from greenroom.core.engine.store import LOCAL, ChatInfo
from greenroom.core.errors import InputError, StorageError
from greenroom.core.log.events import Said
from greenroom.core.memory.lesson import Lesson, Record
from greenroom.core.teams.files import preset
from greenroom.storage.benchmarks import SqliteBenchmarks, delete_benchmark
from greenroom.storage.chats import ChatStore
from greenroom.storage.lessons import LessonStore
from greenroom.storage.retention import expire
from greenroom.storage.teams import TeamStore
from tests.conftest import until
from tests.scripted import Scripted

COMPARE = written_task("task", "Compare")
SOLO = preset("single")


def started(service, text, owner=LOCAL, **options):
    chat = service.new_chat(text, owner, **options)
    chat.send(text, team=SOLO)
    return chat


def on_disk(database):
    return b"".join(path.read_bytes() for path in database.path.parent.glob("greenroom.db*"))


def test_a_deleted_chat_is_stopped_and_leaves_no_text_on_disk(service_with, database):
    service = service_with(Scripted(Coder="Thinking of the aardvark..."))
    doomed, kept = (
        started(service, "About the aardvark"),
        started(service_with(Scripted(Coder="No.")), "Okapi"),
    )
    until(lambda: doomed.live and not kept.running)
    assert b"aardvark" in on_disk(database)
    service.delete(doomed.id)
    database.scrub()
    assert not doomed.running
    assert b"aardvark" not in on_disk(database)
    assert not database.lock_file(doomed.id).exists()
    for write_back in (doomed.resume, lambda: doomed.send("Again")):
        try:
            write_back()
            assert doomed.wait(30)
            refusal = doomed.error
        except StorageError as error:
            refusal = error
        assert "has been deleted" in str(refusal)
    assert [chat.id for chat in service.store.recent()] == [kept.id]
    assert b"aardvark" not in on_disk(database)


def test_no_text_stays_where_sqlite_once_moved_it(database):
    store, luck = ChatStore(database), random.Random(1)
    lengths = {f"chat{number}x": 0 for number in range(60)}
    for id in luck.choices(list(lengths), k=900):
        store.save(ChatInfo(id, LOCAL, id), lengths[id], [Said("user", id * luck.choice([2, 5, 20, 60]))])
        lengths[id] += 1
    gone = luck.sample(list(lengths), 40)
    for id in gone:
        store.delete(id)
    database.scrub()
    left = on_disk(database)
    assert [id for id in gone if id.encode() in left] == []


def test_a_chat_that_another_process_runs_is_not_deleted(service_with):
    chat = started(service_with(Scripted(Coder="Hm...")), "Wait")
    other = service_with(Scripted())
    with pytest.raises(InputError, match="another Greenroom process"):
        other.delete(chat.id)
    assert other.store.count() == 1


def test_a_deleted_benchmark_takes_its_arms_lessons_and_no_others(service_with, database):
    service, lessons = service_with(Scripted()), LessonStore(database)
    id = Benchmarks(SqliteBenchmarks(database), service).compare("ann", COMPARE, [SOLO]).info.id
    for owner in "ann", "ann/another/0", f"ann/{id}/0":
        lessons.add(Record(Lesson(0, owner, "A lesson")))
    delete_benchmark(service, database, id)
    with database.reading() as db:
        assert [row["owner"] for row in db.table("lessons").rows] == ["ann", "ann/another/0"]


def test_only_visitors_old_things_expire(service_with, database):
    service, lessons = service_with(Scripted(Coder="No.")), LessonStore(database)
    benchmarks = Benchmarks(SqliteBenchmarks(database), service)

    def leave_things(owner):
        assert started(service, "Listed", owner).wait(30)
        assert started(service, "Unlisted", owner, listed=False).wait(30)
        comparison = benchmarks.compare(owner, COMPARE, [SOLO, SOLO])
        for notebook in ("", f"/{comparison.info.id}/0"):
            lessons.add(Record(Lesson(0, owner + notebook, "A lesson", created=time.time())))
        TeamStore(database).save(owner, SOLO.replace(name="mine"))

    leave_things(LOCAL)
    leave_things("old")
    before = time.time()
    leave_things("new")
    expire(service, database, before)
    with database.reading() as db:
        for table in ("chats", "benchmarks", "lessons", "teams"):
            assert {row["owner"].partition("/")[0] for row in db.table(table).rows} == {LOCAL, "new"}, table
        assert db.table("lessons").count == 4
    assert [service.store.count(owner) for owner in ("old", "new", None)] == [0, 2, 4]
