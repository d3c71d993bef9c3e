"""A run's tool calls, and how far each has come."""

from collections import defaultdict
from collections.abc import Iterable

from ..tools.base import ToolSpec
from .events import ToolCall, ToolDone

ALLOW, DENY = "Allow", "Deny"


class ToolWork:
    def __init__(self, specs: Iterable[ToolSpec]) -> None:
        self.specs = {spec.name: spec for spec in specs}  # those that the team names
        self.unapproved: dict[str, ToolCall] = {}
        self.open: dict[str, ToolCall] = {}
        self.started: set[str] = set()
        self.done: dict[str, ToolDone] = {}
        self.executed: set[str] = set()  # the tools that have worked
        self._keys_in: dict[str, list[str]] = defaultdict(list)

    def request(self, call: ToolCall, asks_first: bool) -> None:
        (self.unapproved if asks_first else self.open)[call.key] = call
        self._keys_in[call.turn].append(call.key)

    def decide(self, key: str) -> None:
        """Open a call that the user has allowed or denied. Either way, the runner closes it."""
        if call := self.unapproved.pop(key, None):
            self.open[key] = call

    def finish(self, done: ToolDone) -> None:
        self.done[done.key] = done
        del self.open[done.key]
        if not (done.output.failed or done.output.denied):
            self.executed.add(done.tool)

    def done_in(self, turn_key: str) -> list[ToolDone]:
        """Return the finished calls of a turn in the order called, which timing cannot change."""
        return [self.done[key] for key in self._keys_in[turn_key] if key in self.done]
