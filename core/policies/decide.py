"""The next step of a run that is waiting for nothing."""

from collections.abc import Callable

from msgspec.structs import replace

from ..engine.events import Ask, Asked, Event, Noted, Step, Stopped, Turn
from ..engine.run import Run
from ..engine.team import PolicyName, Role
from ..engine.terminations import MaxTurns, Timeout, TokenBudget
from .coder import coder_turn
from .critic import critic_turn
from .lessons import reflect
from .plain import plain_turn
from .reviewer import reviewer_turn
from .speakers import answer_user, round_robin, selector

# Whatever a team's own terminations say.
HARD_CAP = MaxTurns(2_000), TokenBudget(total=20_000_000), Timeout(6 * 3600)
BUDGET_WARNING = "80% of the token budget is spent."

POLICIES: dict[PolicyName, Callable[[Run], Step]] = {"round-robin": round_robin, "selector": selector}
ROLES: dict[Role, Callable[[Run, Turn], Step]] = {
    "plain": plain_turn,
    "coder": coder_turn,
    "critic": critic_turn,
    "reviewer": reviewer_turn,
}


def decide(run: Run) -> list[Event]:
    step = _next_step(run)
    asks = tuple(item for item in step if isinstance(item, Ask))
    events = [item for item in step if not isinstance(item, Ask)]
    return [*events, Asked(asks)] if asks else events


def _next_step(run: Run) -> Step:
    if run.interrupted:
        return [replace(ask, attempt=ask.attempt + 1) for _, ask in sorted(run.interrupted.items())]
    if run.budget_spent >= 0.8 and BUDGET_WARNING not in run.notes:
        return [Noted(BUDGET_WARNING)]
    if run.open_turns:
        return [event for turn in run.open_turns.values() for event in _carry_on(run, turn)]
    if capped := _hard_cap(run):
        return [Stopped(capped)]
    if run.inbox:
        return answer_user(run)
    if reason := _passes_as_given(run) or run.team.termination(run):
        return reflect(run) or [Stopped(reason)]
    return POLICIES[run.team.policy](run)


def deadlines(run: Run) -> list[float]:
    """The seconds of active time at which the runner must look up from a call."""
    conditions = (*run.team.termination.conditions(), *HARD_CAP)
    return [condition.seconds for condition in conditions if isinstance(condition, Timeout)]


def out_of_time(run: Run) -> str | None:
    return _hard_cap(run) or run.team.termination(run)


def _carry_on(run: Run, turn: Turn) -> Step:
    return ROLES["plain" if turn.aside else run.team.agent(turn.agent).role](run, turn)


def _hard_cap(run: Run) -> str | None:
    return next(filter(None, (cap(run) or cap.fires_on(run.task, run) for cap in HARD_CAP)), None)


def _passes_as_given(run: Run) -> str | None:
    """Code that came with the user's message needs no agent unless it fails."""
    if run.task.code and not run.turns and not run.versions[run.task.code].failing:
        return "The code was checked as it stands"
    return None
