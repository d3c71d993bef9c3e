"""The team as the Options panel shows it: a name, a speaker mode and three limits."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from ...core.log.limits import alternatives, with_budget, with_limit
from ...core.log.team import Team
from ...core.log.terminations import MaxTurns, Timeout, TokenBudget

SpeakerMode = Literal["round-robin", "selector", "manual"]
Limit = Annotated[int, Meta(ge=1, le=10**9)] | None


class Options(Struct, frozen=True):
    """What is left out stays as the team has it."""

    team: str
    policy: SpeakerMode | None = None
    turns: Limit = None
    tokens: Limit = None  # generated ones
    seconds: Annotated[float, Meta(gt=0, le=10**9)] | None = None


def speaker_mode(team: Team) -> SpeakerMode | None:
    """Return the policy of a plain group chat. Any other team's policy is not an option to change."""
    match team.policy:
        case "round-robin" | "selector" | "manual" as mode if len(team.agents) > 1:
            return mode
    return None


def options_of(team: Team) -> Options:
    """Read a team's options. Of two limits the lower counts, and a budget that grows has no figure."""
    parts = alternatives(team.termination)
    budgets = [part for part in parts if isinstance(part, TokenBudget) and not part.replies]
    return Options(
        team.name,
        speaker_mode(team),
        min((part.limit for part in parts if isinstance(part, MaxTurns)), default=None),
        min((part.completion for part in budgets if part.completion), default=None),
        min((part.seconds for part in parts if isinstance(part, Timeout)), default=None),
    )


def adjusted(team: Team, options: Options) -> Team:
    """The team with these limits and this speaker mode in place of its own."""
    own = options_of(team)
    if options.turns not in (None, own.turns):
        team = with_limit(team, MaxTurns, limit=options.turns)
    if options.tokens and options.tokens != own.tokens:
        team = with_budget(team, options.tokens)
    if options.seconds not in (None, own.seconds):
        team = with_limit(team, Timeout, seconds=options.seconds)
    return team.replace(policy=(own.policy and options.policy) or team.policy)
