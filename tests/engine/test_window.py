from itertools import count

from greenroom import Agent, MaxTurns, Team
from greenroom.core.errors import ContextOverflowError
from greenroom.core.log.events import Called, Noted
from tests.conftest import finish
from tests.scripted import RIGHT, TASK, Scripted, code

AGENTS = tuple(Agent(name, f"You are {name}.") for name in ("Ann", "Bob", "Cat"))


def chatter():
    numbers = count(1)
    return lambda request: f"Remark {next(numbers)}. " + "words " * 150


def test_twenty_turns_in_a_small_window_keep_the_task_the_code_and_the_latest(play):
    talk = chatter()
    model = Scripted(window=2000, Selector="", Ann=[code(RIGHT), talk], Bob=talk, Cat=talk)
    done = play(model, team=Team("trio", AGENTS, policy="selector", termination=MaxTurns(20)))
    assert len(done.messages) == 21
    assert all(part in model.prompts("Bob")[-1] for part in (TASK, RIGHT, "Remark 18.", "are left out"))
    assert all(TASK in prompt for prompt in model.prompts("Selector"))
    assert [event for event in done.events if isinstance(event, Called)][-1].dropped > 10
    assert sum(isinstance(event, Noted) for event in done.events) == 1


def test_the_summary_keeps_what_the_user_asked_for_earlier(begin):
    model = Scripted(window=2000, Ann=chatter())
    chat = begin(model, "Use metric units.", Team("solo", AGENTS[:1], termination=MaxTurns(10)))
    finish(chat)
    chat.send("Go further.")
    finish(chat)
    assert all(part in model.prompts("Ann")[-1] for part in ("- user: Use metric units.", "Go further."))


def test_the_summary_keeps_an_early_rule_through_many_later_messages(begin):
    model = Scripted(window=3000, Ann=chatter())
    finish(chat := begin(model, "Hello.", Team("solo", AGENTS[:1], termination=MaxTurns(2))))
    for words in "Never rename total.", *(f"Point {number}." for number in range(12)):
        chat.send(words)
        finish(chat)
    assert "- user: Hello.\n- user: Never rename total.\n- user: Point 0." in model.prompts("Ann")[-1]


def test_an_agents_prompts_stay_prefixes_of_one_another(play):
    talk = chatter()
    model = Scripted(Ann=talk, Bob=talk, Cat=talk)
    play(model, "Talk.", Team("trio", AGENTS, termination=MaxTurns(9)))
    first, second, third = model.prompts("Bob")
    assert second.startswith(first)
    assert third.startswith(second)


def test_a_server_that_finds_the_prompt_too_long_gets_a_shorter_one(play):
    def shrink(request):
        model.window = 1000
        return ContextOverflowError("Too long.")

    talk = chatter()
    model = Scripted(Ann=[talk] * 6 + [shrink, talk])
    done = play(model, "Talk.", Team("solo", AGENTS[:1], termination=MaxTurns(7)))
    assert (done.state, len(done.messages)) == ("ended", 8)


def test_a_task_larger_than_the_window_fails_with_the_cause(play):
    done = play(Scripted(window=500), "word " * 1000)
    assert done.state == "failed"
    assert "window" in done.stop_reason


def test_a_latest_message_larger_than_the_window_keeps_both_its_ends(play):
    model = Scripted(window=2000, Ann="First this. " + "words " * 3000 + "Then that.", Bob="Noted.")
    play(model, "Talk.", Team("pair", AGENTS[:2], termination=MaxTurns(2)))
    assert all(part in model.prompts("Bob")[0] for part in ("Talk.", "First this.", "Then that."))


def test_code_too_long_to_review_is_still_delivered(play):
    done = play(Scripted(window=2000, Coder=code(RIGHT + "\n    # a remark" * 600)))
    assert (done.state, done.result.status) == ("ended", "verified")
    assert "not reviewed" in done.result.notes[0]
