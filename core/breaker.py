"""A circuit breaker: leave alone for a while what keeps failing."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from threading import Lock, RLock
from typing import Literal
from weakref import WeakSet

from .errors import GreenroomError
from .phrases import phrase

_breakers: WeakSet["Breaker"] = WeakSet()
_lock = RLock()  # for that set and every breaker's counts; it is never held during a call


class OpenBreakerError(GreenroomError):
    """The call was not made."""


@dataclass(eq=False)
class Breaker:
    """Opens after `failures` in a row. Once `cooldown` seconds have passed, one trial call may close it.

    Calls that were under way together fail as one, since they tell of the same outage.
    """

    name: str
    failures: int = 3
    cooldown: float = 30.0
    clock: Callable[[], float] = time.monotonic

    def __post_init__(self) -> None:
        self._in_a_row = self._in_all = 0
        self._trial_at, self._trial = 0.0, Lock()
        with _lock:
            _breakers.add(self)

    @property
    def state(self) -> Literal["closed", "open", "half-open"]:
        with _lock:
            if self._in_a_row < self.failures:
                return "closed"
            return "open" if self.clock() < self._trial_at else "half-open"

    @contextmanager
    def guard(self, *exception_types: type[BaseException]) -> Iterator[None]:
        """Count these exceptions as failures. Any other is neither a failure nor a success."""
        with ExitStack() as trial:
            with _lock:
                state, failures_before = self.state, self._in_all
                if state == "open":
                    wait = math.ceil(self._trial_at - self.clock())
                    raise OpenBreakerError(phrase("breaker.open", name=self.name, seconds=wait))
                if state == "half-open":
                    if self._trial.locked():
                        raise OpenBreakerError(phrase("breaker.on_trial", name=self.name))
                    trial.enter_context(self._trial)
            try:
                yield
            except exception_types:
                with _lock:
                    if failures_before == self._in_all:
                        self._in_all += 1
                        self._in_a_row += 1
                        self._trial_at = self.clock() + self.cooldown
                raise
            with _lock:
                self._in_a_row = 0


def open_breakers() -> int:
    """Count this process's breakers that are open or half-open."""
    with _lock:
        return sum(breaker.state != "closed" for breaker in _breakers)
