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


class NativeCall(Struct):
    index: int
    id: str | None
    name: str = ""
    arguments: str = ""


def add_fragments(calls: list[NativeCall], fragments: Sequence[Fragment]) -> None:
    """Extend the call that each fragment belongs to, or begin a new one."""
    for position, fragment in enumerate(fragments):
        index = position if fragment.index is None else fragment.index
        function = fragment.function or Function()
        call = next((each for each in reversed(calls) if each.index == index), None)
        # Some servers give every call the same index, and begin the next with a new id.
        if call is None or (function.name and fragment.id and fragment.id != call.id):
            calls.append(call := NativeCall(index, fragment.id))
        call.name = call.name or function.name or ""
        if piece := function.arguments:
            call.arguments += piece if isinstance(piece, str) else as_json(piece)


def unglued(arguments: str) -> list[str]:
    """Split the arguments of several calls that a server sent end to end as one."""
    parts, rest = [], arguments.strip()
    with suppress(ValueError, RecursionError):
        while rest[(end := JSONDecoder().raw_decode(rest)[1]) :].lstrip().startswith("{"):
            parts.append(rest[:end])
            rest = rest[end:].lstrip()
    return [*parts, rest] if rest else parts
