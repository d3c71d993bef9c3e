"""The conditions that end a run, as data. Counting rules and stop strings are AutoGen's.

`stopping.py` tests them.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Annotated, NamedTuple

from msgspec import Meta, Struct
from msgspec.structs import force_setattr

from ..errors import InputError
from ..models.base import Usage
from ..phrases import phrase

EXTERNAL_STOP = phrase("stop.external")
Positive = Annotated[int, Meta(ge=1)]


class Firing(NamedTuple):
    """When and why a condition came to hold."""

    message: float  # its number in the run; infinite when no message fired the condition
    reason: str


class Termination(Struct, frozen=True, tag=True, omit_defaults=True, forbid_unknown_fields=True):
    def __post_init__(self) -> None:
        # Conditions are dictionary keys, and callers will write a list or one name.
        if (sources := getattr(self, "sources", None)) is not None:
            force_setattr(self, "sources", (sources,) if isinstance(sources, str) else tuple(sources))

    def conditions(self) -> list[Termination]:
        """Return each condition in this one that combines no others."""
        return [condition for _, condition in self.with_fields()]

    def with_fields(self, field: str = "termination") -> Iterator[tuple[str, Termination]]:
        """Yield those conditions, each after its path in a team file."""
        yield field, self

    def __or__(self, other: AnyTermination) -> Or:
        return Or((self, other))  # type: ignore[arg-type]

    def __and__(self, other: AnyTermination) -> And:
        return And((self, other))  # type: ignore[arg-type]


class Combination(Termination, frozen=True):
    of: Annotated[tuple[AnyTermination, ...], Meta(min_length=1)]

    def with_fields(self, field: str = "termination") -> Iterator[tuple[str, Termination]]:
        for index, part in enumerate(self.of):
            yield from part.with_fields(f"{field}.of[{index}]")


class Or(Combination, frozen=True):
    """Any of the conditions has fired."""


class First(Or, frozen=True):
    """Like `Or`, but of several that fire together, only the first gives its reason."""


class And(Combination, frozen=True):
    """Each of the conditions has fired, at any time in the run."""


class MaxMessages(Termination, frozen=True):
    """The run has this many messages, counting the task."""

    limit: Positive


class MaxTurns(Termination, frozen=True):
    limit: Positive


class TextMention(Termination, frozen=True):
    """An agent says the whole word, outside code and not negated, or gives it as a verdict."""

    text: Annotated[str, Meta(min_length=1)]
    sources: tuple[str, ...] = ()


class TokenBudget(Termination, frozen=True):
    """The run has used this many tokens, counting every call: drafts and the selector's too."""

    total: Positive | None = None
    prompt: Positive | None = None
    completion: Positive | None = None
    replies: Positive | None = None  # `completion` grows to hold this many of the run's longest reply

    def __post_init__(self) -> None:
        if not (self.total or self.prompt or self.completion):
            raise InputError(phrase("team.empty_budget"))

    def spent(self, usage: Usage, longest_reply: int) -> float:
        """Return the share used of whichever limit is nearest."""
        counts = usage.total_tokens, usage.prompt_tokens, usage.completion_tokens
        completion = self.completion and max(self.completion, (self.replies or 0) * longest_reply)
        limits = self.total, self.prompt, completion
        return max(count / limit for count, limit in zip(counts, limits, strict=True) if limit)


class Timeout(Termination, frozen=True):
    """The run has been at work for this long. It interrupts a call."""

    seconds: Annotated[float, Meta(gt=0)]


class SourceMatch(Termination, frozen=True):
    """One of these has spoken."""

    sources: tuple[str, ...]


class TextMessage(Termination, frozen=True):
    """The source has sent a message that is no handoff. With no source, the task itself fires it."""

    source: str | None = None


class StopMessage(Termination, frozen=True):
    """The user typed /stop."""


class ExternalStop(Termination, frozen=True):
    """A program asked for the end; the current speaker finishes first."""


class Approved(Termination, frozen=True):
    """Everyone has spoken, and every judge approved the latest work, which fails no check."""


class NoProgress(Termination, frozen=True):
    """A whole round brought nothing new."""


class Handoff(Termination, frozen=True):
    """An agent has handed off to the target."""

    target: str


class FunctionCall(Termination, frozen=True):
    """The tool has run without failing."""

    tool: str


class Functional(Termination, frozen=True):
    """A program's own function of the run's messages returns true."""

    function: str


AnyTermination = (
    Or
    | First
    | And
    | MaxMessages
    | MaxTurns
    | TextMention
    | TokenBudget
    | Timeout
    | SourceMatch
    | TextMessage
    | StopMessage
    | ExternalStop
    | Approved
    | NoProgress
    | Handoff
    | FunctionCall
    | Functional
)
MOST_TURNS = MaxTurns(2_000)
HARD_CAP = MOST_TURNS, TokenBudget(total=20_000_000), Timeout(6 * 3600)  # holds for every team
