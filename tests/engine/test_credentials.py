"""A model and the log get masks. The checks and the user get the real bytes."""

import subprocess

import pytest

from greenroom.core.coding.delivery import chat_patch, real_files
from greenroom.core.engine import forks
from greenroom.core.teams.files import preset
from greenroom.core.workspace.files import File
from tests.conftest import finish
from tests.scripted import RIGHT, WRONG, Scripted, call, code

pytestmark = pytest.mark.slow

PASSWORD = "hunter2-Zx81!q"
KEY = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASC\nBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj"
HEADS = {
    "a password": f'DB_PASSWORD = "{PASSWORD}"\n',
    "a key": f'PEM = """-----BEGIN PRIVATE KEY-----\n{KEY}\n-----END PRIVATE KEY-----"""\n',
}
MATHS = File("maths.py", f"{HEADS['a password']}{WRONG}\n")
CHECK = "assert double(2) == 4"


def stored(database):
    return "".join(path.read_text("latin-1") for path in database.path.parent.glob("greenroom.db*"))


@pytest.mark.parametrize("head", HEADS.values(), ids=HEADS)
def test_a_patch_beside_a_credential_applies_to_the_real_file(begin, database, tmp_path, head):
    model = Scripted(Coder=code(RIGHT))
    chat = begin(model, "Fix it.", files=[File("maths.py", f"{head}{WRONG}\n")], checks=CHECK)
    result = finish(chat).result
    assert (result.status, result.changes[0].text) == ("verified", f"{head}{RIGHT}\n")

    seen = stored(database) + "".join(
        prompt for agent in list(model.requests) for prompt in model.prompts(agent)
    )
    assert "REDACTED_1" in seen
    assert not any(secret in seen for secret in (PASSWORD, *KEY.split()))

    (tmp_path / "maths.py").write_text(f"{head}{WRONG}\n")
    assert chat_patch(chat.log.run) == result.patch
    subprocess.run(["git", "apply"], input=result.patch, cwd=tmp_path, check=True)
    assert (tmp_path / "maths.py").read_text() == f"{head}{RIGHT}\n"
    assert real_files(chat.log)["maths.py"] == f"{head}{WRONG}\n".encode()


def test_checks_see_the_real_value_and_their_report_does_not_show_it(play, database):
    checks = f"assert len(DB_PASSWORD) == {len(PASSWORD)}\nassert DB_PASSWORD == ''"
    done = play(Scripted(Coder=code(RIGHT)), "Fix it.", "single", files=[MATHS], checks=checks)
    assert [outcome.passed for outcome in done.result.report.outcomes] == [True, False]
    assert PASSWORD not in stored(database)


@pytest.mark.parametrize("mask", ["REDACTED_1", "REDACTED", "REDACTED_7"])
def test_a_reply_that_copies_a_mask_loosely_keeps_the_credential(play, mask):
    reply = code(f'DB_PASSWORD = "{mask}"\n{RIGHT}')
    done = play(Scripted(Coder=reply), "Fix it.", "single", files=[MATHS], checks=CHECK)
    assert done.result.changes[0].text == f"{HEADS['a password']}{RIGHT}\n"


def test_credentials_outlive_a_restart_go_with_a_fork_and_are_deleted_with_the_chat(service_with, database):
    def holders():
        files = database.path.parent.rglob("*")
        return [path for path in files if path.is_file() and PASSWORD.encode() in path.read_bytes()]

    model = Scripted(Coder=code(RIGHT))
    first = service_with(model).new_chat("Fix")
    first.send("Fix it.", files=[MATHS], checks=CHECK, team=preset("single"))
    finish(first)
    service = service_with(model)
    fork = forks.edit(service, service.chat(first.id), 1, "Mend it.", first.info.owner)
    service.delete(first.id)
    assert PASSWORD in finish(fork).result.changes[0].text
    assert len(holders()) == 1
    service.delete(fork.id)
    assert holders() == []


def seen_by(model):
    return "".join(prompt for agent in list(model.requests) for prompt in model.prompts(agent))


@pytest.mark.parametrize("window", [8192, 128_000], ids=["drafts", "tools"])
def test_an_attached_credential_file_is_only_for_the_checks(play, database, window):
    files = [
        File("maths.py", f'LOGIN = ("shop", "Vb7qLm29xTz4")\n{WRONG}\n'),
        File(".env", "OFFICE=correct horse\nDB_PASSWORD=Vb7qLm29xTz4\n"),
    ]
    tampering = [call("read_file", path=".env") + call("write_file", path=".env", content="A=1"), code(RIGHT)]
    model = Scripted(window, Coder=tampering if window > 8192 else code(RIGHT))
    checks = "assert double(2) == 4 and len(LOGIN[1]) == 12\nassert open('.env').read()[7:20] == ''"
    result = play(model, "Fix it.", "single", files=files, checks=checks).result
    assert ".env" not in [change.name for change in result.changes]
    assert result.report.outcomes[1].got.startswith("'REDACTED_")
    assert "OFFICE" not in seen_by(model)
    assert not any(value in seen_by(model) + stored(database) for value in ("correct horse", "Vb7qLm29xTz4"))


def test_a_plain_word_password_in_a_project_reaches_no_model(play, database, tmp_path):
    files = {
        "app.yml": "password: hunter\nport: 1\n",
        "test_app.py": "def test_port():\n    assert open('app.yml').read().split()[1::2] == ['', '2']\n",
    }
    steps = [
        call("read_file", path="app.yml"),
        call("edit_file", path="app.yml", old="REDACTED_1\nport: 1", new="REDACTED_1\nport: 2"),
    ]
    model = Scripted(128_000, Coder=[*steps, call("run_checks"), "Done."])
    upload = {path: text.encode() for path, text in files.items()}
    result = play(model, "The port is 2.", "single", upload=upload).result
    assert result.changes[0].text == "password: hunter\nport: 2\n"
    assert "password: REDACTED_1" in seen_by(model)
    assert "hunter" not in seen_by(model) + stored(database)


def test_a_draft_cannot_overwrite_an_attached_credential_file(play):
    model = Scripted(Coder=".env\n```dotenv\nA=1\n```")
    result = play(model, "Write it.", "single", files=[File(".env", "A=b\n")], checks=CHECK).result
    assert (result.status, result.changes) == ("none", ())
    assert any("not applied" in note and ".env" in note for note in result.notes)
