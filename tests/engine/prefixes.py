"""Resuming a finished chat from every prefix of its log."""

import dataclasses
from functools import cache

from greenroom.core.engine.store import ChatInfo
from greenroom.core.tools.base import Context
from greenroom.core.tools.execute import execute_tool
from tests.conftest import finish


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


def run_once(checker):
    """`execute_code` that runs each script once, so that every prefix gets the same timings."""
    real = execute_tool(checker)
    run = cache(lambda code: real.run({"code": code}, Context()))
    return dataclasses.replace(real, run=lambda arguments, context: run(arguments["code"]))
