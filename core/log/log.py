"""A chat: an append-only list of events, folded as it grows."""

import time
from collections.abc import Callable, Iterable, Sequence
from threading import RLock

from msgspec.structs import replace

from ..models.base import Usage
from .events import Asked, Called, Event, Reopened, Said, Started, ToolDone
from .registry import Registry
from .run import Run
from .secrets import Secrets
from .stopping import note_firings
from .team import USER

Save = Callable[[int, Sequence[Event]], None]


class Log:
    """`events` and `messages` only grow, so anyone may read them. Hold `lock` to read `run`."""

    run: Run

    def __init__(self, save: Save, registry: Registry) -> None:
        self.save = save
        self._registry = registry
        self.lock = RLock()
        self.events: list[Event] = []
        self.secrets = Secrets(self.events)
        self.messages: list[Said] = []
        self.user_messages: list[Said] = []
        self.heard: dict[str, tuple[int, int]] = {}  # the length of those two lists at each ask
        self.usage = Usage()
        self.dollars = 0.0
        self._seconds: list[float] = []  # of each run, when the chat last left it
        self._unfinished: Run | None = None  # an earlier run that only questions have followed
        self.files: dict[str, bytes] = {}  # what the user attached or pasted, and what tools wrote

    @property
    def last(self) -> Run | None:
        """The current run, or None before the chat's first message."""
        return self.run if self.events else None

    @property
    def earlier_seconds(self) -> list[float]:
        """The active time of each run but the current one."""
        return [seconds for number, seconds in enumerate(self._seconds) if number != self.run.number]

    @property
    def set_aside(self) -> Run | None:
        """The stopped run that can be resumed, now that the questions after it have been answered."""
        return self._unfinished if self.run.ended and self._only_asks(self.run) else None

    def append(self, *events: Event) -> None:
        """Store the events, all or none, and only then fold them in."""
        with self.lock:
            stamped = [replace(event, at=time.time()) for event in events]
            self.save(len(self.events), stamped)
            self.fold(stamped)

    def fold(self, events: Iterable[Event]) -> None:
        for event in events:
            self._advance(event)
            match event:
                case Said():
                    note_firings(self.run, event)
                    self.messages.append(event)
                    if event.source == USER:
                        self.user_messages.append(event)
                case Asked():
                    for ask in event.asks:
                        self.heard[ask.key] = len(self.messages), len(self.user_messages)
                case Called():
                    self.usage += event.completion.usage
                    self.dollars += event.completion.dollars
                case ToolDone():
                    self.files |= event.output.files
            self.events.append(event)

    def _advance(self, event: Event) -> None:
        previous = self.last
        known = previous.state.attachments if previous else {}
        if previous and isinstance(event, Started | Reopened):
            self._seconds[previous.number] = previous.seconds
            if self._unfinished and self._only_asks(previous):
                # The user may have corrected the task, which matters if it is resumed.
                self._unfinished.messages += (said for said in previous.messages if said.source == USER)
            elif isinstance(event, Started):
                is_over = previous.ended or (previous.stopped and previous.stopped.refused)
                self._unfinished = None if is_over else previous
        if isinstance(event, Started):
            self.run = Run(event, previous, self._registry, self.secrets)
            self.run.number = len(self._seconds)
            self._seconds.append(0.0)
        elif isinstance(event, Reopened):
            if not (self._unfinished and self._unfinished.number == event.run):
                raise LookupError(f"Run {event.run} was not set aside.")
            self._unfinished.model = self.run.model
            self.run, self._unfinished = self._unfinished, None
        else:
            self.run.apply(event)
        if (given := self.run.state.attachments) is not known:
            self.files |= {name: data for name, data in given.items() if known.get(name) != data}

    def _only_asks(self, run: Run) -> bool:
        """Whether the run is a question after the unfinished one, so that resuming loses nothing."""
        if not self._unfinished or _files_of(run) != _files_of(self._unfinished):
            return False
        return run.state.task_info.only_words and (run.is_question or not run.state.task_info.changes_work)


def _files_of(run: Run) -> tuple[object, ...]:
    """Return what the user has given a run. A folder counts as the same after its files have changed."""
    task = run.state.task_info
    return run.state.attachments, task.on_disk and task.scope


def last_run(events: Iterable[Event], registry: Registry) -> Run:
    """Return the run as these events leave it. Nothing is stored."""
    log = Log(lambda position, events: None, registry)
    log.fold(events)
    return log.run


def positions_by_run(events: Sequence[Event]) -> list[list[int]]:
    """Return where each run's events are. A run that was set aside goes on after the question's."""
    runs: list[list[int]] = []
    current: list[int] = []
    for position, event in enumerate(events):
        if isinstance(event, Reopened):
            current = runs[event.run]
            continue
        if isinstance(event, Started):
            runs.append(current := [])
        current.append(position)
    return runs
