"""A run's tool calls, and how far each has come."""

from collections import defaultdict
from collections.abc import Iterable

from ..tools.base import ToolSpec
from .events import Chosen, Continued, Event, ToolCall, ToolDone, ToolStarted

ALLOW, DENY = "Allow", "Deny"


class ToolWork:
    def __init__(self, specs: Iterable[ToolSpec], ask_first: Iterable[str]) -> None:
        self.specs = {spec.name: spec for spec in specs}  # those that the team names
        self.ask_first = {*ask_first, *(name for name, spec in self.specs.items() if spec.approval)}
        self.unapproved: dict[str, ToolCall] = {}
        self.open: dict[str, ToolCall] = {}
        self.started: set[str] = set()
        self.done: dict[str, ToolDone] = {}
        self.executed: set[str] = set()  # the tools that have worked
        self._keys_in: dict[str, list[str]] = defaultdict(list)

    def request(self, call: ToolCall, needs_approval: bool) -> None:
        (self.unapproved if needs_approval else self.open)[call.key] = call
        self._keys_in[call.turn].append(call.key)

    def apply(self, event: Event) -> None:
        match event:
            case Continued():
                self.ask_first.update(event.approve)
            case Chosen(key=key) if key in self.unapproved:  # allowed or denied, the runner closes it
                self.open[key] = self.unapproved.pop(key)
            case ToolStarted():
                self.started.add(event.key)
            case ToolDone(output=output):
                self.done[event.key] = event
                del self.open[event.key]
                if not (output.failed or output.denied):
                    self.executed.add(event.tool)

    def done_in(self, turn_key: str) -> list[ToolDone]:
        """Return the finished calls of a turn in the order called, which timing cannot change."""
        return [self.done[key] for key in self._keys_in[turn_key] if key in self.done]
