"""The conditions that a message can fire. Once fired, one holds for the rest of the run."""

from typing import NamedTuple

from ..models.base import Usage
from ..phrases import phrase
from . import terminations as when
from .events import Said


class Firing(NamedTuple):
    message: float  # its number in the run; infinite when no message fired the condition
    reason: str


class Tally(NamedTuple):
    """What a run has counted so far."""

    agents: list[str]
    messages: int
    turns: int
    usage: Usage
    longest_reply: int


def limit_reached(condition: when.Termination, tally: Tally) -> str | None:
    """Return the reason to stop, if the condition is a limit that the tally has reached."""
    match condition:
        case when.MaxMessages(limit) if tally.messages >= limit:
            return phrase("stop.max_messages", limit=limit, count=tally.messages)
        case when.MaxTurns(limit) if tally.turns >= limit:
            return phrase("stop.max_turns", limit=limit)
        case when.TokenBudget() if condition.spent(usage := tally.usage, tally.longest_reply) >= 1:
            return phrase(
                "stop.token_budget",
                total=usage.total_tokens,
                prompt=usage.prompt_tokens,
                completion=usage.completion_tokens,
            )
    return None


def fired_by(said: Said, condition: when.Termination, tally: Tally) -> str | None:
    """Return the reason to stop, if the condition fires at this message."""
    handed_to = said.to if said.source in tally.agents else None
    match condition:
        case when.TextMention(text, sources) if said.source in (sources or tally.agents) and said.says(text):
            return phrase("stop.text_mentioned", text=text)
        case when.SourceMatch(sources) if said.source in sources:
            return phrase("stop.answered", agent=said.source)
        case when.TextMessage(source) if source in (None, said.source) and not (said.stop or handed_to):
            return phrase("stop.text_message", source=said.source)
        case when.StopMessage() if said.stop:
            return phrase("stop.stop_message")
        case when.Handoff(target) if handed_to == target:
            return phrase("stop.handoff", target=target, source=said.source)
    return limit_reached(condition, tally)
