"""What a running chat is doing now. Unlike its events, this is drawn afresh at each look."""

from typing import NamedTuple

from markupsafe import Markup

from ..core.engine.answer import Live
from ..core.engine.events import Ask
from ..core.engine.run import Run
from ..core.engine.service import Chat
from ..core.engine.wording import split_reasoning
from .markup import render
from .text import readable


class Reply(NamedTuple):
    label: str
    reasoning: str
    text: str


class Speaker(NamedTuple):
    name: str
    doing: str
    replies: list[Reply]
    tokens_per_second: float = 0.0


def speakers(chat: Chat) -> list[Speaker]:
    """Call it under the log's lock, or a reply may show both here and as a message."""
    run = chat.log.run
    streams: dict[str, list[Live]] = {}
    for live in chat.live:
        if live.ask.key in run.open_asks:
            streams.setdefault(live.ask.agent, []).append(live)
    return [_streaming(name, lives) for name, lives in streams.items()] or _between_calls(run)


def render_live(speaking: list[Speaker]) -> Markup:
    return render("events.live", speaking)


def _streaming(name: str, lives: list[Live]) -> Speaker:
    label = lives[0].ask.label
    if len(lives) > 1:
        doing = f"writing {len(lives)} drafts"
    else:
        doing = f"writing {label}" if label.startswith("draft") else label or "writing"
    replies = [_reply(live.ask, live.text) for live in lives]
    return Speaker(name, doing, replies, sum(live.tokens_per_second for live in lives))


def _between_calls(run: Run) -> list[Speaker]:
    """While its code is being run a reply stays in view, so that the page does not jump."""
    waiting = []
    for turn in run.open_turns.values():
        answers = [answer for key, answer in run.answers.items() if run.asks[key].turn == turn.key]
        replies = [_reply(run.asks[answer.key], answer.text) for answer in answers[-1:]]
        waiting.append(Speaker(turn.agent, "running the code" if answers else "starting", replies))
    return waiting


def _reply(ask: Ask, streamed: str) -> Reply:
    reasoning, text = split_reasoning(streamed)
    return Reply(ask.label, reasoning, readable(text) if ask.schema else text)
