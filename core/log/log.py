"""A chat: an append-only list of events, folded as it grows."""

import time
from collections.abc import Callable, Iterable, Sequence
from threading import RLock

from msgspec.structs import replace

from ..models.base import Usage
from .events import Asked, Called, Event, Said, Started, ToolDone
from .registry import Registry
from .run import Run
from .secrets import Secrets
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
        self.earlier_seconds: list[float] = []  # of each run before the last
        self.files: dict[str, bytes] = {}  # what the user attached or pasted, and what tools wrote

    def append(self, *events: Event) -> None:
        """Store the events, all or none, and only then believe them."""
        with self.lock:
            stamped = [replace(event, at=time.time()) for event in events]
            self.save(len(self.events), stamped)
            self.fold(stamped)

    def fold(self, events: Iterable[Event]) -> None:
        for event in events:
            self._advance(event)
            match event:
                case Said():
                    self.messages.append(event)
                    if event.source == USER:
                        self.user_messages.append(event)
                case Asked():
                    self.heard |= {
                        ask.key: (len(self.messages), len(self.user_messages)) for ask in event.asks
                    }
                case Called():
                    self.usage += event.completion.usage
                    self.dollars += event.completion.dollars
                case ToolDone():
                    self.files |= event.output.files
            self.events.append(event)

    def _advance(self, event: Event) -> None:
        previous = self.run if self.events else None
        known = previous.state.attachments if previous else {}
        if isinstance(event, Started):
            self.earlier_seconds += [previous.seconds] if previous else []
            self.run = Run(event, previous, self._registry, self.secrets)
        else:
            self.run.apply(event)
        if (given := self.run.state.attachments) is not known:
            self.files |= {name: data for name, data in given.items() if known.get(name) != data}


def last_run(events: Iterable[Event], registry: Registry) -> Run:
    """As these events leave it. Nothing is stored."""
    log = Log(lambda position, events: None, registry)
    log.fold(events)
    return log.run
