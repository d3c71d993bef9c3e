"""Reads AutoGen's termination conditions. None stands for one that can never fire here."""

from collections.abc import Sequence
from typing import Annotated

from msgspec import Meta

from ..log import terminations as when
from ..log.team import USER, Name, Transfer
from ..log.terminations import AnyTermination
from ..phrases import phrase
from ..text import gist
from .agents import Names
from .fields import Component, Count, listing

MAX_DEPTH = 30  # `a | b | c` is two deep
TOKEN_LIMITS = "max_total_token", "max_prompt_token", "max_completion_token"
Text = Annotated[str, Meta(min_length=1, max_length=1000)]
Sources = Annotated[list[Name], Meta(max_length=100)]
Handoffs = Sequence[Transfer]  # with their targets as the file names them


def condition_of(part: Component, names: Names, handoffs: Handoffs, depth: int = 0) -> AnyTermination | None:
    if depth > MAX_DEPTH:
        raise part.fault("", f"Conditions may be nested {MAX_DEPTH} deep")
    if part.kind not in ("OrTerminationCondition", "AndTerminationCondition"):
        if condition := _single(part, names, handoffs):
            part.note_unread(part.kind)
        return condition
    parts = [condition_of(child, names, handoffs, depth + 1) for child in part.components("conditions")]
    if not parts:
        raise part.fault("conditions", "There are no conditions to combine")
    kept = tuple(filter(None, parts))
    if part.kind == "OrTerminationCondition":
        return when.Or(kept) if kept else None
    return when.And(kept) if all(parts) else _never(part, phrase("autogen.part_cannot_fire"))


def _single(part: Component, names: Names, handoffs: Handoffs) -> AnyTermination | None:
    match part.kind:
        case "MaxMessageTermination":
            return when.MaxMessages(part.need("max_messages", Count))
        case "TextMentionTermination":
            text, sources = part.need("text", Text), part.take("sources", Sources)
            if sources is None:
                return when.TextMention(text)
            return when.TextMention(text, known) if (known := _speakers(part, sources, names)) else None
        case "SourceMatchTermination":
            known = _speakers(part, part.need("sources", Sources), names)
            return when.SourceMatch(known) if known else None
        case "TextMessageTermination":
            if (source := part.take("source", Name)) is None:
                return when.TextMessage()
            return when.TextMessage(known[0]) if (known := _speakers(part, [source], names)) else None
        case "HandoffTermination":
            target = part.need("target", Name)
            if target in (each.target for each in handoffs):
                return when.Handoff(names.get(target, USER))
            return when.Handoff(known[0]) if (known := _speakers(part, [target], names)) else None
        case "FunctionCallTermination":
            tool = part.need("function_name", Text)
            if target := next((each.target for each in handoffs if each.tool == tool), None):
                part.note("autogen.fires_on_handoff", kind=part.kind, tool=tool, target=target)
                return when.Handoff(names.get(target, USER))
            return _never(part, phrase("autogen.nobody_has_tool", tool=gist(tool, 100)))
        case "TokenUsageTermination":
            if not any(limits := [part.take(key, Count) for key in TOKEN_LIMITS]):
                raise part.fault("", f"One of {', '.join(TOKEN_LIMITS)} is needed")
            return when.TokenBudget(*limits)
        case "TimeoutTermination":
            return when.Timeout(part.need("timeout_seconds", Annotated[float, Meta(gt=0, le=10**9)]))
        case "StopMessageTermination":
            return when.StopMessage()
        case "ExternalTermination":
            return when.ExternalStop()
    return _never(part, phrase("autogen.unknown_condition"))


def _speakers(part: Component, given: list[str], names: Names) -> tuple[str, ...]:
    """Return the given names that are in the team, as they are spelt here, and note the others."""
    names = {USER: USER} | names
    known = tuple(names[name] for name in given if name in names)
    if not known:
        _never(part, phrase("autogen.names_nobody", names=listing(given)))
    elif strangers := [name for name in given if name not in names]:
        part.note("autogen.unknown_sources", kind=part.kind, names=listing(strangers))
    return known


def _never(part: Component, why: str) -> AnyTermination | None:
    part.note("autogen.left_out_because", kind=part.kind, why=why)
    return None
