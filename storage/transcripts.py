"""A chat as a document to take away."""

import msgspec
from msgspec import Struct

from ..core.coding.delivery import revealed
from ..core.coding.events import Inferred, Opened, Result
from ..core.engine.chat import Chat
from ..core.json_files import indented
from ..core.log.events import (
    Chosen,
    Event,
    HandedOff,
    Learned,
    Noted,
    Question,
    Recalled,
    Routed,
    ToolCall,
    Turn,
)
from ..core.log.functions import Message
from ..core.models.base import Usage
from ..core.phrases import phrase, sentences, word
from ..core.text import gist
from ..core.verifiers.python.reading.checks import show
from .event_format import FORMAT, encoded

PICKS = {"selector": "remark.picked", "fallback": "remark.fallback"}


class Transcript(Struct, frozen=True):
    """`stop_reason`, `state` and `result` are the latest run's; the rest covers the whole chat."""

    id: str
    title: str
    messages: list[Message]
    stop_reason: str | None
    state: str  # ended, paused, failed, waiting, or unfinished: still running, or its process died
    result: Result
    usage: Usage
    events: list[Event]
    question: Question | None = None
    format: int = FORMAT
    checks: tuple[str, ...] = ()  # the chat's, as they stand
    dollars: float = 0.0  # at list prices, for the models whose price is known
    parent: str = ""  # the chat that it was forked from


def transcript(chat: Chat, *, real: bool = True) -> Transcript:
    """Return the chat's transcript. With `real`, its result holds credentials in place of their masks."""
    log = chat.log
    with log.lock:
        stopped = log.run.stopped
        result = log.run.stored_result or log.run.state.result()
        return Transcript(
            chat.id,
            chat.title,
            [Message(said.source, said.text, said.verdict, said.notes) for said in log.messages],
            stopped.reason if stopped else None,
            stopped.state if stopped else "unfinished",
            revealed(result, log.secrets) if real else result,
            log.usage,
            list(log.events),
            log.run.question,
            checks=tuple(map(show, log.run.state.checks)),
            dollars=log.dollars,
            parent=chat.info.parent,
        )


def is_applicable(document: Transcript) -> bool:
    """Whether `--apply` may write it: a verified change that alters no test of the user's unasked."""
    result = document.result
    is_verified = document.state == "ended" and result.status == "verified"
    return is_verified and bool(result.changes) and not any(t.changes_yours for t in result.proposed_tests)


def to_json(document: Transcript) -> str:
    # Stored usage leaves zeros out; readers of a transcript may count on every key.
    fields = msgspec.structs.asdict(document) | {"usage": msgspec.structs.asdict(document.usage)}
    return indented(fields | {"events": [msgspec.Raw(encoded(event).encode()) for event in document.events]})


def describe_usage(usage: Usage, dollars: float = 0.0) -> str:
    name = "remark.tokens_estimated" if usage.estimated else "remark.tokens"
    tokens = phrase(name, prompt=usage.prompt_tokens, generated=usage.completion_tokens)
    price = f"{dollars:.2f}" if dollars >= 0.1 else f"{dollars:.4f}"
    return phrase("remark.priced", tokens=tokens, price=price) if dollars else tokens


def subject_of(call: ToolCall) -> str:
    """Return what a call is about, in a line: its path, or else its first argument."""
    return gist(str(call.arguments.get("path") or next(iter(call.arguments.values()), "")), 120)


def remark_on(event: Event) -> str:
    """What Greenroom itself says between messages, as plain text."""
    match event:
        case Turn() if event.picked_by in PICKS:
            return phrase(PICKS[event.picked_by], agent=event.agent)
        case Routed():
            return phrase("remark.routed", team=event.team.name, reason=event.reason)
        case HandedOff() if event.fallback:
            return phrase("remark.handoff_fallback", source=event.source, target=event.target)
        case HandedOff():
            name = "remark.hands_off_saying" if event.message else "remark.hands_off"
            return phrase(name, source=event.source, target=event.target, message=event.message)
        case Inferred():
            return phrase("remark.mode", mode=word(event.mode))
        case Opened():
            return _on_opening(event)
        case Chosen():
            return phrase("remark.chose", option=event.option)
        case Noted():
            return event.text
        case Recalled() if event.standing or event.lessons:
            return phrase(
                "remark.from_memory", lessons=" · ".join((*event.standing, *event.lessons.values()))
            )
        case Learned():
            return phrase("remark.lesson_stored", lesson=event.text)
    return ""


def _on_opening(opened: Opened) -> str:
    report, places = opened.report, [f"{place.path} {place.name}".strip() for place in opened.places[:3]]
    if report.error:
        found = phrase("remark.broken_before", error=report.error)
    elif total := report.total - report.skipped:
        found = phrase("remark.tests_before", passed=report.passed, total=total)
    else:
        found = ""
    where = phrase("remark.places", places=", ".join(places)) if places else ""
    return sentences(found, *report.notes, where)
