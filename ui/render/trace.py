"""A chat's log as timelines: a fold that says what happened when, and leaves the details in the log."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, cast

from ...core.coding.events import Checked, Probed, version_in
from ...core.engine.imported import IMPORTED
from ...core.engine.model_call import STOPPED
from ...core.log.events import (
    Answered,
    Ask,
    Asked,
    Called,
    Chosen,
    Continued,
    Event,
    Failed,
    Progress,
    Routed,
    Said,
    Started,
    Stopped,
    StopRequested,
    ToolCall,
    ToolDone,
    Turn,
)
from ...core.log.log import positions_by_run
from ...core.log.team import USER
from ...core.models.base import Usage
from ...core.workspace.workspace import digest
from ..languages.language import speech


class Stretch(NamedTuple):
    kind: Literal["model", "tool"]
    start: float
    end: float


class Step(NamedTuple):
    event: Event
    ask: Ask | None = None


@dataclass
class Span:
    """A turn, or what happened outside any: a private ask, or checks. Times are active seconds."""

    agent: str  # empty for checks
    label: str
    start: float
    end: float
    turn: Turn | None = None
    open: bool = True
    usage: Usage = field(default_factory=Usage)
    errors: int = 0
    steps: list[Step] = field(default_factory=list)  # only ever appended to
    stretches: list[Stretch] = field(default_factory=list)


class Timeline:
    """One run."""

    def __init__(self, started: Started) -> None:
        self.started = started
        self.team = started.team
        self.task = ""
        self.imported = False
        self.stopped: Stopped | None = None
        self.spans: list[Span] = []
        self.usage = Usage()
        self.seconds = 0.0
        self._ticked: float | None = None  # None while the run rests
        self._asks: dict[str, Ask] = {}
        self._by_key: dict[str, Span] = {}  # of a turn, an ask or a tool call
        self._by_version: dict[str, Span] = {}

    def tick(self, now: float) -> None:
        if self._ticked is not None:
            self.seconds += max(0.0, now - self._ticked)
            self._ticked = now

    def apply(self, event: Event) -> None:
        if isinstance(event, Said) and event.source == USER:
            self.task = self.task or (speech(event.text) if version_in(event) else event.text)
            self.imported |= IMPORTED in event.notes
            return
        before = self.seconds
        if not isinstance(event, Continued | Chosen | StopRequested):
            self.tick(event.at)
        match event:
            case Continued():
                self._ticked, self.stopped = event.at, None
            case Stopped():
                self._ticked, self.stopped = None, event
            case Routed():
                self.team = event.team
            case Turn() | Progress():
                for turn in event.turns if isinstance(event, Progress) else [event]:
                    self._by_key[turn.key] = self._begin(turn.agent, turn.subtask, self.seconds, turn)
            case Asked():
                for ask in event.asks:
                    self._asks[ask.key] = ask
                    span = self._by_key.get(ask.turn) or self._by_key.get(ask.key)
                    self._by_key[ask.key] = span or self._begin(ask.agent, ask.label, self.seconds)
            case Called():
                span = self._add(self._by_key[event.key], event, self._asks[event.key])
                span.stretches.append(Stretch("model", max(span.start, span.end - event.seconds), span.end))
                span.usage += event.completion.usage
                self.usage += event.completion.usage
            case Answered():
                span = self._by_key[event.key]
                span.open = span.turn is not None
                if version := version_in(event):
                    self._by_version[digest(version)] = span
            case Failed():
                span, ask = self._by_key[event.key], self._asks[event.key]
                recorded = any(step.ask is ask for step in span.steps)
                self._add(span, event, None if recorded else ask).errors += event.error != STOPPED
            case ToolCall():
                self._by_key[event.key] = self._add(self._by_key[event.turn], event)
            case ToolDone():
                span = self._add(self._by_key[event.key], event)
                span.stretches.append(Stretch("tool", max(span.start, span.end - event.seconds), span.end))
                span.errors += event.output.failed
            case Checked() | Probed():
                span = self._add(self._checking(digest(event.version), before), event)
                span.stretches.append(Stretch("tool", before, self.seconds))  # checks record no time
            case Said():
                span = self._add(self._by_key[event.key], event)
                span.open = False
                span.errors += bool(event.failure)

    def _begin(self, agent: str, label: str, start: float, turn: Turn | None = None) -> Span:
        self.spans.append(Span(agent, label, start, start, turn))
        return self.spans[-1]

    def _add(self, span: Span, event: Event, ask: Ask | None = None) -> Span:
        span.steps.append(Step(event, ask))
        span.end = self.seconds
        return span

    def _checking(self, version: str, start: float) -> Span:
        """Return the span for a check: the turn that wrote the code, or the latest turn, or a new one."""
        for span in self._by_version.get(version), *self.spans[-1:]:
            if span and span.open:
                return span
        span = self._begin("", "", start)
        span.open = False
        return span


def timelines(events: Sequence[Event]) -> list[Timeline]:
    runs: list[Timeline] = []
    for start, *rest in positions_by_run(events):
        runs.append(Timeline(cast(Started, events[start])))
        for position in rest:
            runs[-1].apply(events[position])
    return runs
