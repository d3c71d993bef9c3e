"""A team's limits on turns, tokens and time: those of which any one ends its run."""

from typing import Any

from msgspec.structs import replace

from . import terminations as when
from .team import Team

KINDS = when.MaxMessages, when.MaxTurns, when.TokenBudget, when.Timeout, when.StopMessage, when.ExternalStop


def alternatives(condition: when.AnyTermination) -> list[when.AnyTermination]:
    if isinstance(condition, when.Or):
        return [part for nested in condition.of for part in alternatives(nested)]
    return [condition]


def hard_limits(team: Team) -> tuple[when.AnyTermination, ...]:
    """Return the conditions that end the team's run whatever has been said in it."""
    return tuple(part for part in alternatives(team.termination) if isinstance(part, KINDS))


def with_limit(team: Team, kind: type[when.MaxTurns | when.TokenBudget | when.Timeout], **limit: Any) -> Team:
    """Return the team with this limit in place of its own of that kind."""
    parts = alternatives(team.termination)
    if not any(isinstance(part, kind) for part in parts):
        parts.append(kind(**limit))
    changed = (replace(part, **limit) if isinstance(part, kind) else part for part in parts)
    return replace(team, termination=when.Or(tuple(changed)))


def with_budget(team: Team, tokens: int) -> Team:
    return with_limit(team, when.TokenBudget, completion=tokens, replies=None)
