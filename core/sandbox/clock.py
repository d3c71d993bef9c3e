"""Measures the time that a process spends computing and waiting. Queueing for a processor is neither."""

import os
import time
from pathlib import Path

from msgspec import Struct

from .inside.family import Fields, family, stat_fields

_WAITING_FACTOR, _MOST_EXTRA_WAITING = 5, 60.0
_STARVED_FACTOR = 200  # so that a limit ends even where the system counts no processor time
_SHORTEST_TICK, _LONGEST_TICK = 0.1, 1.0


class Times(Struct, frozen=True):
    wall: float = 0.0
    computing: float = 0.0
    waiting: float = 0.0  # asleep or blocked. Without /proc, as on macOS, all time counts as this

    def computed_over(self, seconds: float) -> bool:
        """Work on many processors at once is not stopped before that much real time has passed too."""
        return min(self.wall, self.computing) > seconds or self.wall > _STARVED_FACTOR * seconds


def waiting_limit(seconds: float) -> float:
    """How long code may sleep or block, if it may compute for `seconds`."""
    return min(_WAITING_FACTOR * seconds, seconds + _MOST_EXTRA_WAITING)


class Clock:
    """Samples a process and its descendants. One that ends within a tick is never sampled."""

    def __init__(self, pid: int) -> None:
        self._pid, self._sampled_at = pid, time.monotonic()
        self._total, self._processor_seconds = Times(), 0.0
        self._step_began: Times | None = None

    @property
    def used(self) -> float:
        """The seconds spent computing or waiting, up to the last sample."""
        return self._total.computing + self._total.waiting

    def start_step(self) -> None:
        self._step_began = None

    def step(self) -> Times:
        """The times since the first sample after `start_step`, so no step pays for the one before."""
        began, elapsed = self._step_began, time.monotonic() - self._sampled_at
        length = self._total.wall - began.wall if began else 0.0
        if elapsed > min(_SHORTEST_TICK + length / 20, _LONGEST_TICK):
            self._sample(elapsed)
            self._step_began = began or self._total
        if not began:
            return Times()
        now = self._total
        return Times(now.wall - began.wall, now.computing - began.computing, now.waiting - began.waiting)

    def _sample(self, elapsed: float) -> None:
        members = family(self._pid)
        seconds = sum(map(_processor_ticks, members.values())) / os.sysconf("SC_CLK_TCK")
        computed = max(0.0, seconds - self._processor_seconds)
        # If Greenroom itself was held up, the process may have been waiting for it to read.
        watched = min(elapsed, 2 * _LONGEST_TICK)
        waited = 0.0 if any(map(_is_runnable, members)) else max(0.0, watched - computed)
        total = self._total
        self._total = Times(total.wall + elapsed, total.computing + computed, total.waiting + waited)
        self._sampled_at, self._processor_seconds = self._sampled_at + elapsed, seconds


def _processor_ticks(fields: Fields) -> int:
    """Its own, and those of its children that have ended."""
    return sum(map(int, fields[11:15]))


def _is_runnable(pid: int) -> bool:
    try:
        threads = list(Path(f"/proc/{pid}/task").iterdir())
    except OSError:  # it has ended
        return False
    return any(stat_fields(str(thread))[:1] == [b"R"] for thread in threads)
