"""Whether a run's terminations say that it should end, and why.

A condition that a message has fired holds for the rest of the run. The others hold while their state lasts.
"""

import math

from ..phrases import joined, phrase
from . import terminations as when
from .events import Said
from .run import Run
from .terminations import Firing


def stop_reason(run: Run, condition: when.Termination) -> str | None:
    match condition:
        case when.First(parts):
            return next(filter(None, (stop_reason(run, part) for part in parts)), None)
        case when.Or(parts):
            return joined("join.reasons", (stop_reason(run, part) for part in parts)) or None
    firing = _first_firing(run, condition)
    return firing.reason if firing else None


def hard_cap_reason(run: Run) -> str | None:
    return next(filter(None, (_holds_now(run, cap) for cap in when.HARD_CAP)), None)


def note_firings(run: Run, said: Said) -> None:
    """Record the conditions that the run's newest message fires."""
    for condition in run.team.termination.conditions():
        if condition not in run.fired and (reason := _fired_by(run, said, condition)):
            run.fired[condition] = Firing(len(run.messages), reason)


def _first_firing(run: Run, condition: when.Termination) -> Firing | None:
    """Return when and why the condition first fired. `And` remembers this of each of its parts."""
    if not isinstance(condition, when.Combination):
        if firing := run.fired.get(condition):
            return firing
        return Firing(math.inf, reason) if (reason := _holds_now(run, condition)) else None
    firings = filter(None, (_first_firing(run, part) for part in condition.of))
    fired = sorted(firings, key=lambda firing: firing.message)
    if not fired or (isinstance(condition, when.And) and len(fired) < len(condition.of)):
        return None
    if isinstance(condition, when.Or):
        fired = [firing for firing in fired if firing.message == fired[0].message]
    return Firing(fired[-1].message, joined("join.reasons", (firing.reason for firing in fired)))


def _fired_by(run: Run, said: Said, condition: when.Termination) -> str | None:
    agents = run.team.names
    handed_to = said.to if said.source in agents else None
    match condition:
        case when.TextMention(text, sources) if said.source in (sources or agents) and said.says(text):
            return phrase("stop.text_mentioned", text=text)
        case when.SourceMatch(sources) if said.source in sources:
            return phrase("stop.answered", agent=said.source)
        case when.TextMessage(source) if source in (None, said.source) and not (said.stop or handed_to):
            return phrase("stop.text_message", source=said.source)
        case when.StopMessage() if said.stop:
            return phrase("stop.stop_message")
        case when.Handoff(target) if handed_to == target:
            return phrase("stop.handoff", target=target, source=said.source)
    return _limit_reached(run, condition)


def _holds_now(run: Run, condition: when.Termination) -> str | None:
    everyone = len(run.team.agents)
    match condition:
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
    return _limit_reached(run, condition)


def _limit_reached(run: Run, condition: when.Termination) -> str | None:
    match condition:
        case when.MaxMessages(limit) if len(run.messages) >= limit:
            return phrase("stop.max_messages", limit=limit, count=len(run.messages))
        case when.MaxTurns(limit) if (run.crew.rounds if run.team.flow else run.turns) >= limit:
            return phrase("stop.max_turns", limit=limit)
        case when.TokenBudget() if condition.spent(run.usage, run.longest_reply) >= 1:
            prompt, completion = run.usage.prompt_tokens, run.usage.completion_tokens
            total = run.usage.total_tokens
            return phrase("stop.token_budget", total=total, prompt=prompt, completion=completion)
    return None
