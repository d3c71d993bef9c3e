import pytest

from greenroom import InputError
from greenroom.core.engine.model_call import Live
from greenroom.core.errors import ModelError
from greenroom.core.log.events import Ask, Failed
from greenroom.core.workspace.files import File
from tests.conftest import finish, sources, until
from tests.scripted import APPROVE, RIGHT, TASK, WRONG, Scripted, code, critique

pytestmark = pytest.mark.slow


def typing(get_chat, text, then):
    """A reply during which the user types."""
    return lambda request: get_chat().send(text) or then


def test_an_addressed_agent_answers_next_and_the_order_goes_on(service_with):
    model = Scripted(
        Coder=[typing(lambda: chat, "@reviewer is it fast?", code(RIGHT)), code(RIGHT)],
        Reviewer=["Yes.", APPROVE],
    )
    chat = service_with(model).new_chat(TASK)
    chat.send(TASK)
    done = finish(chat)
    assert sources(done) == ["user", "user", "Coder", "Reviewer", "Critic", "Reviewer"]
    assert done.messages[3].content == "Yes."
    assert "is it fast?" in model.prompts("Reviewer")[0]


def test_a_check_typed_during_the_approval_still_counts(service_with):
    square = "def double(n):\n    return n * n"
    model = Scripted(
        Coder=[code(square), code(RIGHT)],
        Reviewer=[typing(lambda: chat, "assert double(3) == 6", APPROVE), APPROVE],
    )
    chat = service_with(model).new_chat(TASK)
    chat.send(TASK)
    done = finish(chat)
    assert [message.verdict for message in done.messages if message.verdict] == ["revise", "approve"]
    assert (done.result.code.strip(), done.result.report.passed) == (RIGHT, 2)


def test_a_follow_up_after_a_restart_keeps_the_code_and_the_checks(play, service_with):
    first = play(Scripted(Coder=code(RIGHT)))
    model = Scripted(Coder=code(WRONG))
    chat = service_with(model).chat(first.id)
    chat.send("Now add a docstring.")
    done = finish(chat)
    assert sources(done)[4:6] == ["user", "Coder"]
    assert all(part in model.prompts("Coder")[0] for part in (RIGHT, "Write double(n).", "add a docstring"))
    assert (done.result.status, done.result.code.strip()) == ("failing", WRONG)


def test_a_follow_up_sees_what_the_agents_said(begin):
    model = Scripted(Coder=["Use a heap or a sort.", code(RIGHT)])
    chat = begin(model, "What are my options?", "single")
    finish(chat)
    chat.send("Implement the second.")
    finish(chat)
    assert "Use a heap or a sort." in model.prompts("Coder")[-1]


def test_neither_a_usage_snippet_nor_another_attachment_loses_the_code(begin):
    model = Scripted(Coder=[code(RIGHT), code("print(double(21))"), code(RIGHT)])
    chat = begin(model, team="single", files=[File("maths.py", WRONG)])
    finish(chat)
    chat.send("How do I call it?")
    assert finish(chat).result.status == "answered"
    chat.send("Add a docstring.", files=[File("notes.txt", "Be brief.")])
    finish(chat)
    assert chat.log.run.state.base["maths.py"].strip() == RIGHT


def test_a_change_asked_for_during_the_run_is_not_held_to_the_old_inputs(service_with):
    scaled = "def double(n, factor):\n    return n * factor"
    model = Scripted(
        Coder=lambda request: code(scaled if "factor" in str(request) else RIGHT),
        Critic=[critique("double(1)"), critique("double(1, 3)")],
        Reviewer=[typing(lambda: chat, "Take a factor too.", APPROVE), APPROVE],
    )
    chat = service_with(model).new_chat("Write double(n).")
    chat.send("Write double(n).")
    done = finish(chat)
    assert (done.result.code.strip(), done.stop_reason, done.result.notes) == (scaled, "Approved", ())


def test_a_question_during_the_run_gets_its_answer(service_with):
    model = Scripted(Coder=[typing(lambda: chat, "Why?", code(RIGHT)), "Because it is short.", code(RIGHT)])
    chat = service_with(model).new_chat(TASK)
    chat.send(TASK)
    assert finish(chat).messages[3].content == "Because it is short."


def test_a_check_given_twice_counts_once(play):
    assert play(Scripted(Coder=code(RIGHT)), checks="assert double(2) == 4").result.report.passed == 1


def test_new_checks_on_a_follow_up_replace_the_old(begin):
    chat = begin(Scripted(Coder=[code(RIGHT), code(WRONG)]))
    finish(chat)
    chat.send("Add one instead.\nassert double(2) == 3")
    assert finish(chat).result.status == "verified"


def test_stop_keeps_the_partial_text_and_resume_asks_the_same_agent(begin):
    chat = begin(Scripted(Coder=code(RIGHT), Critic=["I was saying...", critique()]))
    until(lambda: any(live.text == "I was saying..." for live in chat.live))
    chat.pause()
    paused = finish(chat)
    assert (paused.state, paused.result.status) == ("paused", "verified")
    assert [event.partial for event in paused.events if isinstance(event, Failed)] == ["I was saying..."]
    chat.resume()
    assert sources(finish(chat)) == ["user", "Coder", "Critic", "Reviewer"]


def test_a_failed_call_fails_the_run_and_resume_asks_the_same_agent(begin):
    chat = begin(Scripted(Coder=code(RIGHT), Critic=[ModelError("The server is gone."), critique()]))
    failed = finish(chat)
    assert (failed.state, failed.stop_reason) == ("failed", "The server is gone.")
    chat.resume()
    assert sources(finish(chat)) == ["user", "Coder", "Critic", "Reviewer"]


def test_resuming_an_ended_run_changes_nothing(begin):
    chat = begin(Scripted(Coder=code(RIGHT)))
    before = finish(chat)
    chat.resume()
    assert finish(chat) == before


def test_one_runner_holds_a_chat(begin, service_with):
    chat = begin(Scripted(Coder="Hm..."))
    rival = service_with(Scripted()).chat(chat.id)
    with pytest.raises(InputError, match="another Greenroom process"):
        rival.resume()


def test_a_stranger_cannot_open_a_chat(play, service_with):
    done = play(Scripted(Coder=code(RIGHT)), team="single")
    with pytest.raises(InputError, match="no chat"):
        service_with(Scripted()).chat(done.id, ["stranger"])


@pytest.mark.parametrize(
    ("task", "checks", "cause"),
    [
        (" \n", "", "empty"),
        ("/stop", "", "no run to stop"),
        ("x" * 100_001, "", "limit is 100,000"),
        ("Go.", "assert f(1 ==", r"f\(1 =="),
    ],
    ids=["empty", "stop", "long", "check"],
)
def test_bad_input_is_refused_and_leaves_nothing_behind(service_with, task, checks, cause):
    service = service_with(Scripted())
    with pytest.raises(InputError, match=cause):
        service.new_chat(task).send(task, checks=checks)
    assert service.store.recent(["local"]) == []


def test_a_lone_surrogate_is_stored(play):
    assert play(Scripted(Coder="Fine."), "caf\udce9", "single").messages[0].content == "caf?"


def test_the_live_rate_stands_still_while_no_token_comes():
    live = Live(Ask("reply", "Coder"), str)
    for piece in "abcd":
        live.add(piece)
    rate = live.tokens_per_second
    assert live.tokens_per_second == rate > 0
