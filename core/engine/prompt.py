"""An ask as messages that fit the window and that the strictest server accepts.

What changes least comes first, so that an agent's prompts stay prefixes of one another.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

from msgspec import structs

from ..errors import TooLongError
from ..log.domain import Work
from ..log.events import Ask, Said
from ..log.log import Log
from ..log.prompts import Prompts
from ..log.run import Run
from ..log.team import USER, Agent
from ..models.base import Message
from ..models.calls import in_words, tool_tokens
from ..models.calls.writing import merged
from ..phrases import phrase
from ..text import bullets, gist, paragraphs
from .request_language import is_chinese, opening_words

FRAMING = 8  # tokens that a chat template spends on each message
STRIDE = 8  # messages are dropped this many at a time, so the prefix moves seldom
SUMMARY_LINES = 12  # of agents, in the summary of what is left out
USER_LINES = 100
EARLIER_ANSWER = 4000  # characters

Count = Callable[[str], int]


@dataclass(frozen=True)
class View:
    """The chat as it stood at an ask. It shares the log's lists, which only grow."""

    ask: Ask
    agent: Agent
    history: Sequence[Said]
    heard: int
    requests: Sequence[Said]  # the user's messages: the first of the chat and the latest ones
    task: Said
    prompt: Prompts
    context: str = ""  # what comes with the task: the domain's sections, notes and lessons
    short_context: str = ""
    caption: str = ""
    work: str = ""  # what is under discussion
    work_in: Callable[[Said], Work | None] = lambda said: None
    earlier: Sequence[Message] = ()  # the prompt of the step before, which this one extends


def view(log: Log, ask: Ask, small: bool) -> View:
    run, (everyone, users) = log.run, log.heard[ask.key]
    history, heard = (log.messages, everyone) if ask.sees == "chat" else (log.user_messages, users)
    requests = [log.user_messages[0], *log.user_messages[max(1, users - USER_LINES) : users]]
    shown, remembered = run.state.view(ask, small), _remembered(run, ask)
    if not shown.begins_reply:
        ask = structs.replace(ask, opening="", stop=())
    contexts = paragraphs(*shown.context, *remembered), paragraphs(*shown.short_context, *remembered)
    about = *contexts, shown.caption, shown.work, run.state.work_in, run.asks.sent.get(ask.follows, ())
    return View(ask, run.team.agent(ask.agent), history, heard, requests, run.task, run.prompt, *about)


def fit(view: View, count: Count, room: int) -> tuple[tuple[Message, ...], int]:
    """Return the messages, and how many were left out. The task and the work always stay."""
    if view.ask.sees == "steps":
        return _examples(view.ask.steps, count, room), 0
    if view.earlier and (extended := _extended(view, count, room - tool_tokens(view.ask.tools, count))):
        return extended
    has_choice = view.context != view.short_context
    if has_choice and (len(view.context) > 4 * room or count(view.context) > room // 2):
        view = replace(view, context=view.short_context)
    task, work = _message(view, view.task), view.work and f"{view.caption}\n{view.work}"
    essential = sum(count(text) + FRAMING for text in (view.agent.prompt, task.content, work))
    essential += tool_tokens(view.ask.tools, count)
    if language := _language(view):
        essential += count(language) + FRAMING
    written = in_words(view.ask.steps) if view.ask.tools else view.ask.steps
    steps = _steps(written, count, (room - essential) * 2 // 3)
    essential += sum(count(step.content) + FRAMING for step in steps)
    brief = _clip(view.ask.brief, count, room - essential - FRAMING)
    if essential > room or (view.ask.brief and not brief):
        raise TooLongError(phrase("run.too_long_for_window", size=essential, room=room))

    spare = max(0, room - essential - count(brief) - FRAMING)
    spare //= 2 if view.ask.tools else 1  # the steps to come need room too
    summary, recent = "", _recent(view, count, spare, longest=spare)
    if len(recent) < view.heard:
        recent = _recent(view, count, spare * 3 // 4, longest=spare // 3)
    if start := view.heard - len(recent):
        summary = _summary(view, start, count, spare // 4)
    task_kept = any(said is view.task for said in view.history[start : view.heard])
    work_shown = any(view.work in message.content for message in recent)
    parts = [
        *([] if task_kept else [task]),
        Message("user", summary),
        *recent,
        Message("user", "" if work_shown else work),
        Message("user", brief),
        Message("user", language),
        *steps,
    ]
    return (Message("system", view.agent.prompt), *_alternating(view.prompt, parts)), start - (not task_kept)


def _extended(view: View, count: Count, room: int) -> tuple[tuple[Message, ...], int] | None:
    """Return the last prompt with the new steps, or None if not even the newest fits beside the task.

    When the window is full, the oldest steps go until half of their room is free, so the prefix moves seldom.
    """
    messages = [*view.earlier, *view.ask.steps]
    sizes = list(accumulate((_size(message, count) for message in messages), initial=0))
    if sizes[-1] <= room:
        return merged(messages), 0
    if not (starts := [at for at, message in enumerate(messages) if message.calls]):
        return None
    first = starts[0]
    kept = next((at for at in starts if sizes[-1] - sizes[at] <= (room - sizes[first]) // 2), starts[-1])
    # What the user said between those steps stays.
    said = view.prompt("chat.steps_left_out"), *(m.content for m in messages[first:kept] if m.role == "user")
    new = [Message("user", text) for text in dict.fromkeys(said) if text not in messages[first - 1].content]
    shorter = merged([*messages[:first], *new, *messages[kept:]])
    return (shorter, kept - first) if sum(_size(message, count) for message in shorter) <= room else None


def _size(message: Message, count: Count) -> int:
    calls = sum(count(call.name + call.arguments) + 4 * FRAMING for call in message.calls)
    return count(message.content) + FRAMING + calls


def _remembered(run: Run, ask: Ask) -> list[str]:
    """Return the sections on the user's notes, the lessons, and the answer of the run before."""
    sections, recalled = [], run.recalled
    if recalled and recalled.standing:
        sections.append(run.prompt("chat.standing_notes", notes=bullets(recalled.standing)))
    if recalled and recalled.lessons and ask.produces:
        sections.append(run.prompt("chat.lessons", lessons=bullets(recalled.lessons.values())))
    if run.earlier_answer and ask.sees == "task":
        answer = gist(run.earlier_answer.text, EARLIER_ANSWER)
        sections.append(run.prompt("chat.earlier_answer", answer=answer))
    return sections


def _language(view: View) -> str:
    """Return the order to answer in Chinese, if the user's last words were. Begun code gets none."""
    texts = (said.text for said in reversed(view.requests) if view.work_in(said) is None)
    if "```" in view.ask.opening or not is_chinese(next(filter(opening_words, texts), "")):
        return ""
    return view.prompt("chat.in_chinese_json" if view.ask.schema else "chat.in_chinese")


def _message(view: View, said: Said) -> Message:
    """Return a chat message for a prompt. Templates drop `name`, so the speaker goes in the text."""
    if said.source == view.agent.name:
        return Message("assistant", said.text)
    text = f"{said.text}\n\n{view.context}".strip() if said is view.task else said.text
    alone = said.source == USER and view.ask.sees == "task" and said is view.history[0]
    return Message("user", text if alone else f"{said.source}: {text}")


def _steps(steps: Sequence[Message], count: Count, room: int) -> list[Message]:
    """Clip the steps to equal shares of the room, and drop the oldest when a share is too little."""
    if sum(count(step.content) + FRAMING for step in steps) <= room or not steps:
        return list(steps)
    clipped = [Message(s.role, _clip(s.content, count, room // len(steps) - FRAMING)) for s in steps]
    return clipped if all(step.content for step in clipped) else _steps(steps[2:], count, room)


def _examples(steps: Sequence[Message], count: Count, room: int) -> tuple[Message, ...]:
    """Fit a system message, pairs of examples and a request, by dropping the first examples."""
    system, *pairs, request = steps
    while pairs and sum(count(each.content) + FRAMING for each in (system, *pairs, request)) > room:
        del pairs[:2]
    return system, *pairs, request


def _recent(view: View, count: Count, room: int, longest: int) -> list[Message]:
    """Return as many of the last messages as fit, each clipped to `longest`. The task is not counted."""
    newest_first: list[Message] = []
    for index in reversed(range(view.heard)):
        message = _message(view, view.history[index])
        if view.history[index] is not view.task:
            message = Message(message.role, _clip(message.content, count, longest - FRAMING))
            room -= count(message.content) + FRAMING
        if room < 0 or not message.content:
            break
        newest_first.append(message)
    surplus = -(view.heard - len(newest_first)) % STRIDE
    kept = len(newest_first) - surplus
    return newest_first[: kept if kept >= STRIDE // 2 else None][::-1]


def _summary(view: View, start: int, count: Count, room: int) -> str:
    """Give a line to each message that is left out. The user's get room first, and then the newest."""
    recent = view.history[max(0, start - SUMMARY_LINES) : start]
    users = [said for said in view.requests if said.at <= recent[-1].at and said is not view.task]
    agents = [said for said in recent if said.source != USER]
    heading, lines = view.prompt("chat.summary", count=start), {}
    room -= count(heading) + FRAMING
    for said in (*users[:1], *reversed(users[1:]), *reversed(agents)):
        line = f"- {said.source}: {_outline(view, said)}"
        if (size := count(f"\n{line}") + 1) <= room:
            lines[id(said)], room = line, room - size
    kept = [lines[id(said)] for said in (*users, *agents) if id(said) in lines]
    return "\n".join([heading, *kept]) if kept else ""


def _outline(view: View, said: Said) -> str:
    text = f"{said.verdict}: {said.text}" if said.verdict else said.text
    work = view.work_in(said)
    return (work and work.outline) or gist(text, 300 if said.source == USER else 100)


def _clip(text: str, count: Count, room: int) -> str:
    """Keep both ends, where the point usually is. Empty if next to nothing would fit."""
    clipped, keep = text, len(text) // 2
    while count(clipped) > room:
        keep = keep * 3 // 4
        if keep < 40:
            return ""
        clipped = f"{text[:keep]}\n[…]\n{text[-keep:]}"
    return clipped


def _alternating(prompt: Prompts, parts: Sequence[Message]) -> list[Message]:
    """Return messages that start and end on the user, with no empty message and no role twice running."""
    spoken = list(merged(part for part in parts if part.content))
    if spoken[0].role == "assistant":
        spoken.insert(0, Message("user", prompt("chat.left_out")))
    if spoken[-1].role == "assistant":
        spoken.append(Message("user", prompt("chat.go_on")))
    return spoken
