"""The Trace view shows what the model's server really received."""

import re

import pytest
from markupsafe import escape
from playwright.sync_api import expect

from greenroom.core.errors import ModelError
from greenroom.core.models.base import Completion, Usage
from greenroom.ui.hosting.visitor import Visitor
from greenroom.ui.tabs import trace
from greenroom.ui.tabs.tab import Site
from tests.scripted import RIGHT, Scripted, code
from tests.ui.stage import TASK
from tests.ui.steps import send

pytestmark = pytest.mark.slow

OWNER = Visitor("anyone", local=True)


def everything(call, id):
    rows = re.findall(r'data-key="(\d+)"', timeline := call("trace.watch", id=id)["html"])
    return timeline, "".join(call("trace.steps", id=id, row=int(row))["html"] for row in rows)


def test_every_prompt_is_shown_whole_and_only_to_its_owner(stage):
    call, before = stage.client(), len(stage.model.requests)
    id = call(
        "chat.send", text=f"hostile, traced {TASK}", options={"team": "code-review", "policy": "selector"}
    )["id"]
    assert stage.service.chat(id).wait(30)
    timeline, details = everything(call, id)
    assert "<b>Selector</b>" in timeline
    assert "You are Coder" not in timeline
    own = [body for body in stage.model.requests[before:] if "traced" in str(body)]  # the stage is shared
    sent = [message["content"] for body in own for message in body["messages"]]
    assert len(sent) >= 8
    assert all(escape(content) in details for content in sent)
    assert all(part in details for part in ("Schema of the reply", "temperature", "1 of 1 check passed"))
    assert "<script>" not in timeline + details
    for action, arguments in {"watch": {}, "steps": {"row": 0}}.items():
        assert stage.client()(f"trace.{action}", id=id, **arguments) == {
            "refused": f"There is no chat {id!r}."
        }


def test_tool_calls_show_with_their_errors(stage):
    call = stage.client()
    id = call("chat.send", text="Draw a chart.", options={"team": "react"})["id"]
    assert stage.service.chat(id).wait(30)
    timeline, details = everything(call, id)
    assert "1 error" in timeline
    assert all(
        part in details for part in ("Tools offered", "<code>calculate</code>", "1 / 0", "squares.png")
    )


def test_failures_tokens_and_earlier_turns(service_with, monkeypatch):
    reply = Completion(code(RIGHT), Usage(100, 7, 60, estimated=True))
    service = service_with(Scripted(Coder=[ModelError("The server is gone."), reply]))
    chat, view = service.new_chat(TASK), trace.TraceView(Site(service, None, None, None, None), OWNER)
    for step in (lambda: chat.send(TASK), chat.resume):
        step()
        assert chat.wait(30)
    details = " ".join(view.steps(chat.id, 0)["html"].split())
    assert details.index("The server is gone.") < details.index(
        "40 new · 60 cached · 7 generated (estimated)"
    )

    monkeypatch.setattr(trace, "PAGE", 2)
    last = view.watch(chat.id)
    assert "<b>Coder</b>" not in last["html"]
    assert "<b>Coder</b>" in view.watch(chat.id, last["earlier"])["html"]
    assert view.watch(chat.id, last["start"], last["seen"]) == {}


def test_it_follows_a_run_and_keeps_open_what_was_opened(page, stage):
    send(page, f"slowly {TASK}")
    page.get_by_role("link", name="Trace", exact=True).click()
    coder = page.locator("#trace .span").first
    coder.locator("summary").first.press("Enter")
    expect(coder.get_by_text("Nothing is recorded yet.")).to_be_visible()
    stage.script.gate.set()
    expect(page.locator("#trace .run-head")).to_contain_text("verified")
    expect(page.locator("#trace .who b")).to_have_text(["Coder", "Critic", "Reviewer"])
    expect(coder.get_by_text("You are Coder").first).to_be_visible()
    expect(coder.locator("summary").first).to_be_focused()
