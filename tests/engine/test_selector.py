import pytest

from greenroom import Agent, MaxTurns, Team
from greenroom.core.log.events import Turn
from greenroom.core.teams.files import preset
from tests.conftest import sources
from tests.scripted import RIGHT, WRONG, Scripted, code

pytestmark = pytest.mark.slow

AGENTS = Agent("Ann", "You are Ann."), Agent("Critic", "You are Bob."), Agent("Code Critic", "You are Bob.")


def picks(document):
    return [(event.agent, event.picked_by) for event in document.events if isinstance(event, Turn)]


@pytest.mark.parametrize(
    ("reply", "pick"),
    [
        ('{"speaker": "Critic"}', ("Critic", "selector")),
        (" critic", ("Critic", "selector")),
        ("请Critic发言", ("Critic", "selector")),
        ("<think>Ann?</think>**Critic**", ("Critic", "selector")),
        ("Code\\_Critic", ("Code Critic", "selector")),
        ("Whoever likes.", ("Ann", "fallback")),
        ("Critic or Ann", ("Ann", "fallback")),
        ("", ("Ann", "fallback")),
    ],
)
def test_the_answer_is_normalised_or_a_fallback_is_disclosed(play, reply, pick):
    team = Team("trio", AGENTS, policy="selector", termination=MaxTurns(1))
    assert picks(play(Scripted(Selector=reply, Ann="a", Bob="b"), "Talk.", team)) == [pick]


def test_a_selector_stuck_on_one_name_cannot_repeat_it_and_its_calls_are_counted(play):
    model = Scripted(Selector="Critic", Ann="a", Bob="b")
    done = play(model, "Talk.", Team("trio", AGENTS, policy="selector", termination=MaxTurns(3)))
    assert picks(done) == [("Critic", "selector"), ("Code Critic", "fallback"), ("Critic", "selector")]
    assert model.requests["Selector"][1].schema["properties"]["speaker"]["enum"] == ["Code Critic", "Ann"]
    assert done.usage.completion_tokens == 60


@pytest.mark.parametrize("favourite", ["Coder", "Critic", "Reviewer"])
@pytest.mark.parametrize(("program", "status"), [(RIGHT, "verified"), (WRONG, "failing")])
def test_all_three_speak_whomever_the_selector_likes(play, favourite, program, status):
    team = preset("code-review").replace(policy="selector")
    done = play(Scripted(Selector=favourite, Coder=code(program)), team=team)
    assert sources(done)[1] == "Coder"
    assert set(sources(done)) == {"user", "Coder", "Critic", "Reviewer"}
    assert done.result.status == status
    assert "Maximum" not in done.stop_reason
