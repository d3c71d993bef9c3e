"""A server's own tool calls: as they are sent back, and as they are put together from fragments."""

from collections.abc import Sequence
from contextlib import suppress
from json import JSONDecoder
from typing import Any

from msgspec import Struct

from ..base import Message
from ..calls.writing import as_json


def on_the_wire(message: Message) -> dict[str, Any]:
    sent: dict[str, Any] = {"role": message.role, "content": message.content}
    if message.calls:
        sent["tool_calls"] = [
            {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}
            for call in message.calls
        ]
    return sent | {"tool_call_id": message.call_id} if message.call_id else sent


class Function(Struct):
    name: str | None = None
    arguments: Any = None  # a piece of JSON text, or from a few servers the object itself


class Fragment(Struct):
    index: int | None = None
    id: str | None = None
    function: Function | None = None


class NativeCall:
    def __init__(self, id: str | None) -> None:
        self.id, self.name, self.arguments = id, "", ""

    def extend(self, function: Function) -> None:
        self.name = self.name or function.name or ""
        if piece := function.arguments:
            self.arguments += piece if isinstance(piece, str) else as_json(piece)

    def unglued(self) -> list[str]:
        """Split the arguments of several calls that a server sent end to end as one."""
        parts, rest = [], self.arguments.strip()
        with suppress(ValueError, RecursionError):
            while rest[(end := JSONDecoder().raw_decode(rest)[1]) :].lstrip().startswith("{"):
                parts.append(rest[:end])
                rest = rest[end:].lstrip()
        return [*parts, rest] if rest else parts


class NativeCalls:
    def __init__(self) -> None:
        self.all: list[NativeCall] = []
        self._by_index: dict[int, NativeCall] = {}

    def add(self, fragments: Sequence[Fragment]) -> None:
        for position, fragment in enumerate(fragments):
            index, function = (
                position if fragment.index is None else fragment.index,
                fragment.function or Function(),
            )
            call = self._by_index.get(index)
            # Some servers give every call the same index, and begin the next with a new id.
            if call is None or (function.name and fragment.id and fragment.id != call.id):
                self.all.append(call := NativeCall(fragment.id))
                self._by_index[index] = call
            call.extend(function)
