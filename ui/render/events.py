"""A chat's log as HTML. A page appends the new blocks, and redraws the few that have changed."""

from collections.abc import Sequence

from markupsafe import Markup
from msgspec.structs import replace

from ...core.coding.delivery import revealed
from ...core.engine.runner import NEXT
from ...core.log.events import Chosen, Event, Failed, Progress, Said, Started, Stopped, ToolCall
from ...core.log.secrets import Secrets
from ...core.log.team import USER
from ...core.models.structured import readable
from ...core.prose import split_reasoning
from ...storage.transcripts import remark_on
from .blocks import Block, blocks_of
from .markup import render
from .questions import option_words
from .team_options import speaker_mode

_SLOT = Markup('<div class="event" data-at="{}">{}</div>')


def render_blocks(blocks: Sequence[Block], secrets: Secrets | None = None) -> Markup:
    """Render each block in a slot. A call or a checklist that shows nothing yet gets an empty one."""
    rendered = ((block, render_block(block, secrets)) for block in blocks)
    return Markup().join(
        _SLOT.format(block.position, html)
        for block, html in rendered
        if html or isinstance(block.event, ToolCall | Progress)
    )


def render_record(events: Sequence[Event]) -> Markup:
    """Render a log for a file, in which whatever is still open shows as it was left."""
    return render_blocks(blocks_of([*events, Stopped("")])[:-1])


def render_block(block: Block, secrets: Secrets | None = None) -> Markup:
    """Return nothing for an event that a reader does not need, or that live.py shows for now.

    With `secrets`, a result holds the real credentials: its owner downloads their files from it.
    """
    event, sequel = block.event, block.sequel
    if isinstance(event, Stopped) and event.result and secrets:
        event = replace(event, result=revealed(event.result, secrets))
    match event:
        case Started():
            return render("events.started", event, speaker_mode(event.team))
        case Said() if event.source == USER:
            return render("events.from_user", event)
        case Said(passed=True):
            return render("events.passed", event.source)
        case Said():
            return render("events.from_agent", event, block.steps, folded=sequel is not None)
        case Failed() if event.partial:
            reasoning, text = split_reasoning(event.partial)
            return render("events.interrupted", event.agent, reasoning, readable(text))
        case ToolCall() if not (block.is_step or (isinstance(sequel, Stopped) and sequel.question)):
            return render("tools.working", block)
        case Progress() if sequel and event.items:
            return render("steps.checklist", event.items, running=False)
        case Stopped(state="ended") if event.result:
            macro = "result.after_talk" if event.result.mode == "talk" else "result.card"
            return render(macro, event.result, event.reason)
        case Stopped(state="waiting") if sequel and event.question != NEXT:
            return render("steps.unanswered", event.question)
        case Stopped(state="waiting") | Chosen(key=NEXT.key):
            return Markup()
        case Stopped():
            return render("events.halted", event)
        case Chosen():
            event = replace(event, option=option_words(event.option))
    return render("events.remark_on", event, remark) if (remark := remark_on(event)) else Markup()
