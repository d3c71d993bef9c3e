"""Whether a run's terminations say that it should end, and why."""

import math

from ..log import terminations as when
from ..log.firings import Firing, limit_reached
from ..log.run import Run
from ..phrases import joined, phrase


def stop_reason(run: Run, condition: when.Termination) -> str | None:
    match condition:
        case when.First(parts):
            return next(filter(None, (stop_reason(run, part) for part in parts)), None)
        case when.Or(parts):
            return joined("join.reasons", (stop_reason(run, part) for part in parts)) or None
    firing = _first_firing(run, condition)
    return firing.reason if firing else None


def hard_cap_reason(run: Run) -> str | None:
    reasons = (limit_reached(cap, run.tally) or _holds_now(run, cap) for cap in when.HARD_CAP)
    return next(filter(None, reasons), None)


def _first_firing(run: Run, condition: when.Termination) -> Firing | None:
    """Return when and why the condition first fired. `And` remembers this of each of its parts."""
    if not isinstance(condition, when.Combination):
        if firing := run.met.get(condition):
            return firing
        return Firing(math.inf, reason) if (reason := _holds_now(run, condition)) else None
    firings = filter(None, (_first_firing(run, part) for part in condition.of))
    fired = sorted(firings, key=lambda firing: firing.message)
    if isinstance(condition, when.Or):
        fired = [firing for firing in fired if firing.message == fired[0].message]
    elif len(fired) < len(condition.of):
        return None
    return (
        Firing(fired[-1].message, joined("join.reasons", (each.reason for each in fired))) if fired else None
    )


def _holds_now(run: Run, condition: when.Termination) -> str | None:
    """Test a condition that depends on the state of the run, and not on one message."""
    everyone = len(run.team.agents)
    match condition:
        case when.TokenBudget():
            return limit_reached(condition, run.tally)
        case when.Timeout(seconds) if run.seconds >= seconds:
            return phrase("stop.timeout", seconds=seconds)
        case when.ExternalStop() if run.stop_requested:
            return when.EXTERNAL_STOP
        case when.Approved() if run.verdict == "approve" and len(run.said) >= everyone:
            if not (standing := run.state.standing).failing:
                return phrase("stop.approved_checks_green") if standing.proven else phrase("stop.approved")
        case when.NoProgress() if len(run.since_progress) >= everyone:
            return phrase("stop.no_progress")
        case when.Handoff(target):
            source = next((each.source for each in run.handoffs.values() if each.target == target), None)
            return source and phrase("stop.handoff", target=target, source=source)
        case when.FunctionCall(tool) if tool in run.tools.executed:
            return phrase("stop.function_executed", tool=tool)
        case when.Functional(function) if run.consult(function):
            return phrase("stop.functional")
    return None
