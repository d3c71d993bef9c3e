"""Talk and work take turns on a project, whose files and credentials may change meanwhile."""

import json

import pytest

from greenroom.core.coding.accepting import accept_tests
from greenroom.core.coding.applying import apply_change, undo_change
from greenroom.core.coding.folder import Folder
from greenroom.core.coding.talk.agreement import start_work
from greenroom.core.engine import forks
from greenroom.core.engine.store import LOCAL
from greenroom.core.errors import ModelError
from greenroom.core.teams.files import preset
from greenroom.core.workspace.project.uploads import tidy_upload
from greenroom.storage.transcripts import to_json
from tests.conftest import finish, until
from tests.engine.test_talk import summing, talkers
from tests.engine.test_talk_between_work import say
from tests.projects.folders import write
from tests.projects.shop import FIXED, RIGHT, SHOP, TASK, whole
from tests.projects.test_hands import MEND, ROUND, ROUND_UP, adding_test, capable
from tests.scripted import REVISE, Scripted, call, prompt_of, wants

pytestmark = pytest.mark.slow

PASSWORD = "Xk29vQm7Lp0zR4tYb8Nw"
READ = call("read_file", path="shop/cart.py")


def upload(**changed):
    files = SHOP | {f"shop/{name}.py": text for name, text in changed.items()}
    return {path: text.encode() for path, text in files.items() if isinstance(text, str)}


def stopped_at_work(begin, *replies, **options):
    """A chat that was stopped after Coder's first call. Coder then gives the replies."""
    chat = begin(model := capable(Coder=[READ, "Hm...", *replies]), TASK, "single", mode="change", **options)
    until(lambda: model.requests["Coder"][1:])
    chat.pause()
    assert finish(chat).state == "paused"
    return chat, model


@pytest.mark.parametrize("named_by", ["user", "agreement"])
def test_a_test_that_was_named_in_talk_is_not_set_aside(begin, shop, named_by):
    both, vague = "Round tax up, and mend test_total.", "Both need fixing."
    words, point = (both, vague) if named_by == "user" else (vague, both)
    model = talkers(window=128_000, Reviewer=summing("Yes.", summary=json.dumps({"agreed": [point]})))
    check = "from shop.tax import with_tax\nassert with_tax(1) == 2"
    finish(chat := begin(model, words, project=shop, checks=check, mode="talk"))
    model.scripts["Coder"] = lambda request: "Rounded." if "Changed" in prompt_of(request) else ROUND
    start_work(chat, team=preset("single"))
    assert finish(chat).result.status == "failing"


def test_verified_does_not_pass_to_a_new_upload(begin):
    finish(chat := begin(Scripted(Coder=[RIGHT, "Fine."]), TASK, "single", upload=upload()))
    assert say(chat, "Is it good?", mode="talk").kept.status == "verified"
    assert say(chat, "And now?", mode="talk", upload=upload(tax="def with_tax(net): pass\n")).kept is None


def test_talk_reads_the_files_that_the_next_work_would(begin, shop):
    finish(chat := begin(model := capable(Coder=[MEND, "Mended."]), TASK, "single", project=shop))

    def cart_as_read():
        replies = iter([READ, "I see."])
        model.scripts["Coder"] = lambda request: next(replies)
        say(chat, "What do you think?", mode="talk")
        return model.requests["Coder"][-1].messages[-1].content

    assert "sum(prices))" in cart_as_read()
    apply_change(chat)
    write(shop, {"shop/cart.py": f"{FIXED}DISCOUNT = 7\n"})
    assert "DISCOUNT" in cart_as_read()
    assert "def count" not in model.prompts("Coder")[-2]
    write(shop, {"shop/cart.py": FIXED})
    undo_change(chat)
    assert "prices[1:]" in cart_as_read()


def test_calls_to_edit_in_talk_cost_nobody_their_tools(play, shop):
    model = talkers(window=128_000, Coder=[MEND, MEND, MEND, "I would mend it.", "PASS"])
    play(model, "What would you do?", project=shop, mode="talk")
    assert model.requests["Critic"][0].tools


def test_a_resumed_coder_reads_what_the_user_said_meanwhile_though_the_folder_moved_on(begin, shop):
    chat, model = stopped_at_work(begin, "Yes.", MEND, "Mended.", project=shop)
    write(shop, {"NOTES.md": "Saved meanwhile.\n"})
    say(chat, "Keep the name total. Makes sense?", mode="talk")
    chat.resume()
    assert finish(chat).result.status == "verified"
    assert "Keep the name total." in model.prompts("Coder")[-1]


def test_thanks_leave_a_stopped_run_on_an_upload_to_be_resumed(begin):
    chat, _ = stopped_at_work(begin, "You are welcome.", upload=upload())
    say(chat, "Thanks!")
    assert chat.resumable


def test_proposed_tests_and_an_objection_outlast_a_failed_question_and_thanks(begin, shop):
    model = capable(
        Critic=[adding_test("with_tax(1) == 2"), "One cent gets no tax."],
        Coder=[ROUND, "It rounds up."],
        Reviewer=REVISE,
    )
    chat = begin(model, ROUND_UP, project=write(shop, {"shop/cart.py": FIXED}), mode="change")
    objection = finish(chat).result.objection
    model.scripts["Dispatcher"] = ModelError("down")
    say(chat, "Is that wise?")
    say(chat, "Thanks!")
    accept_tests(chat)
    assert objection and (finish(chat).result.status, finish(chat).result.objection) == (
        "verified",
        objection,
    )


def test_after_a_denied_edit_the_same_edit_in_words_is_refused(service_with, shop):
    model = capable(Coder=[MEND, f"I would have written:\n{whole('shop/cart.py', FIXED)}"])
    chat = service_with(model, approve=["edit_file"]).new_chat(TASK)
    chat.send(TASK, team=preset("single"), project=shop)
    finish(chat)
    chat.resume("Deny")
    assert finish(chat).result.changes == ()


def test_a_password_is_masked_in_a_message_that_joins_after_a_restart(service_with, shop):
    model = capable(Coder=[MEND, "I see."], Dispatcher=wants("change"))
    first = service_with(model, approve=["edit_file"]).new_chat(TASK)
    first.send(TASK, team=preset("single"), project=shop)
    assert finish(first).state == "waiting"
    write(shop, {".env": f"DB_PASSWORD={PASSWORD}\n"})
    (chat := service_with(model).chat(first.id)).send(f"No. The login failed for {PASSWORD}")
    assert PASSWORD not in to_json(finish(chat))
    assert "failed for REDACTED" in model.prompts("Coder")[-1]


def test_a_password_is_masked_in_an_agents_message_that_is_edited_after_a_restart(service_with, shop):
    first = service_with(talkers()).new_chat(TASK)
    first.send(TASK, project=write(shop, {".env": f"DB_PASSWORD={PASSWORD}\n"}), mode="talk")
    at = next(at for at, event in enumerate(finish(first).events) if getattr(event, "source", "") == "Coder")
    service = service_with(talkers())
    fork = forks.edit(service, service.chat(first.id), at, f"Try {PASSWORD}", LOCAL)
    assert finish(fork).messages[1].content == "Try REDACTED"


def test_an_uploads_password_is_masked_and_its_file_is_not_kept(begin):
    files = tidy_upload(upload() | {".env": f"DB_PASSWORD={PASSWORD}\n".encode()})
    finish(chat := begin(model := talkers(), f"Why does the login fail for {PASSWORD}?", upload=files))
    assert "fail for REDACTED?" in model.prompts("Coder")[0]
    assert (
        ".env" not in Folder(chat.log.run).snapshot.paths and PASSWORD not in chat.log.secrets.values.values()
    )


def test_a_title_keeps_no_part_of_a_password(play, shop):
    question = f"The database refuses our login. Why would that be if I type {PASSWORD} there?"
    done = play(talkers(), question, project=write(shop, {".env": f"DB_PASSWORD={PASSWORD}\n"}))
    assert done.title.endswith("I type REDACTED there?")
