"""A chat's log as HTML. A page appends new events, and redraws the few that have got a sequel."""

from collections.abc import Collection, Iterator, Sequence

from markupsafe import Markup
from msgspec.structs import replace

from ...core.coding.delivery import revealed
from ...core.engine.runner import NEXT
from ...core.log.events import (
    Chosen,
    Event,
    Failed,
    HandedOff,
    Learned,
    Progress,
    Recalled,
    Routed,
    Said,
    Started,
    Stopped,
    ToolCall,
    ToolDone,
)
from ...core.log.secrets import Secrets
from ...core.log.team import USER
from ...core.prose import split_reasoning
from ...storage.json_text import readable
from ...storage.transcripts import remark_on
from ..languages.language import reworded
from .markup import render
from .questions import option_words
from .redrawn_events import sequels
from .team_options import speaker_mode

ICONS = {Recalled: "memory", Learned: "memory", Routed: "arrow", HandedOff: "arrow"}
_SLOT = Markup('<div class="event" data-at="{}">{}</div>')


def with_real_results(events: Sequence[Event], secrets: Secrets) -> list[Event]:
    """For a chat's owner, whose downloads are in the result cards."""
    return [
        replace(event, result=revealed(event.result, secrets))
        if isinstance(event, Stopped) and event.result
        else event
        for event in events
    ]


def render_events(events: Sequence[Event], start: int = 0, stop: int | None = None) -> Markup:
    """A call or a checklist that shows nothing yet still gets its place."""
    rendered = _render_at(events, range(len(events))[start:stop])
    return Markup().join(
        _SLOT.format(at, html) for at, html in rendered if html or isinstance(events[at], ToolCall | Progress)
    )


def render_revisions(events: Sequence[Event], seen: int) -> dict[str, Markup]:
    """By position, those of the first `seen` events that the rest have changed."""
    later = sequels(events) if seen < len(events) else {}
    return {str(at): html for at, html in _render_at(events, [at for at in later if at < seen <= later[at]])}


def render_record(events: Sequence[Event]) -> Markup:
    """For a file, in which nothing more will happen: whatever is still open shows as it was left."""
    return render_events([*events, Stopped("")], stop=len(events))


def render_event(event: Event, sequel: Event | None = None, subtask: str = "") -> Markup:
    """Empty for an event that a reader does not need, or that live.py shows for now."""
    match event:
        case Started():
            return render("events.started", event, speaker_mode(event.team))
        case Said() if event.source == USER:
            return render("events.from_user", event)
        case Said():
            return render("events.from_agent", event, folded=sequel is not None)
        case Failed() if event.partial:
            reasoning, text = split_reasoning(event.partial)
            return render("events.interrupted", event.agent, reasoning, readable(text))
        case ToolCall() if not (isinstance(sequel, Stopped) and sequel.question):
            return render("tools.card", event, sequel if isinstance(sequel, ToolDone) else None, subtask)
        case Progress() if sequel and event.items:
            return render("steps.checklist", event.items, running=False)
        case Stopped(state="ended") if event.result:
            return render("result.card", event.result, event.reason)
        case Stopped(state="waiting"):
            return (
                render("steps.unanswered", event.question) if sequel and event.question != NEXT else Markup()
            )
        case Stopped():
            return render("events.halted", event)
        case ToolCall() | ToolDone() | Progress() | Chosen(key=NEXT.key):
            return Markup()
        case Chosen():
            event = replace(event, option=option_words(event.option))
    remark = reworded(remark_on(event))
    return render("parts.remark", remark, ICONS.get(type(event), "info")) if remark else Markup()


def _render_at(events: Sequence[Event], positions: Collection[int]) -> Iterator[tuple[int, Markup]]:
    if not positions:
        return
    later = {at: events[by] for at, by in sequels(events).items()}
    subtasks: dict[str, str] = {}  # by turn, since one agent may work on two at once
    for at, event in enumerate(events):
        if isinstance(event, Started):
            subtasks = {}
        elif isinstance(event, Progress):
            subtasks |= {turn.key: turn.subtask for turn in event.turns}
        if at in positions:
            subtask = subtasks.get(event.turn, "") if isinstance(event, ToolCall) else ""
            yield at, render_event(event, later.get(at), subtask)
