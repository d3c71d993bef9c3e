"""In a chat of many messages, `verified` follows the checks of the moment, and talk costs nothing."""

import threading

import pytest

from greenroom import Agent, MaxTurns, Team
from greenroom.core.coding.talk.agreement import start_work
from greenroom.core.coding.trust.answering import answer
from greenroom.core.engine import forks
from greenroom.core.engine.store import LOCAL
from greenroom.core.errors import ModelError
from greenroom.core.log.events import Said
from greenroom.core.workspace.files import File
from tests.conftest import finish
from tests.engine.test_talk import QUESTION, summing, talkers
from tests.scripted import APPROVE, RIGHT, TASK, WRONG, Scripted, code, critique, wants

HALF = "def half(n):\n    return n // 2"
SEVEN = "assert double(3) == 7"


def expecting(value):
    return f"from doubling import double\n\ndef test_three():\n    assert double(3) == {value}\n"


def say(chat, words, **given):
    chat.send(words, **given)
    return finish(chat).result


def talk(chat, model, words="Thanks!", **given):
    model.scripts |= talkers().scripts
    return say(chat, words, **given)


def working(model, reply, mode="change"):
    model.scripts |= {"Dispatcher": wants(mode), "Coder": reply, "Critic": critique(), "Reviewer": APPROVE}


@pytest.fixture
def verified(begin):
    chat = begin(model := Scripted(Coder=code(RIGHT)))
    assert finish(chat).result.status == "verified"
    return chat, model


def test_a_new_check_that_the_code_fails_ends_its_verified_status(verified):
    chat, model = verified
    result = say(chat, "It must handle this too.", checks="assert double(3) == 7", adds=True)
    assert result.kept.status == "failing"
    result = talk(chat, model)
    assert (result.mode, result.kept.status, result.questions) == ("talk", "failing", ())


def test_a_courtesy_beside_a_check_is_no_talk(verified):
    chat, model = verified
    drafts = len(model.requests["Coder"])
    result = say(chat, "Sorry.", checks="assert double(3) == 6", adds=True)
    assert (result.status, result.report.passed, len(model.requests["Coder"])) == ("verified", 2, drafts)


def test_passing_checks_outlast_thanks_and_a_task_on_another_function(verified):
    chat, model = verified
    talk(chat, model)
    working(model, code(f"def double(n):\n    return n + 100\n\n{HALF}"))
    assert say(chat, "Also add half(n).\nassert half(4) == 2").status == "failing"


def test_checks_given_in_talk_all_reach_the_work(begin):
    finish(chat := begin(model := talkers(), TASK, mode="talk"))
    talk(chat, model, "And halving?\nassert half(4) == 2", mode="talk")
    assert len(chat.log.run.state.checks) == 2


def test_a_test_that_is_pasted_again_during_a_run_is_the_one_that_counts(begin):
    reached, corrected = threading.Event(), threading.Event()

    def critic(request):
        reached.set()
        corrected.wait(20)
        return critique()

    test = "def test_three():\n    assert double(3) == {}"
    chat = begin(Scripted(Coder=code(RIGHT), Critic=critic), f"Write double(n).\n{code(test.format(6))}")
    assert reached.wait(20)
    chat.send(f"I got the test wrong:\n{code(test.format(7))}")
    corrected.set()
    assert finish(chat).result.status == "failing"


@pytest.mark.parametrize("mode", [None, "talk"])
def test_code_pasted_in_talk_does_not_replace_the_chats(verified, mode):
    chat, model = verified
    result = talk(chat, model, f"Is this style nicer?\n{code(HALF)}", mode=mode)
    assert (result.kept.status, result.kept.code.strip()) == ("verified", RIGHT)
    working(model, "It doubles.", "explain")
    assert say(chat, "Explain it.").kept.code.strip() == RIGHT


def test_code_pasted_in_talk_is_the_chats_if_it_has_none(begin):
    finish(chat := begin(model := talkers(), f"Is this style good?\n{code(HALF)}"))
    working(model, "It halves.", "explain")
    assert say(chat, "Explain it.").kept.code.strip() == HALF


def test_a_replaced_test_file_ends_the_old_status_though_nothing_could_run(begin):
    files = [File("doubling.py", WRONG), File("test_doubling.py", expecting(6))]
    chat = begin(model := Scripted(Coder=code(RIGHT)), "Fix it.", files=files)
    first = finish(chat).result
    model.scripts["Dispatcher"] = ModelError("down")
    say(chat, "I corrected the test.", files=[File("test_doubling.py", expecting(7))])
    chat.end()
    assert (first.status, finish(chat).result.kept.status) == ("verified", "unverified")


def test_verified_does_not_outlive_its_only_witness(begin):
    broken = File("doubling.py", "def double(n):\n    return n + 1\n")
    chat = begin(model := Scripted(Coder=code(RIGHT)), f"{TASK}\nassert double(1) == 2", files=[broken])
    first = finish(chat).result
    working(model, "It doubles.", "explain")
    result = say(chat, "Explain it.", checks="assert double(1) == 2")
    assert (first.status, result.kept.status) == ("verified", "unverified")


def test_the_agreement_outlasts_answers_that_need_no_agent(verified):
    chat, model = verified
    talk(chat, model, QUESTION)
    answer(chat, {}, confirm_rest=True)
    finish(chat)
    working(model, code(f"{RIGHT}  # folded"))
    start_work(chat)
    finish(chat)
    assert "- Fold the case." in model.prompts("Reviewer")[-1]


@pytest.mark.parametrize("heading", ["**Still open**", "still open:", "## 待定"])
def test_an_edited_summary_is_what_was_agreed(service_with, heading):
    service = service_with(talkers())
    (chat := service.new_chat(QUESTION)).send(QUESTION)
    finish(chat)
    summary = max(at for at, event in enumerate(chat.log.events) if isinstance(event, Said))
    words = f"**Agreed**\n- Use a dict.\nKeep the case.\n\n{heading}\n- Digits?"
    result = finish(forks.edit(service, chat, summary, words, LOCAL)).result
    assert (result.agreed, result.undecided) == (("Use a dict.", "Keep the case."), ("Digits?",))


def test_a_check_stays_though_the_code_beside_it_is_only_discussed(verified):
    chat, model = verified
    talk(chat, model, f"Shall we add this?\n{code(HALF)}\nassert half(4) == 2", mode="talk")
    working(model, code("def half(n):\n    return 99"))
    start_work(chat)
    assert finish(chat).result.status == "failing"


def test_a_team_that_writes_prose_uses_up_the_agreement_too(begin):
    team = Team("two", [Agent(name, f"You are {name}.") for name in ("Ann", "Bo")], termination=MaxTurns(4))
    finish(chat := begin(model := Scripted(Ann="A.", Bo=summing("B.")), QUESTION, team, mode="talk"))
    start_work(chat)
    finish(chat)
    assert "The team has agreed" in model.prompts("Ann")[-1]
    say(chat, "Now something else.")
    assert "The team has agreed" not in model.prompts("Ann")[-1]


@pytest.mark.parametrize(("summary", "agreed"), [('{"agreed": []}', 0), ("Hm.", 2)])
def test_an_empty_summary_takes_back_the_agreement(begin, summary, agreed):
    finish(chat := begin(model := talkers(), QUESTION))
    model.scripts |= {"Coder": "Then no plan.", "Reviewer": summing("Right.", summary=summary)}
    assert len(say(chat, "Forget all that.").agreed) == agreed


def test_the_agreement_outlasts_work_that_wrote_nothing(begin):
    finish(chat := begin(model := talkers(), QUESTION))
    for reply in "I cannot.", code(RIGHT):
        working(model, reply)
        start_work(chat)
        finish(chat)
    assert finish(chat).result.code.strip() == RIGHT


def joined_while_choosing(service_with, model, first, second, **given):
    """A chat whose second message came while the dispatcher was reading the first."""
    reached, joined, dispatcher = threading.Event(), threading.Event(), model.scripts["Dispatcher"]

    def held(request):
        reached.set()
        joined.wait(20)
        return dispatcher(request.messages[-1].content)

    model.scripts["Dispatcher"] = held
    service = service_with(model)
    (chat := service.new_chat(first)).send(first)
    assert reached.wait(20)
    chat.send(second, **given)
    joined.set()
    finish(chat)
    return service, chat


def test_a_task_that_joins_a_greeting_is_done(service_with):
    model = Scripted(
        Coder=code(RIGHT), Dispatcher=lambda words: wants("change" if "Write" in words else "greeting")
    )
    _, chat = joined_while_choosing(service_with, model, "Hi team, lovely day!", TASK)
    assert finish(chat).result.status == "verified"


def test_run_again_as_keeps_every_message_and_check_of_the_run(service_with):
    model = talkers(Dispatcher=lambda words: wants("talk"))
    rule = "Three gives seven.\nassert double(3) == 7"
    service, chat = joined_while_choosing(service_with, model, QUESTION, rule, checks="assert double(0) == 0")
    assert 'last message is: "Three gives seven.' in model.prompts("Coder")[0]
    working(model, code(RIGHT))
    done = finish(forks.run_again(service, chat, len(chat.log.events) - 1, LOCAL, mode="change"))
    assert ([each.content for each in done.messages[:2]], len(done.checks)) == ([QUESTION, rule], 2)
    assert done.result.status == "failing"


def once(action, reply):
    """A script that does something while the agent gives its first reply."""
    left = [action]

    def script(request):
        if left:
            left.pop()()
        return reply

    return script


def test_a_check_that_joins_a_question_ends_resume_which_would_lose_it(service_with):
    chat = service_with(model := Scripted(Coder=code(RIGHT))).new_chat(TASK)
    model.scripts["Critic"] = once(chat.pause, critique())
    say(chat, TASK)
    model.scripts |= talkers(Dispatcher=once(lambda: chat.send(SEVEN), wants("talk"))).scripts
    say(chat, "Why is it so?")
    assert (chat.resumable, finish(chat).checks[-1]) == (False, SEVEN)


def test_regenerate_keeps_a_message_that_came_during_the_turn(service_with):
    chat = (service := service_with(model := Scripted(Coder=code(RIGHT)))).new_chat(TASK)
    model.scripts["Critic"] = once(lambda: chat.send(SEVEN), critique())
    say(chat, TASK)
    at = chat.log.events.index(next(said for said in chat.log.messages if said.source == "Critic"))
    assert finish(forks.regenerate(service, chat, at, LOCAL)).result.status == "failing"


def test_run_again_as_does_not_revive_a_corrected_check(service_with):
    chat = (service := service_with(model := Scripted())).new_chat(TASK)
    model.scripts["Coder"] = once(lambda: chat.send("Sorry:\nassert double(3) == 6"), code(RIGHT))
    say(chat, f"Write double(n).\n{SEVEN}")
    assert finish(forks.run_again(service, chat, 1, LOCAL, mode="change")).result.status == "verified"


@pytest.mark.parametrize("check", ["assert double(3) == 6", ">>> double(3)\n6"])
def test_a_passing_check_outlasts_a_failed_task_and_an_unrelated_one(begin, check):
    finish(chat := begin(model := Scripted(Coder=code(RIGHT)), f"Write double(n).\n{check}"))
    working(model, code("def half(n):\n    return 0"))
    say(chat, "Add half.\nassert half(4) == 2")
    working(model, code("def double(n):\n    return 0\n\ndef triple(n):\n    return n * 3"))
    assert say(chat, "Forget half. Add triple.\nassert triple(2) == 6").status == "failing"
    assert finish(chat).checks == (check, "assert triple(2) == 6")


def test_a_test_that_joins_talk_about_pasted_code_keeps_its_file(verified):
    chat, model = verified
    test = code("def test_three():\n    assert double(3) == 6")
    model.scripts |= talkers(Dispatcher=once(lambda: chat.send(f"And:\n{test}"), wants("talk"))).scripts
    say(chat, f"Is this nicer?\n{code(HALF)}")
    working(model, code(f"{RIGHT} + 0"))
    assert say(chat, "Tidy it.").report.passed == 2


def test_code_pasted_in_talk_is_only_discussed_after_a_failed_first_try(verified):
    chat, model = verified
    model.scripts["Dispatcher"] = ModelError("down")
    say(chat, question := f"Is this nicer?\n{code(HALF)}")
    assert talk(chat, model, question).kept.code.strip() == RIGHT
    working(model, "It doubles.", "explain")
    assert say(chat, "Explain it.").kept.code.strip() == RIGHT


def test_a_file_needs_no_words_once_the_chat_has_a_task(verified):
    chat, model = verified
    working(model, code(RIGHT))
    say(chat, "", files=[File("notes.txt", "Hello")])
    assert chat.log.run.task.text == "Go on, with these files."
