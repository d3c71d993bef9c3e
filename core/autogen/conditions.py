"""Termination conditions. None stands for one that can never fire here."""

from typing import Annotated

from msgspec import Meta

from ..log import terminations as when
from ..log.team import USER
from ..log.terminations import AnyTermination
from ..phrases import phrase
from ..text import gist
from .agents import Cast
from .fields import Component, Count, Name, listing

MAX_DEPTH = 30  # `a | b | c` is two deep
MAX_CONDITIONS = 200
TOKEN_LIMITS = "max_total_token", "max_prompt_token", "max_completion_token"
Text = Annotated[str, Meta(min_length=1, max_length=1000)]
Sources = Annotated[list[Name], Meta(max_length=100)]


class Conditions:
    def __init__(self, cast: Cast, notes: list[str]) -> None:
        self._cast = cast
        self._notes = notes
        self._count = 0

    def read(self, part: Component, depth: int = 0) -> AnyTermination | None:
        self._count += 1
        if depth > MAX_DEPTH or self._count > MAX_CONDITIONS:
            raise part.fault("", f"A team may have {MAX_CONDITIONS} conditions, nested {MAX_DEPTH} deep")
        is_combination = part.kind in ("OrTerminationCondition", "AndTerminationCondition")
        condition = self._combination(part, depth) if is_combination else self._single(part)
        if condition:
            self._notes += part.left_out(part.kind)
        return condition

    def _combination(self, part: Component, depth: int) -> AnyTermination | None:
        parts = [self.read(child, depth + 1) for child in part.components("conditions")]
        if not parts:
            raise part.fault("conditions", "There are no conditions to combine")
        kept = tuple(filter(None, parts))
        if part.kind == "OrTerminationCondition":
            return when.Or(kept) if kept else None
        return (
            when.And(kept)
            if len(kept) == len(parts)
            else self._never(part, phrase("autogen.part_cannot_fire"))
        )

    def _single(self, part: Component) -> AnyTermination | None:
        match part.kind:
            case "MaxMessageTermination":
                return when.MaxMessages(part.need("max_messages", Count))
            case "TextMentionTermination":
                text, sources = part.need("text", Text), part.take("sources", Sources)
                if sources is None:
                    return when.TextMention(text)
                return when.TextMention(text, known) if (known := self._speakers(part, sources)) else None
            case "SourceMatchTermination":
                known = self._speakers(part, part.need("sources", Sources))
                return when.SourceMatch(known) if known else None
            case "TextMessageTermination":
                if (source := part.take("source", Name)) is None:
                    return when.TextMessage()
                return when.TextMessage(known[0]) if (known := self._speakers(part, [source])) else None
            case "HandoffTermination":
                target = part.need("target", Name)
                known = (USER,) if target in self._cast.outsiders else self._speakers(part, [target])
                return when.Handoff(known[0]) if known else None
            case "FunctionCallTermination":
                return self._function_call(part, part.need("function_name", Text))
            case "TokenUsageTermination":
                limits = [part.take(key, Count) for key in TOKEN_LIMITS]
                if not any(limits):
                    raise part.fault("", f"One of {', '.join(TOKEN_LIMITS)} is needed")
                return when.TokenBudget(*limits)
            case "TimeoutTermination":
                return when.Timeout(part.need("timeout_seconds", Annotated[float, Meta(gt=0, le=10**9)]))
            case "StopMessageTermination":
                return when.StopMessage()
            case "ExternalTermination":
                return when.ExternalStop()
        return self._never(part, phrase("autogen.unknown_condition"))

    def _function_call(self, part: Component, tool: str) -> AnyTermination | None:
        for agent in self._cast.agents:
            for transfer in agent.transfers:
                if transfer.tool == tool:
                    self._notes.append(f"{part.kind} on {tool} fires on any handoff to {transfer.target}.")
                    return when.Handoff(transfer.target)
        return self._never(part, phrase("autogen.nobody_has_tool", tool=gist(tool, 100)))

    def _speakers(self, part: Component, given: list[str]) -> tuple[str, ...]:
        """Return the given names that are in the team, as they are spelt here, and note the others."""
        names = {USER: USER} | self._cast.names
        known = tuple(names[name] for name in given if name in names)
        if not known:
            self._never(part, phrase("autogen.names_nobody", names=listing(given)))
        elif strangers := [name for name in given if name not in names]:
            self._notes.append(f"{part.kind}: these sources are not in the team: {listing(strangers)}.")
        return known

    def _never(self, part: Component, why: str) -> AnyTermination | None:
        self._notes.append(phrase("autogen.left_out_because", kind=part.kind, why=why))
        return None
