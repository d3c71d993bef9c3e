"""The next step of a run that is waiting for nothing."""

from msgspec.structs import replace

from ..errors import GreenroomError
from ..log.events import Ask, Asked, Event, Noted, Question, Said, Step, Stopped, Turn
from ..log.run import Run
from ..log.stopping import hard_cap_reason, stop_reason
from ..log.team import SELECTOR
from ..log.terminations import StopMessage
from ..log.tool_calls import ALLOW, DENY
from ..phrases import phrase
from ..policies.graph import flow_complete
from ..policies.speakers import answer_user

BUDGET_WARNING = phrase("run.budget_warning")


def decide(run: Run) -> list[Event]:
    step = _next_step(run)
    asks = tuple(item for item in step if isinstance(item, Ask))
    events = [
        replace(item, model=run.asks.last_model.get(item.key, "")) if isinstance(item, Said) else item
        for item in step
        if not isinstance(item, Ask)
    ]
    return [*events, Asked(asks)] if asks else events


def _next_step(run: Run) -> Step:
    if interrupted := run.asks.interrupted:
        return [replace(ask, attempt=ask.attempt + 1) for _, ask in sorted(interrupted.items())]
    if run.budget_spent >= 0.8 and BUDGET_WARNING not in run.notes:
        return [Noted(BUDGET_WARNING)]
    for call in run.tools.unapproved.values():
        text = phrase("tools.may_call", agent=call.agent, tool=call.tool)
        question = Question(call.key, text, (ALLOW, DENY))
        return [Stopped(phrase("stop.waits_for_approval"), "waiting", question=question)]
    for turn in run.open_turns.values():
        if run.team.agent(turn.agent).role == "human":
            return run.registry.roles["human"](run, turn)
    if run.open_turns:
        steps = [event for turn in run.open_turns.values() for event in _carry_on(run, turn)]
        # Turns that began together speak together, so that timing cannot change their order.
        return [event for event in steps if not isinstance(event, Said)] or steps
    if capped := hard_cap_reason(run):
        return [Stopped(capped)]
    if any(said.stop for said in run.messages) and StopMessage() not in run.conditions:
        return [Stopped(phrase("stop.stop_message"))]
    return _between_turns(run)


def _between_turns(run: Run) -> Step:
    domain, policy = run.registry.domain, run.team.policy
    opening = domain.opening(run)
    if run.state.task_info.is_talk:
        return opening
    if run.inbox and policy != "route":  # a router has yet to say who is in the team
        return opening if opening and not _ends(opening) else answer_user(run)
    if run.is_question and run.turns:
        return [Stopped(phrase("stop.question_answered"))]
    step = opening
    if not _ends(opening) and (reason := flow_complete(run) or stop_reason(run, run.team.termination)):
        step = [Stopped(reason)]
    step = step or _vetted(run, policy, run.registry.policies[policy](run))
    return (domain.closing(run) or step) if _ends(step) else step


def _ends(step: Step) -> bool:
    return any(isinstance(each, Stopped) and each.state == "ended" for each in step)


def _carry_on(run: Run, turn: Turn) -> Step:
    own = "plain" if turn.aside else run.team.agent(turn.agent).role
    role = own if turn.method == "role" else turn.method
    return _vetted(run, role, run.registry.roles[role](run, turn))


def _vetted(run: Run, part: str, step: Step) -> Step:
    """Raise for a step that is not valid. Once in the log, it would make the chat unreadable."""
    if not (isinstance(step, list) and step and all(isinstance(each, Event | Ask) for each in step)):
        raise GreenroomError(f"{part} returned no list of events and asks.")
    for each in step:
        if isinstance(each, Turn | Ask) and each.agent not in (SELECTOR, *run.team.names):
            raise GreenroomError(f"{part} chose {each.agent!r}, who is not in the team.")
        if isinstance(each, Said) and each.key not in run.open_turns:
            raise GreenroomError(f"{part} spoke outside a turn.")
    return step
