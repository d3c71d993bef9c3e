"""What a chat is doing, or waiting for, now. Unlike its events, this is drawn afresh at each look."""

import re
from typing import NamedTuple

from markupsafe import Markup

from ...core.engine.chat import Chat
from ...core.engine.model_call import Live
from ...core.log.events import Ask, Turn
from ...core.log.run import Run
from ...core.models.calls import read_reply
from ...core.models.structured import readable
from ...core.phrases import phrase
from ...core.prose import split_reasoning
from .markup import render

CALL_MARKUP = re.compile(r"</?(?:tool_call|function|parameter)\b[^>\n]*>?")


class Reply(NamedTuple):
    label: str
    reasoning: str
    text: str


class Speaker(NamedTuple):
    name: str
    subtask: str
    doing: str
    replies: list[Reply]
    tokens_per_second: float = 0.0


def speakers(chat: Chat) -> list[Speaker]:
    """List who is at work. Call it under the log's lock, or a reply may also show as a message."""
    run = chat.log.run
    streams: dict[str, list[Live]] = {key: [] for key in run.open_turns}
    for live in chat.live:
        if live.ask.key in run.asks.open:
            streams.setdefault(live.ask.turn, []).append(live)
    return [
        _streaming(run, lives) if lives else _between_calls(run, run.open_turns[key])
        for key, lives in streams.items()
    ]


def render_checklist(run: Run, *, running: bool) -> Markup:
    """Render the checklist at the foot of the chat. When the run is over, it joins the messages."""
    items = () if run.ended else run.crew.checklist(run.crew.running)
    return render("steps.checklist", items, running=running) if items else Markup()


def render_question(run: Run, *, answerable: bool) -> Markup:
    if run.question is None:
        return Markup()
    return render("steps.question", run.question, run.tools.unapproved.get(run.question.key), answerable)


def _streaming(run: Run, lives: list[Live]) -> Speaker:
    ask = lives[0].ask
    if len(lives) > 1:
        doing = phrase("doing.writing_drafts", count=len(lives))
    elif ask.label.startswith("draft"):
        doing = phrase("doing.writing_draft", draft=ask.label)
    else:
        doing = ask.label or phrase("doing.writing_reply")
    replies = [_reply(live.ask, live.text) for live in lives]
    subtask = run.open_turns[ask.turn].subtask if ask.turn in run.open_turns else ""
    return Speaker(ask.agent, subtask, doing, replies, sum(live.tokens_per_second for live in lives))


def _between_calls(run: Run, turn: Turn) -> Speaker:
    """Describe an agent that is not generating. Its last reply stays, so that the page does not jump."""
    answers = [(run.asks[key], each) for key, each in run.answers.items() if run.asks[key].turn == turn.key]
    if tools := dict.fromkeys(call.tool for call in run.tools.open.values() if call.turn == turn.key):
        return Speaker(turn.agent, turn.subtask, phrase("doing.using", tools=" and ".join(tools)), [])
    replies = [
        _reply(ask, answer.text)
        for ask, answer in answers[-1:]
        if not ask.tools or read_reply(answer.text, ask.tools).answer
    ]
    own_code = len(run.open_turns) == 1 or any(answer.detail for _, answer in answers)
    if any(ask.turn == turn.key for ask in run.asks.open.values()):
        doing = phrase("doing.starting")
    elif own_code and run.registry.domain.jobs(run) and not run.asks.open:
        doing = phrase("doing.running_code")
    else:
        doing = phrase("doing.waiting") if len(run.open_turns) > 1 else phrase("doing.working")
    return Speaker(turn.agent, turn.subtask, doing, replies)


def _reply(ask: Ask, streamed: str) -> Reply:
    reasoning, text = split_reasoning(streamed)
    if "PASS".startswith(text.strip()):  # an agent with nothing to add
        text = ""
    elif ask.tools:
        text = "\n".join(map(readable, CALL_MARKUP.split(text))).strip()
    return Reply(ask.label, reasoning, readable(text) if ask.schema else text)
