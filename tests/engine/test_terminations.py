from unittest.mock import Mock

import pytest

from greenroom import (
    Agent,
    Approved,
    ExternalStop,
    InputError,
    MaxMessages,
    MaxTurns,
    NoProgress,
    SourceMatch,
    StopMessage,
    Team,
    TextMention,
    TextMessage,
    Timeout,
    TokenBudget,
)
from greenroom.core.engine import decide
from greenroom.core.errors import ModelError
from greenroom.core.log import terminations
from greenroom.core.log.events import Noted
from tests.conftest import finish, sources, until
from tests.scripted import Scripted

AGENTS = tuple(Agent(name, f"You are {name}.") for name in ("Ann", "Bob"))


def team(termination):
    return Team("pair", AGENTS, termination=termination)


@pytest.mark.parametrize(
    ("termination", "turns", "reason"),
    [
        (MaxMessages(1), 0, "Maximum number of messages 1 reached, current message count: 1"),
        (MaxMessages(3), 2, "Maximum number of messages 3 reached, current message count: 3"),
        (MaxTurns(3), 3, "Maximum number of turns 3 reached."),
        (TextMention("APPROVE"), 2, "Text 'APPROVE' mentioned"),
        (TextMention("APPROVE", ["Ann"]) | MaxTurns(3), 3, "Maximum number of turns 3 reached."),
        (SourceMatch(["Bob"]), 2, "'Bob' answered"),
        (TextMessage(), 0, "Text message received from 'user'"),
        (TextMessage("Ann"), 1, "Text message received from 'Ann'"),
        (NoProgress(), 4, "Stopped: no progress"),
        (MaxTurns(2) | SourceMatch(["Bob"]), 2, "Maximum number of turns 2 reached., 'Bob' answered"),
        (
            MaxMessages(4) & SourceMatch(["Ann"]),
            3,
            "'Ann' answered, Maximum number of messages 4 reached, current message count: 4",
        ),
    ],
)
def test_autogens_counts_and_strings(play, termination, turns, reason):
    done = play(Scripted(Ann="Hello.", Bob="I approve."), "Reply APPROVE when done.", team(termination))
    assert (len(done.messages) - 1, done.stop_reason) == (turns, reason)


def test_the_token_budget_warns_once_and_then_stops(play):
    done = play(Scripted(Ann="a", Bob="b"), "Talk.", team(TokenBudget(completion=50)))
    usage = done.usage
    assert done.stop_reason == (
        f"Token usage limit reached, total token count: {usage.total_tokens}, "
        f"prompt token count: {usage.prompt_tokens}, completion token count: 50."
    )
    warning = next(index for index, event in enumerate(done.events) if isinstance(event, Noted))
    assert done.events[warning].text == decide.BUDGET_WARNING
    assert sum(getattr(event, "source", "user") != "user" for event in done.events[warning:]) == 2


def test_a_timeout_interrupts_a_call(play):
    done = play(Scripted(Ann="Well..."), "Talk.", team(Timeout(0.3)))
    assert (done.stop_reason, done.state, sources(done)) == (
        "Timeout of 0.3 seconds reached",
        "ended",
        ["user"],
    )


def test_neither_a_pause_nor_a_failed_start_is_active_time(begin, monkeypatch):
    model = Scripted(Ann=["Well...", "Done."])
    chat = begin(model, "Talk.", team(Timeout(60) | MaxTurns(1)))
    until(lambda: chat.live)
    chat.pause()
    chat.wait()
    later = chat.log.events[-1].at + 3600
    monkeypatch.setattr("time.time", lambda: later)
    model.load = Mock(side_effect=[ModelError("The server is down."), None])
    chat.resume()
    assert finish(chat).state == "failed"
    chat.resume()
    assert finish(chat).stop_reason == "Maximum number of turns 1 reached."


@pytest.mark.parametrize(
    ("termination", "interrupt", "reason"),
    [
        (ExternalStop(), lambda chat: chat.request_stop(), "External termination requested"),
        (StopMessage(), lambda chat: chat.send("/stop"), "Stop message received"),
    ],
)
def test_a_gentle_stop_lets_the_speaker_finish(service_with, termination, interrupt, reason):
    chat = service_with(Scripted(Ann=lambda request: interrupt(chat) or "Finished.")).new_chat("Talk.")
    chat.send("Talk.", team=team(termination))
    done = finish(chat)
    assert (done.stop_reason, done.messages[-1].content) == (reason, "Finished.")


def test_nothing_from_an_earlier_run_ends_the_next(begin):
    chat = begin(Scripted(Ann="Hi.", Bob="APPROVE"), "Talk.", team(TextMention("APPROVE") | ExternalStop()))
    finish(chat)
    chat.request_stop()
    chat.pause()
    chat.send("Again.")
    assert sources(finish(chat)) == ["user", "Ann", "Bob"] * 2


def test_every_run_has_a_hard_cap(play, monkeypatch):
    monkeypatch.setattr(terminations, "HARD_CAP", (MaxTurns(5),))
    done = play(Scripted(Ann="a", Bob="b"), "Talk.", team(TextMention("never")))
    assert done.stop_reason == "Maximum number of turns 5 reached."


def test_a_limit_that_makes_no_sense_is_refused_before_it_is_stored(begin):
    with pytest.raises(InputError, match="limit"):
        begin(Scripted(), "Talk.", team(MaxTurns(0)))


@pytest.mark.parametrize(("termination", "cause"), [(Approved(), "reviewer"), (SourceMatch(["Bub"]), "Bub")])
def test_a_condition_that_could_never_fire_is_refused(begin, termination, cause):
    with pytest.raises(InputError, match=cause):
        begin(Scripted(), "Talk.", team(termination))
