"""Resuming a finished chat from every prefix of its log."""

import dataclasses
from functools import cache

from greenroom.core.engine.store import ChatInfo
from greenroom.core.tools.base import Context
from greenroom.core.tools.execute import execute_tool
from tests.conftest import finish


def remembering(registry):
    """A plugin that runs each program once, however many prefixes need it."""
    real, reports = registry.verifiers["python"], {}
    verify_afresh = real.verify

    def verify(workspace, version, checks, cancel):
        key = repr((workspace.files, version, list(checks)))
        if key not in reports:
            reports[key] = verify_afresh(workspace, version, checks, cancel)
        return reports[key]

    real.verify = verify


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
