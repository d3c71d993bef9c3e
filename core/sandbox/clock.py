"""Measures the time that a process spends computing and waiting. Queueing for a processor is neither."""

import os
import time
from pathlib import Path

from .inside.family import family, stat_fields

_STARVED_FACTOR = 200  # so that a limit ends even where the system counts no processor time
_SHORTEST_TICK, _LONGEST_TICK = 0.1, 1.0


class Clock:
    """Samples a process and its descendants. Without /proc, as on macOS, all time counts as waiting."""

    def __init__(self, pid: int) -> None:
        self._pid, self._sampled_at, self._processor_seconds = pid, time.monotonic(), 0.0
        self.used = 0.0  # seconds of computing and waiting, in all steps
        self.start_step()

    def start_step(self) -> None:
        """Reset the step's times. They count from the next sample, so no step pays for the one before."""
        self.wall = self.computing = self.waiting = 0.0
        self._is_counting = False

    def computed_over(self, seconds: float) -> bool:
        """Whether the step is over that limit, in both processor time and real time."""
        return min(self.wall, self.computing) > seconds or self.wall > _STARVED_FACTOR * seconds

    def sample(self) -> None:
        """Update the times, if a tick has passed. Ticks get longer as a step goes on."""
        elapsed = time.monotonic() - self._sampled_at
        if elapsed < min(_SHORTEST_TICK + self.wall / 20, _LONGEST_TICK):
            return
        members = family(self._pid)
        # These fields hold a process's own time, and that of its children that have ended.
        ticks = sum(int(field) for fields in members.values() for field in fields[11:15])
        seconds = ticks / os.sysconf("SC_CLK_TCK")
        computed = max(0.0, seconds - self._processor_seconds)
        # If Greenroom itself was held up, the process may have been waiting for it to read.
        watched = min(elapsed, 2 * _LONGEST_TICK)
        waited = 0.0 if any(map(_is_runnable, members)) else max(0.0, watched - computed)
        self._sampled_at, self._processor_seconds = self._sampled_at + elapsed, seconds
        self.used += computed + waited
        if self._is_counting:
            self.wall += elapsed
            self.computing += computed
            self.waiting += waited
        self._is_counting = True


def _is_runnable(pid: int) -> bool:
    try:
        return any(stat_fields(str(thread))[:1] == [b"R"] for thread in Path(f"/proc/{pid}/task").iterdir())
    except OSError:  # it has ended
        return False
