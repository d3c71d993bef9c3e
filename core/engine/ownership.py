"""Finding a stored thing for those who may see it."""

from collections.abc import Callable, Sequence
from typing import Protocol, TypeVar

from ..errors import InputError
from ..phrases import phrase, word
from ..text import gist


class HasOwner(Protocol):
    @property
    def owner(self) -> str: ...


Info = TypeVar("Info", bound=HasOwner)


def owned(find: Callable[[str], Info | None], id: str, owners: Sequence[str] | None, noun: str) -> Info:
    """Find a record or raise InputError. With `owners`, anyone else's counts as missing."""
    info = find(id) if id.isalnum() else None
    if info is None or (owners is not None and info.owner not in owners):
        raise InputError(phrase("chat.no_such", noun=word(noun), id=gist(id, 40)))
    return info
