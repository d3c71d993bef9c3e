"""Speakers chosen by the user or by a program's function."""

import pytest

from greenroom import Agent, Functional, InputError, MaxTurns, Team
from tests.conftest import finish, sources
from tests.scripted import Scripted

AGENTS = [Agent("A", "You are A."), Agent("B", "You are B.")]


def test_the_user_picks_each_speaker(begin):
    chat = begin(Scripted(A="Yes.", B="No."), "Well?", Team("t", AGENTS, policy="manual"))
    assert finish(chat).question.options == ("A", "B", "End the run")
    for choice in "B", "b", "End the run":
        chat.resume(choice)
        done = finish(chat)
    assert (sources(done), done.state) == (["user", "B", "B"], "ended")


def test_functions_pick_speakers_and_end_the_run(play):
    def always_b(messages):
        return "B"

    def said_twice(messages):
        return [message.content for message in messages].count("No.") == 2

    team = Team(
        "t", AGENTS, policy="custom", speaker="always_b", termination=Functional("said_twice") | MaxTurns(9)
    )
    done = play(Scripted(B="No."), "Well?", team, functions=[always_b, said_twice])
    assert (sources(done), done.stop_reason) == (["user", "B", "B"], "Functional termination condition met")


def test_a_function_that_is_missing_or_wrong_is_named(play):
    def pick(messages):
        return "Zed"

    team = Team("t", AGENTS, policy="custom", speaker="pick")
    with pytest.raises(InputError, match="function 'pick'"):
        play(Scripted(), "Well?", team)
    done = play(Scripted(), "Well?", team, functions=[pick])
    assert (done.state, done.stop_reason) == (
        "failed",
        "The function pick chose 'Zed', who is not in the team.",
    )


def test_another_team_takes_over_from_a_waiting_run_and_stop_ends_one(begin):
    chat = begin(Scripted(), "Well?", Team("t", AGENTS, policy="manual"))
    finish(chat)
    chat.send("Well?", team=Team("other", AGENTS, policy="manual"))
    assert (finish(chat).state, chat.log.run.team.name, chat.log.run.number) == ("waiting", "other", 1)
    chat.send("/stop")
    assert (finish(chat).state, finish(chat).question) == ("ended", None)
