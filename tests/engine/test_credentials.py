"""A model and the log get masks. The checks and the user get the real bytes."""

import subprocess

import pytest

from greenroom.core.coding.delivery import chat_patch, real_files
from greenroom.core.engine import forks
from greenroom.core.teams.files import preset
from greenroom.core.workspace.files import File
from tests.conftest import finish
from tests.scripted import RIGHT, WRONG, Scripted, code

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
