"""Logs that the first release wrote: they open whole, and resume from any prefix."""

import json
from collections import defaultdict
from pathlib import Path
from zipfile import ZipFile

import msgspec
import pytest

from greenroom.core.log.events import Said
from greenroom.core.models.base import Completion, Usage
from greenroom.core.phrases import english
from greenroom.core.teams.files import preset_names
from greenroom.core.tools.base import Output, Tool, ToolSpec
from greenroom.storage.transcripts import to_json, transcript
from greenroom.ui.render.export import FORMATS
from tests.conftest import finish
from tests.engine.prefixes import remembering
from tests.formats.test_formats import leaves, lost
from tests.scripted import Scripted

with ZipFile(Path(__file__).parent / "1/logs.zip") as archive:
    LOGS = {Path(name).stem: archive.read(name).decode().splitlines() for name in archive.namelist()}
# These ask other things now, so that they cannot end in the same words. Each has a part of its new result.
REDESIGNED = {"reflexion": "First.", "research": "**Measured:** At n = 10000"}
# Critic asks for other things now, and reviews and written tests are sorted, so less of these holds.
REVIEWED = [name for name in LOGS if name.startswith("code-review")]
REVIEWED += ["pair", "paused", "failed", "own-fix", "own-review", "own-tests"]


class Recorded(Scripted):
    """Answers as the model did then. A seed stands for one ask of one run."""

    def __init__(self, rows):
        super().__init__()
        calls = [row for row in rows if row["type"] == "called"]
        self.calls = {call["request"]["seed"]: call for call in calls}

    def complete(self, request, on_text, cancel):
        return msgspec.convert(self.calls[request.seed]["completion"], Completion)


def recorded_tools(rows):
    arguments = {row["key"]: row["arguments"] for row in rows if row["type"] == "toolcall"}
    done = [row for row in rows if row["type"] == "tooldone"]

    def tool(spec):
        outputs = {str(arguments[row["key"]]): row["output"] for row in done if row["tool"] == spec.name}
        return Tool(spec, lambda given, context: msgspec.convert(outputs[str(given)], Output))

    return [tool(msgspec.convert(spec, ToolSpec)) for spec in rows[0].get("tools", ())]


def stored(database, id, lines):
    with database.transaction() as db:
        db.execute(
            "INSERT INTO chats (id, owner, title, listed, status, updated) "
            "VALUES (?, 'local', 'Old', 1, 'unfinished', 1)",
            [id],
        )
        rows = [(id, position, line) for position, line in enumerate(lines)]
        db.conn.executemany("INSERT INTO events (chat, position, body) VALUES (?, ?, ?)", rows)
    return id


def test_there_is_a_log_of_every_preset_and_state():
    rows = [json.loads(line) for lines in LOGS.values() for line in lines]
    assert len({row["team"]["name"] for row in rows if row["type"] == "started"} & set(preset_names())) == 13
    states = {row.get("state", "ended") for row in rows if row["type"] == "stopped"}
    assert states == {"ended", "paused", "failed", "waiting"}


@pytest.mark.parametrize("name", LOGS)
def test_nothing_in_a_row_is_dropped_and_no_row_is_rewritten(name, database, service_with):
    service = service_with(Scripted())
    chat = service.chat(stored(database, "old", LOGS[name]))
    for line, event in zip(LOGS[name], chat.log.events, strict=True):
        assert leaves(json.loads(line)) <= leaves(msgspec.to_builtins(event, enc_hook=english))
    assert service.store.events("old", 5) == chat.log.events[5:]
    assert all(write(transcript(chat)) for write in FORMATS.values())
    with database.reading() as db:
        assert [body for (body,) in db.execute("SELECT body FROM events ORDER BY position")] == LOGS[name]


@pytest.mark.parametrize("name", REDESIGNED)
@pytest.mark.slow
def test_every_prefix_of_a_redesigned_team_goes_on_to_a_result(name, database, service_with):
    rows = list(map(json.loads, LOGS[name]))
    model, tools = Recorded(rows), recorded_tools(rows)
    recorded = model.complete
    model.complete = lambda request, *rest: (
        recorded(request, *rest) if request.seed in model.calls else Completion("Unclear.", Usage(), "stop")
    )
    timed = [row["output"] for row in rows if row["type"] == "tooldone" and row["tool"] == "execute_code"]
    tools = [
        Tool(tool.spec, lambda *_: msgspec.convert(timed[0], Output))
        if tool.spec.name == "execute_code"
        else tool
        for tool in tools
    ]
    service = service_with(model, tools=tools, plugins=[remembering])
    for length in range(2, len(rows)):
        chat = service.chat(stored(database, f"old{length}", LOGS[name][:length]))
        chat.resume()
        now = finish(chat)
        reported = name == "research" and not any(isinstance(event, Said) for event in now.events[length:])
        assert now.state == "ended", length
        assert (rows[-1]["result"]["text"] if reported else REDESIGNED[name]) in now.result.text, length


@pytest.mark.parametrize("name", REVIEWED)
@pytest.mark.slow
def test_every_prefix_of_a_reviewed_run_ends_in_its_status(name, database, service_with):
    rows = list(map(json.loads, LOGS[name]))
    model, drafts = (
        Recorded(rows),
        [row for row in rows if row["type"] == "called" and "/draft" in row["key"]],
    )
    recorded, spare = model.complete, drafts[-1]["completion"]["text"] if drafts else "Unclear."
    model.complete = lambda request, *rest: (
        recorded(request, *rest) if request.seed in model.calls else Completion(spare, Usage(), "stop")
    )
    service = service_with(model, plugins=[remembering])
    for length in (at for at in range(2, len(rows)) if rows[at - 1]["type"] != "started"):
        chat = service.chat(stored(database, f"old{length}", LOGS[name][:length]))
        chat.resume()
        now = finish(chat)
        end = next(row for row in rows[length - 1 :] if row["type"] == "stopped" and "state" not in row)
        status = "unverified" if name == "own-tests" else end["result"]["status"]  # a model wrote those tests
        assert (now.state, now.result.status) == ("ended", status), length


@pytest.mark.parametrize("name", [name for name in LOGS if name not in (*REDESIGNED, *REVIEWED)])
@pytest.mark.slow
def test_every_prefix_ends_the_same(name, database, service_with):
    rows = list(map(json.loads, LOGS[name]))
    model = Recorded(rows)
    # Results go back as `tool` messages now, and a denied tool is still offered, in a step of its own.
    if calls_tools := name in ("react", "waiting-for-approval"):
        *_, last_call = model.calls.values()
        model.calls = defaultdict(lambda: last_call, model.calls)
    service = service_with(model, tools=recorded_tools(rows), plugins=[remembering])
    ends = [
        at
        for at, row in enumerate(rows)
        if row["type"] == "stopped" and row.get("state") in (None, "waiting")
    ]
    on_given_code = name.startswith(("own-", "follow-up"))  # such notes have grown since
    # That log's first reply has two files' code in one block, which would now go back to Coder.
    skipped = [row["type"] for row in rows].index("answered") if name == "own-several-files" else 0
    for length, last in enumerate(rows[skipped : ends[-1]], skipped + 1):
        if last["type"] == "started" or last.get("state") == "waiting" or length - 1 in ends:
            continue
        chat = service.chat(stored(database, f"old{length}", LOGS[name][:length]))
        chat.resume()
        now, end = finish(chat), next(at for at in ends if at >= length)
        said = [(row["source"], row["text"]) for row in rows[:end] if row["type"] == "said"]
        assert [(message.source, message.content) for message in now.messages] == said, length
        assert now.stop_reason == rows[end]["reason"], length
        result, then = json.loads(to_json(now))["result"], rows[end]["result"]
        then = {key: value for key, value in then.items() if key != "summary"}  # it is worded anew
        if on_given_code:
            then = {key: then[key] for key in ("status", "report", "text")}
            assert all(change["text"].strip() in result["code"] for change in rows[end]["result"]["changes"])
        then = then | {"notes": result["notes"]} if calls_tools else then  # a denied call is no failure
        assert lost(result, then) == [], length
        assert service.store.events(chat.id) == now.events  # both formats in one run
