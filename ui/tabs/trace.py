"""A chat's Trace view. It lists the latest turns, and sends a turn's details when they are opened."""

import time

from markupsafe import Markup

from ...core.errors import InputError
from ...core.json_files import indented
from ...core.phrases import phrase
from ..render.markup import render
from ..render.trace import timelines
from ..server.actions import Position, Reply
from .tab import Tab

PAGE = 100  # rows loaded at a time


class TraceView(Tab):
    def watch(self, id: str, start: Position | None = None, seen: Position | None = None) -> Reply:
        """The rows from `start` on, or at a first look the last page. Nothing if `seen` is all there is."""
        chat = self._read(id)
        running, events = chat.running, list(chat.log.events)
        if seen == len(events) and not running:
            return {}
        runs = timelines(events)
        at_work = running and not runs[-1].stopped
        if at_work:
            runs[-1].tick(time.time())
        frame = render("trace.frame") if start is None else ""
        if start is None:
            start = max(0, sum(len(run.spans) for run in runs) - PAGE)
        parts, first = [], 0
        for number, run in enumerate(runs, 1):
            if first >= start or first + len(run.spans) > start:
                rows = list(enumerate(run.spans, first))[max(0, start - first) :]
                parts.append(render("trace.timeline", number, run, rows, at_work and run is runs[-1]))
            first += len(run.spans)
        return {
            "frame": frame,
            "html": Markup().join(parts),
            "start": start,
            "earlier": max(0, start - PAGE),
            "seen": None if running else len(events),
            "running": running,
        }

    def steps(self, id: str, row: Position, start: Position = 0) -> Reply:
        """What a row's agent was sent and what came of it, leaving out the first `start` steps."""
        events = list(self._read(id).log.events)
        spans = [span for run in timelines(events) for span in run.spans]
        if row >= len(spans):
            raise InputError(phrase("chat.no_such_turn"))
        return {"html": render("trace.steps", spans[row].steps[start:], indented)}
