"""Who speaks next in a discussion, and when it is over."""

from msgspec.structs import replace

from ...log.events import Said, Step, Stopped, Turn
from ...log.limits import hard_limits
from ...log.stopping import stop_reason
from ...log.terminations import Or
from ...phrases import phrase
from ...policies.speakers import in_order, select
from ...prose import called_on
from ..state import CodingRun
from .agreement import SUM_UP, is_summed_up

TALK = "talk"  # the role that takes every agent's turn


def discussion(run: CodingRun) -> Step:
    """Open the next turn. Of the team's terminations only the limits hold, as the others are about work."""
    if reason := stop_reason(run, Or(hard_limits(run.team))):
        return [Stopped(reason)]
    if run.inbox:
        to = run.inbox[0].to
        return [Turn(run.turn_key(), to if to in run.team.names else _able(run)[0], "user", method=TALK)]
    if run.turns and (run.task.to or run.state.is_greeting):
        return [Stopped(phrase("stop.question_answered"))]
    if not is_summed_up(run):
        match _by_policy(run):
            case [Turn() as turn]:
                return [replace(turn, method=TALK)]
            case [Stopped(state="ended")] | []:
                if len(run.said) > 1:
                    last_word = [agent.name for agent in run.judges] or _able(run)
                    return [Turn(run.turn_key(), last_word[-1], method=SUM_UP)]
            case pending:
                return pending
    return [Stopped(phrase("stop.discussion_over"))]


def _by_policy(run: CodingRun) -> Step:
    """Return the policy's step, or none when all is said. Policies that deal out work go round in order."""
    policy = run.team.policy
    if policy in ("manual", "custom"):
        return run.registry.policies[policy](run)
    if run.state.is_greeting:
        return [Turn(run.turn_key(), _able(run)[0])]
    rounds = 1 if run.small_model else 2  # in a second round, a small model only says the same again
    if (called := _called(run)) and _times_heard(run, called) <= rounds:
        return [Turn(run.turn_key(), called, "handoff")]
    able, heard = _able(run), _heard_on_last_point(run)
    waiting = [n for n in in_order(run) if n in able and n not in heard and _times_heard(run, n) < rounds]
    if not waiting:
        return []
    return select(run, waiting, "chat") if policy == "selector" else [Turn(run.turn_key(), waiting[0])]


def _able(run: CodingRun) -> list[str]:
    """Return the agents that a model speaks for."""
    return [agent.name for agent in run.team.agents if agent.role != "human"] or run.team.names


def _called(run: CodingRun) -> str | None:
    """Return the colleague to whom the last speaker put a question."""
    last = run.messages[-1]
    colleagues = [name for name in _able(run) if name != last.source]
    return next(iter(called_on(last.text, colleagues)), None) if run.turns else None


def _times_heard(run: CodingRun, agent: str) -> int:
    return sum(said.source == agent for said in run.messages)


def _heard_on_last_point(run: CodingRun) -> set[str]:
    """Return who made the last point, and who has passed since."""
    since: list[Said] = []
    for said in run.messages:
        since = [*since, said] if said.passed else [said]
    return {said.source for said in since}
