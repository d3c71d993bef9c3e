"""A chat's log as HTML. Each event renders on its own, so a page only ever appends."""

from collections.abc import Iterable

from markupsafe import Markup

from ..core.engine.events import Event, Failed, Learned, Recalled, Said, Started, Stopped
from ..core.engine.team import USER
from ..core.engine.wording import split_reasoning
from ..storage.transcripts import remark_on
from .markup import render
from .text import readable


def render_events(events: Iterable[Event]) -> Markup:
    return Markup().join(map(render_event, events))


def render_event(event: Event) -> Markup:
    """Empty for an event that a reader does not need."""
    match event:
        case Started():
            return render("events.started", event)
        case Said() if event.source == USER:
            return render("events.from_user", event)
        case Said():
            return render("events.from_agent", event)
        case Failed() if event.partial:
            reasoning, text = split_reasoning(event.partial)
            return render("events.interrupted", event.agent, reasoning, readable(text))
        case Stopped(state="ended") if event.result:
            return render("events.result_card", event.result, event.reason)
        case Stopped():
            return render("events.halted", event)
    remark = remark_on(event)
    icon = "memory" if isinstance(event, Recalled | Learned) else "info"
    return render("events.remark", remark, icon) if remark else Markup()
