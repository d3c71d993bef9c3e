"""The second release's logs of each kind of project open whole, and unfinished ones resume."""

import json
from pathlib import Path
from zipfile import ZipFile

import msgspec
import pytest

from greenroom.core.coding.delivery import chat_patch
from greenroom.core.phrases import english
from greenroom.storage.transcripts import transcript
from greenroom.ui.render.export import FORMATS
from tests.conftest import finish
from tests.formats.test_formats import leaves
from tests.projects import shop as project
from tests.scripted import RIGHT, Scripted, code

# It was also a field of the report, which nothing reads now. The note that gives it is kept.
NARROWER = "python -m pytest --deselect=tests/test_cart.py::test_total"
ARCHIVE = Path(__file__).parent / "2/logs.zip"
with ZipFile(ARCHIVE) as archive:
    LOGS = {name[:-6]: archive.read(name).decode() for name in archive.namelist() if name.endswith(".jsonl")}


@pytest.fixture
def old_chat(database, service_with, shop):
    def store(name):
        with ZipFile(ARCHIVE) as archive:
            archive.extractall(database.snapshots.home.parent)
        lines = LOGS[name].replace("/tmp/shop", str(shop)).splitlines()
        with database.transaction() as db:
            db.execute(
                "INSERT INTO chats (id, owner, title, listed, status, updated) "
                "VALUES ('old', 'local', 'Old', 1, '', 1)"
            )
            db.conn.executemany(
                "INSERT INTO events (chat, position, format, body) VALUES ('old', ?, 2, ?)", enumerate(lines)
            )
        reply = project.RIGHT if name.startswith(("upload", "folder")) else code(RIGHT)
        return service_with(Scripted(Coder=reply)).chat("old"), list(map(json.loads, lines))

    return store


@pytest.mark.parametrize("name", LOGS)
def test_nothing_in_a_row_is_dropped(old_chat, name):
    chat, rows = old_chat(name)
    for row, event in zip(rows, chat.log.events, strict=True):
        row.pop("phrases", None)
        kept = leaves(msgspec.to_builtins(event, enc_hook=english))
        assert leaves(row) - kept <= {NARROWER}
    assert all(write(transcript(chat)) for write in FORMATS.values())
    if name.endswith(("ended", "applied")) and not name.startswith("nothing"):
        assert chat_patch(chat.log.run) == transcript(chat).result.patch != b""


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name in LOGS if name.endswith(("paused", "failed"))])
def test_an_unfinished_run_resumes(old_chat, name):
    chat, _ = old_chat(name)
    chat.resume()
    assert finish(chat).result.status == "verified"
