"""A server's own tool call, put together from its fragments."""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from ..calls.writing import as_json


class Function(Struct):
    name: str | None = None
    arguments: Any = None  # a piece of JSON text, or from a few servers the object itself


class Fragment(Struct):
    index: int | None = None
    id: str | None = None
    function: Function | None = None


class NativeCall:
    """The first call of a reply. Any other was made without knowing its result, and is dropped."""

    def __init__(self) -> None:
        self.name = ""
        self.arguments = ""
        self._index: int | None = None
        self._id: str | None = None
        self._over = False

    def add(self, fragments: Sequence[Fragment]) -> None:
        for position, fragment in enumerate(fragments):
            index = position if fragment.index is None else fragment.index
            if self._index is None:
                self._index, self._id = index, fragment.id
            if index == self._index and (function := fragment.function):
                # Some servers give every call the same index, and begin the next with a new id.
                self._over |= bool(function.name and fragment.id and fragment.id != self._id)
                if not self._over:
                    self._extend(function)

    def _extend(self, function: Function) -> None:
        self.name = self.name or function.name or ""
        if piece := function.arguments:
            self.arguments += piece if isinstance(piece, str) else as_json(piece)
