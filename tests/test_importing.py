"""Transcripts and backups, taken back in, and the commands that look after chats."""

import io
import json
import zipfile

import pytest

from greenroom.cli import main
from greenroom.core.engine.forks import regenerate
from greenroom.core.engine.imported import IMPORTED, UNPROVEN
from greenroom.core.engine.store import LOCAL
from greenroom.core.errors import InputError
from greenroom.storage.backups import backup
from greenroom.storage.lessons import LessonStore
from greenroom.storage.restoring import restore
from greenroom.storage.teams import TeamStore
from greenroom.storage.transcripts import to_json, transcript
from greenroom.ui.render.export import importer
from tests.conftest import finish
from tests.scripted import RIGHT, TASK, WRONG, Scripted, code
from tests.ui.steps import zipped

MANIFEST = {"greenroom-backup.json": b'{"format": 1}'}


@pytest.fixture
def exported(play):
    return to_json(play(Scripted(Coder=code(RIGHT)), f"{TASK}\n# 加倍", team="single"))


@pytest.fixture
def service(service_with):
    return service_with(Scripted(Coder=code(WRONG)))


@pytest.fixture
def take(service, database):
    def take(content, owner="guest", **limits):
        data = content if isinstance(content, bytes) else json.dumps(content).encode()
        return restore(importer(service, database, [owner]), "file", data, **limits)

    return take


def test_a_transcript_reads_the_same_however_it_was_saved(exported, take, service):
    for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le"):
        done = take(exported.replace("\n", "\r\n").encode(encoding), owner=encoding)
        chat = service.chat(done.chat, [encoding])
        assert [said.text for said in chat.log.messages] == [
            m["content"] for m in json.loads(exported)["messages"]
        ]
    with pytest.raises(InputError, match="Save it as UTF-8"):
        take(exported.encode("gbk"))


def test_a_claimed_result_is_marked_and_a_follow_up_checks_for_itself(exported, take, service):
    chat = service.chat(take(exported.replace("n * 2", "n + 1").encode()).chat)
    claimed = transcript(chat)
    assert chat.info.imported
    assert (claimed.result.status, claimed.result.notes[0]) == ("verified", UNPROVEN)
    assert claimed.messages[0].notes == (IMPORTED,)
    chat.send("Check it.", version={"solution.py": WRONG})
    assert finish(chat).result.status == "failing"


def test_an_imported_run_is_never_taken_up(exported, take, service):
    document = json.loads(exported)
    del document["events"][-1]
    chat = service.chat(take(document).chat)
    length = len(chat.log.events)
    chat.resume()
    assert (chat.running, chat.log.run.ended, len(chat.log.events)) == (False, True, length)
    with pytest.raises(InputError, match="imported run cannot be taken up"):
        regenerate(service, chat, chat.log.events.index(chat.log.messages[-1]), "guest")


def test_a_wrong_file_is_refused_with_its_cause(exported, take, service):
    whole = json.loads(exported)
    started, *rest = whole["events"]
    outside = {"name": "../up.py", "text": "x = 1"}
    asking = {"key": "more", "text": "Anything else?"}

    def beginning(**changes):
        return whole | {"events": [started | changes, *rest]}

    causes = [
        ("newer Greenroom: its format is 99", whole | {"format": 99}),
        ("damaged or from a newer", whole | {"events": [{"type": "telepathy"}]}),
        ("does not begin with a run", whole | {"events": rest}),
        ("do not fit together", whole | {"events": [e for e in whole["events"] if e["type"] != "turn"]}),
        ("goes on after its end", whole | {"events": [started, *rest[:-1], rest[-1] | {"question": asking}]}),
        ("goes on after its end", whole | {"events": [started, *rest, rest[0]]}),
        ("is not a time", beginning(at=1e18)),
        ("name of an attachment", beginning(detail={"attached": [outside]})),
        (
            "name of an attachment",
            whole | {"events": [started, rest[0] | {"detail": {"pasted": [outside]}}, *rest[1:]]},
        ),
        ("agents", beginning(team=started["team"] | {"agents": []})),
        ("is a team", started["team"]),
        ("AutoGen", {"messages": [{"source": "user", "content": "Hi"}], "stop_reason": None}),
        ("not valid JSON", b"# A Markdown export"),
        ("not valid JSON", exported.encode()[:500]),
        ("not a Greenroom backup", zipped({"main.py": b""})),
        ("is damaged, or is not a zip", zipped(MANIFEST)[:40]),
        ("newer Greenroom", zipped({"greenroom-backup.json": b'{"format": 2}'})),
        ("unpacks to more than 1 MB", zipped(MANIFEST | {"chats/1.json": b" " * 2**21})),
    ]
    for cause, content in causes:
        with pytest.raises(InputError, match=cause):
            take(content, unpacked=2**20)
    assert service.store.count("guest") == 0


def test_a_backup_packed_again_gives_what_is_whole_in_it(exported, take, service, database):
    with zipfile.ZipFile(io.BytesIO(backup(service, database, [LOCAL])[0])) as archive:
        files = {f"my backup/{name}": archive.read(name) for name in archive.namelist()}
    files |= {"__MACOSX/my backup/chats/._1.json": b"\0", "my backup/chats/bad.json": b"{"}
    done = take(zipped(files))
    assert (done.chats, len(done.problems)) == (1, 1)
    assert "chats/bad.json is not valid JSON" in done.problems[0]
    assert service.store.recent(["guest"])[0].updated == json.loads(exported)["events"][-1]["at"]


def test_a_team_whose_name_is_not_free_comes_back_once_under_another(exported, take, database):
    team = json.loads(exported)["events"][0]["team"]
    teams = [team, team | {"name": "a\0b"}, team | {"name": "a b", "description": "Another"}]
    data = zipped(MANIFEST | {f"teams/{n}.json": json.dumps(each).encode() for n, each in enumerate(teams)})
    first, second = take(data), take(data)
    assert (first.teams, first.problems, second.teams, second.present) == (3, [], 0, 3)
    assert "'single 2'" in first.notes[-1]
    assert [saved.team.name for saved in TeamStore(database).all("guest")] == ["a b", "a b 2", "single 2"]


def test_a_lesson_keeps_its_date(take, database):
    take([{"text": "Use tabs.", "created": 1e9}])
    assert [lesson.created for lesson in LessonStore(database).of(["guest"])] == [1e9]


def test_a_backup_says_that_it_lacks_a_chats_credentials_and_holds_none(greenroom, tmp_path):
    (file := tmp_path / "settings.py").write_text(f'API_KEY = "sk-{"a1B2" * 12}"\n')
    greenroom("run", TASK, "--team", "single", "--file", str(file))
    assert "only masks for the credentials in 1 of" in greenroom("backup", str(tmp_path / "copy.db")).err
    assert b"a1B2a1B2" not in (tmp_path / "copy.db").read_bytes()


def test_the_commands_import_rename_find_back_up_and_delete(exported, tmp_path, capsys):
    def greenroom(*arguments, folder="data", status=0):
        assert main([*map(str, arguments), "--data-dir", str(tmp_path / folder), "--no-memory"]) == status
        return capsys.readouterr().out

    (tmp_path / "chat.json").write_text(exported, encoding="utf-8")
    id = greenroom("import", tmp_path / "chat.json").strip()
    assert greenroom("import", tmp_path / "chat.json").strip() == id
    greenroom("rename", id, "Twice over")
    assert "(imported) Twice over" in greenroom("list", "--find", "加倍 twice")
    assert greenroom("list", "--find", "thrice") == ""

    (tmp_path / "copy").mkdir()
    greenroom("backup", tmp_path / "copy/greenroom.db")
    greenroom("delete", id, "unknown", status=2)
    greenroom("delete", id)
    assert greenroom("list") == ""
    greenroom("backup", tmp_path / "copy/greenroom.db", status=2)
    assert id in greenroom("list", folder="copy")
