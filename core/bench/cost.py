"""What a chat cost, and on which models."""

from typing import NamedTuple

from ..log.events import Called, Continued
from ..log.log import Log
from ..models.base import Usage


class Cost(NamedTuple):
    usage: Usage
    calls: int
    seconds: float


def cost_of(log: Log) -> Cost:
    """Add up the calls, without those that Stop cut off and Resume made again."""
    resumed = max((event.at for event in log.events if isinstance(event, Continued)), default=0.0)
    usage, calls, lost = Usage(), 0, [0.0]  # for each Stop, the longest reply that it cut off
    for event in log.events:
        match event:
            case Continued():
                lost.append(0.0)
            case Called() if event.completion.finish == "cancelled" and event.at < resumed:
                lost[-1] = max(lost[-1], event.seconds)
            case Called():
                usage, calls = usage + event.completion.usage, calls + 1
    return Cost(usage, calls, max(0.0, sum(log.earlier_seconds) + log.run.seconds - sum(lost)))


def models_of(log: Log) -> tuple[str, ...]:
    return tuple(sorted({event.model for event in log.events if isinstance(event, Called)}))
