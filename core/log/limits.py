"""A team's limits on turns, tokens and time: those of which any one ends its run."""

from typing import Any

from msgspec.structs import replace

from .team import Team
from .terminations import (
    AnyTermination,
    ExternalStop,
    MaxMessages,
    MaxTurns,
    Or,
    StopMessage,
    Timeout,
    TokenBudget,
)


def alternatives(condition: AnyTermination) -> list[AnyTermination]:
    if isinstance(condition, Or):
        return [part for nested in condition.of for part in alternatives(nested)]
    return [condition]


def hard_limits(team: Team) -> tuple[AnyTermination, ...]:
    """Return the conditions that end the team's run whatever has been said in it."""
    kinds = MaxMessages, MaxTurns, TokenBudget, Timeout, StopMessage, ExternalStop
    return tuple(part for part in alternatives(team.termination) if isinstance(part, kinds))


def with_limit(team: Team, kind: type[MaxTurns | TokenBudget | Timeout], **limit: Any) -> Team:
    """Return the team with this limit in place of its own of that kind."""
    parts = alternatives(team.termination)
    if not any(isinstance(part, kind) for part in parts):
        parts.append(kind(**limit))
    changed = (replace(part, **limit) if isinstance(part, kind) else part for part in parts)
    return replace(team, termination=Or(tuple(changed)))


def with_budget(team: Team, tokens: int) -> Team:
    return with_limit(team, TokenBudget, completion=tokens, replies=None)
