"""A run resumed from any prefix of its log ends the same."""

import random
from functools import cache

import pytest

from greenroom.core.engine.store import ChatInfo
from greenroom.core.engine.team import preset
from tests.conftest import finish
from tests.scripted import APPROVE, REVISE, RIGHT, TASK, WRONG, Scripted, code, critique

PROGRAMS = [RIGHT, WRONG, WRONG, WRONG + "0", "def double(n):\n    return n * n", "def double(n)"]


def fickle(*replies):
    """Any change in the prompt or the seed changes the reply."""
    return lambda request: random.Random(repr(request)).choice(replies)


class Remembering:
    """Runs each program once, however many prefixes need it."""

    def __init__(self, checker):
        self.status = checker.status
        self._check = cache(checker.check)
        self._probe = cache(checker.probe)

    def check(self, code, checks, *rest):
        return self._check(code, checks)

    def probe(self, code, calls, *rest):
        return self._probe(code, tuple(calls))


def outcome(document):
    return document.messages, document.stop_reason, document.result


def assert_every_prefix_ends_the_same(service, chat):
    whole = finish(chat)
    assert whole.state == "ended"
    for length in range(2, len(whole.events)):
        copy = ChatInfo(f"{chat.id}x{length}", "local", "copy")
        service.store.save(copy, 0, whole.events[:length])
        resumed = service.chat(copy.id)
        resumed.resume()
        assert outcome(finish(resumed)) == outcome(whole), f"after {length} events"


@pytest.mark.parametrize("policy", ["round-robin", "selector"])
@pytest.mark.parametrize("seed", range(4))
def test_code_review(service_with, checker, policy, seed):
    model = Scripted(
        Coder=fickle(*map(code, PROGRAMS), "No idea."),
        Critic=fickle(critique("double(0)", "double(5)"), critique("double(-1)"), "Looks odd."),
        Reviewer=fickle(APPROVE, REVISE, "NOT APPROVED"),
        Selector=fickle("Coder", "Critic", "Reviewer", "nobody"),
    )
    service = service_with(model, checker=Remembering(checker))
    chat = service.new_chat(TASK)
    chat.send(TASK, team=preset("code-review").replace(policy=policy), seed=seed)
    assert_every_prefix_ends_the_same(service, chat)
