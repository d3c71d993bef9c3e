"""A run resumed from any prefix of its log ends the same."""

import random

import pytest

from greenroom.core.teams.files import preset
from tests.engine.prefixes import assert_every_prefix_ends_the_same, remembering
from tests.scripted import APPROVE, REVISE, RIGHT, TASK, WRONG, Scripted, code, critique

pytestmark = pytest.mark.slow

PROGRAMS = [RIGHT, WRONG, WRONG, WRONG + "0", "def double(n):\n    return n * n", "def double(n)"]


def fickle(*replies):
    """Any change in the prompt or the seed changes the reply."""
    return lambda request: random.Random(repr(request)).choice(replies)


@pytest.mark.parametrize("policy", ["round-robin", "selector"])
@pytest.mark.parametrize("seed", range(4))
def test_code_review(service_with, policy, seed):
    model = Scripted(
        Coder=fickle(*map(code, PROGRAMS), "No idea."),
        Critic=fickle(critique("double(0)", "double(5)"), critique("double(-1)"), "Looks odd."),
        Reviewer=fickle(APPROVE, REVISE, "NOT APPROVED"),
        Selector=fickle("Coder", "Critic", "Reviewer", "nobody"),
    )
    service = service_with(model, plugins=[remembering])
    chat = service.new_chat(TASK)
    chat.send(TASK, team=preset("code-review").replace(policy=policy), seed=seed)
    assert_every_prefix_ends_the_same(service, chat)
