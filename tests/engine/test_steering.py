from contextvars import ContextVar

import pytest

from greenroom.core.engine import forks
from greenroom.core.errors import InputError
from greenroom.core.log.events import Said
from greenroom.core.teams.files import preset
from greenroom.core.workspace.files import File
from tests.conftest import finish, sources, until
from tests.scripted import RIGHT, TASK, WRONG, Scripted, code

pytestmark = pytest.mark.slow

TRIPLE = "def triple(n):\n    return n * 3"
REST = "\n\n\ndef half(n):\n    return n / 2\n"


def position(chat, source, nth=0):
    found = [at for at, e in enumerate(chat.log.events) if isinstance(e, Said) and e.source == source]
    return found[nth]


@pytest.fixture
def played(service_with):
    def played(model, team="code-review", **options):
        service = service_with(model)
        chat = service.new_chat(TASK)
        chat.send(TASK, team=preset(team), **options)
        finish(chat)
        return service, chat

    return played


def test_an_edited_task_forks_and_leaves_the_original_alone(played):
    model = Scripted(Coder=lambda request: code(TRIPLE if "triple" in str(request) else RIGHT))
    service, chat = played(model, checks="assert triple(0) == 0", files=[File("notes.txt", "Be kind.")])
    before = list(chat.log.events)
    fork = forks.edit(service, chat, position(chat, "user"), "Write triple(n).\nassert triple(2) == 6", "me")
    document = finish(fork)
    assert (document.result.status, document.result.code.strip()) == ("verified", TRIPLE)
    assert [check.source for check in fork.log.run.state.checks] == [
        "assert triple(2) == 6",
        "assert triple(0) == 0",
    ]
    assert fork.log.files == {"notes.txt": b"Be kind."}
    assert fork.owner == "me"
    assert service.store.events(chat.id) == before


def test_an_edited_follow_up_keeps_the_runs_before_it(played):
    service, chat = played(Scripted(Coder=code(RIGHT)), "single")
    chat.send("Add a docstring.")
    finish(chat)
    document = finish(forks.edit(service, chat, position(chat, "user", 1), "Add type hints.", chat.owner))
    assert [m.content for m in document.messages if m.source == "user"] == [TASK, "Add type hints."]
    assert document.result.status == "verified"


def test_an_edited_interjection_joins_the_same_run(played):
    service, chat = played(Scripted(Coder=code(RIGHT)), step=True)
    chat.send("@Critic look at zero")
    finish(chat)
    document = finish(forks.edit(service, chat, position(chat, "user", 1), "@Reviewer is it fine?", "me"))
    assert sources(document)[:4] == ["user", "Coder", "user", "Reviewer"]


def test_code_put_into_an_agents_mouth_is_checked_like_any_other(played):
    model = Scripted(Coder=[code(RIGHT), code(WRONG)])
    service, chat = played(model, "single")
    fork = forks.edit(service, chat, position(chat, "Coder"), code("def double(n):\n    return 5"), "me")
    document = finish(fork)
    assert document.messages[1].notes == (forks.EDITED,)
    assert fork.log.run.state.versions.latest.failing
    assert fork.log.messages[1].detail.report is None


def test_an_edited_reply_is_merged_into_the_users_file_like_any_other(played):
    service, chat = played(Scripted(Coder=code(RIGHT)), "single", files=[File("maths.py", WRONG + REST)])
    mine = "def double(n):\n    return math.prod([n, 2])"
    document = finish(forks.edit(service, chat, position(chat, "Coder"), code(mine), "me"))
    assert (document.result.status, document.result.code) == ("verified", f"import math\n\n{mine}{REST}")
    assert document.messages[1].notes == (forks.EDITED, "Added a missing import: import math")


def test_an_edited_review_is_still_about_the_users_code(service_with):
    service = service_with(Scripted(Coder='{"findings": ["It adds."]}'))
    chat = service.new_chat("Review")
    chat.send("Review this.", files=[File("maths.py", WRONG + REST)], mode="review")
    finish(chat)
    fork = forks.edit(service, chat, position(chat, "Coder"), f"Write this:\n{code(RIGHT)}", "me")
    assert finish(fork).result.code == WRONG + REST


@pytest.mark.parametrize(
    ("words", "verdict"), [("REVISE\n\nUse a shift.", "revise"), ("APPROVE\n\nOK", "approve")]
)
def test_a_verdict_can_be_edited(played, words, verdict):
    service, chat = played(Scripted(Coder=code(RIGHT)))
    at = position(chat, "Reviewer")
    assert forks.editable_text(chat, at) == "APPROVE\n\nIt passes."
    document = finish(forks.edit(service, chat, at, words, "me"))
    assert (document.messages[3].verdict, document.messages[3].content) == (verdict, words.split("\n")[-1])
    assert (len(document.messages) > 4) == (verdict == "revise")


def test_a_regenerated_turn_is_asked_the_same_with_new_luck(played):
    model = Scripted(Coder=code(RIGHT))
    service, chat = played(model)
    drafts = len(model.requests["Coder"])
    document = finish(forks.regenerate(service, chat, position(chat, "Reviewer"), "me"))
    first, second = model.requests["Reviewer"]
    assert first.messages == second.messages
    assert first.seed != second.seed
    assert first.sampling.temperature == 0 < second.sampling.temperature
    assert sources(document) == ["user", "Coder", "Critic", "Reviewer"]
    assert len(model.requests["Coder"]) == drafts


def test_a_refused_fork_leaves_no_chat(played):
    service, chat = played(Scripted(Coder=code(RIGHT)), "single")
    chat.send("Again.")
    finish(chat)
    for at in position(chat, "user"), position(chat, "Coder"), position(chat, "user", 1):
        with pytest.raises(InputError, match="empty"):
            forks.edit(service, chat, at, " ", chat.owner)
    with pytest.raises(InputError, match="No model wrote"):
        forks.regenerate(service, chat, position(chat, "user"), chat.owner)
    with pytest.raises(InputError, match="no message"):
        forks.regenerate(service, chat, 0, chat.owner)
    assert [info.id for info in service.store.recent()] == [chat.id]


def test_stepping_takes_one_turn_at_a_time_also_after_a_restart(played, service_with):
    model = Scripted(Coder=code(RIGHT))
    _, chat = played(model, step=True)
    assert (sources(finish(chat)), finish(chat).state) == (["user", "Coder"], "waiting")
    chat = service_with(model).chat(chat.id)
    chat.resume("Next turn")
    assert sources(finish(chat)) == ["user", "Coder", "Critic"]
    chat.resume("Next turn")
    assert finish(chat).stop_reason == "Approved with checks green"


def test_a_stepped_run_can_be_let_go(played):
    _, chat = played(Scripted(Coder=code(RIGHT)), step=True)
    chat.resume("Run to the end")
    assert finish(chat).state == "ended"


def test_a_stopped_run_can_be_stepped(begin):
    chat = begin(Scripted(Coder=["def...", code(RIGHT)]))
    until(lambda: chat.live)
    chat.pause()
    chat.resume(step=True)
    assert sources(finish(chat)) == ["user", "Coder"]


def test_a_model_call_sees_the_senders_context(play):
    sender, seen = ContextVar("sender"), []
    sender.set("me")
    play(Scripted(Coder=lambda request: seen.append(sender.get(None)) or code(RIGHT)), team="single")
    assert seen == ["me"]


def test_a_hand_edit_that_fails_is_reported_and_not_rewritten(played):
    _, chat = played(Scripted(Coder=code(RIGHT)), "single")
    chat.send("Check my edit.", version={"solution.py": WRONG})
    document = finish(chat)
    assert (document.result.status, document.result.code) == ("failing", WRONG)
    assert sources(document) == ["user", "Coder", "user"]
