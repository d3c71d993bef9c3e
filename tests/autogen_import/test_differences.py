"""Where an imported team does otherwise on purpose. docs/autogen.md lists the same."""

import time

import pytest
from autogen_agentchat import conditions as when
from autogen_agentchat.teams import DiGraphBuilder, GraphFlow, RoundRobinGroupChat, SelectorGroupChat, Swarm

from greenroom.core.log import terminations
from greenroom.core.log.terminations import MaxTurns
from tests.autogen_import.twins import SELECTOR_PROMPT, TASK, Reply, Twins
from tests.conftest import finish, sources


@pytest.fixture
def twins():
    return Twins()


@pytest.fixture
def speakers(twins, begin):
    """In Greenroom, and in AutoGen."""

    def speakers(team, task=TASK):
        ours, _ = twins.in_greenroom(begin, team, task)
        theirs, _ = twins.in_autogen(team, task)
        return " ".join(ours[1:]), " ".join(theirs[1:])

    return speakers


def pair(twins, ann="Hello.", **options):
    return RoundRobinGroupChat([twins.agent("Ann", ann), twins.agent("Bob", "Hello.")], **options)


def selected(twins, pick, **options):
    agents = [twins.agent(name, "Hello.") for name in ("Ann", "Bob", "Cyd")]
    return SelectorGroupChat(
        agents, twins.client("Selector", [pick]), selector_prompt=SELECTOR_PROMPT, **options
    )


@pytest.mark.parametrize(
    ("task", "reply", "expected"),
    [
        ("Say APPROVE at the end.", "Hello.", ("Ann Bob", "")),
        (TASK, "I do not APPROVE.", ("Ann Bob", "Ann")),
        (TASK, "I DISAPPROVE.", ("Ann Bob", "Ann")),
        (TASK, "It prints `APPROVE`.", ("Ann Bob", "Ann")),
        (TASK, "<think>APPROVE</think>Hello.", ("Ann Bob", "Ann")),
        (TASK, "I approve.", ("Ann", "Ann Bob")),
    ],
)
def test_a_mention_is_a_word_that_an_agent_means(twins, speakers, task, reply, expected):
    team = pair(twins, reply, termination_condition=when.TextMentionTermination("APPROVE"), max_turns=2)
    assert speakers(team, task) == expected


def test_events_are_not_counted_as_messages(twins, speakers):
    ann = twins.agent("Ann", Reply("", "transfer_to_ann"), handoffs=["Ann"])
    team = Swarm([ann], termination_condition=when.MaxMessageTermination(3, include_agent_event=True))
    assert speakers(team) == ("Ann Ann", "Ann")


def test_the_selectors_tokens_count(twins, speakers):
    team = selected(
        twins, "Ann", allow_repeated_speaker=True, termination_condition=when.TokenUsageTermination(20)
    )
    assert speakers(team) == ("Ann", "Ann Ann")


def test_idle_time_does_not_count(twins, speakers, monkeypatch):
    with monkeypatch.context() as past:
        past.setattr(time, "monotonic", lambda now=time.monotonic: now() - 3600)
        timeout = when.TimeoutTermination(60)
    assert speakers(pair(twins, termination_condition=timeout, max_turns=1)) == ("Ann", "")


def test_a_selector_that_names_nobody_moves_on(twins, speakers):
    assert speakers(selected(twins, "Who knows.", max_turns=3)) == ("Ann Bob Cyd", "Ann Ann Ann")


def test_the_selector_may_write_a_name_in_any_case(twins, speakers):
    assert speakers(selected(twins, "cyd", max_turns=1)) == ("Cyd", "Ann")


def test_a_condition_sees_every_message_of_a_round(twins, speakers):
    ann, bob, cyd = twins.agent("Ann", "Hello."), twins.agent("Bob", "Hello."), twins.agent("Cyd", "Hello.")
    graph = DiGraphBuilder().add_node(ann).add_node(bob).add_node(cyd).add_edge(ann, cyd).add_edge(bob, cyd)
    team = GraphFlow([ann, bob, cyd], graph.build(), termination_condition=when.MaxMessageTermination(3))
    assert [len(names.split()) for names in speakers(team)] == [2, 3]


def test_a_follow_up_starts_with_the_first_agent(twins, begin):
    team = pair(twins, max_turns=1)
    chat = twins.imported(begin, team)
    chat.send(TASK)
    assert sources(finish(chat))[2:] == ["user", "Ann"]
    assert [twins.in_autogen(team)[0] for _ in range(2)][1] == ["user", "Bob"]


def test_a_handoff_to_the_user_waits_for_a_plain_message(twins, begin):
    ann = twins.agent("Ann", Reply("", "transfer_to_bob"), handoffs=["Bob"])
    bob = twins.agent("Bob", Reply("Which colour?", "transfer_to_user"), "Blue it is.", handoffs=["user"])
    chat = twins.imported(begin, Swarm([ann, bob], max_turns=3))
    assert finish(chat).state == "waiting"
    chat.send("Blue.")
    assert sources(finish(chat)) == ["user", "Ann", "Bob", "user", "Bob"]


def test_an_agent_that_copies_its_handoff_message_hands_off(twins, speakers):
    copied = "Transferred to Bob, adopting the role of Bob immediately."
    team = Swarm([twins.agent("Ann", copied, handoffs=["Bob"]), twins.agent("Bob", "Hello.")], max_turns=2)
    assert speakers(team) == ("Ann Bob", "Ann Ann")


def test_a_call_of_an_unknown_tool_is_asked_again(twins, begin):
    ann = twins.agent("Ann", Reply("", "transfer_to_nobody"), "Hello.", handoffs=["user"])
    done = finish(twins.imported(begin, Swarm([ann], max_turns=1)))
    assert [message.content for message in done.messages] == [TASK, "Hello."]


def test_empty_replies_end_the_run(twins, speakers):
    assert speakers(pair(twins, "", max_turns=2)) == ("", "Ann Bob")


def test_a_team_without_a_termination_gains_only_the_hard_cap(twins, begin, monkeypatch):
    monkeypatch.setattr(terminations, "HARD_CAP", (MaxTurns(15),))
    assert twins.in_greenroom(begin, pair(twins))[1] == "Maximum number of turns 15 reached."
