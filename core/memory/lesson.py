"""A lesson, and what memory needs of the place that keeps it."""

from collections.abc import Callable, Collection
from typing import Protocol

from msgspec import Struct


class Lesson(Struct, frozen=True):
    id: int
    owner: str
    text: str
    task: str = ""
    evidence: str = ""
    importance: float = 1.0  # from 0 to 1
    standing: bool = False  # the owner's own note: always recalled, never fades
    edited: bool = False  # the owner chose this wording, so a merge keeps it
    helped: int = 0
    failed: int = 0
    created: float = 0.0  # seconds since the epoch
    scope: str = ""  # the project or the code that its task was about


class Record(Struct, frozen=True):
    lesson: Lesson
    vectors: bytes = b""  # the task's, then the text's, as float32; empty until they are needed


class Store(Protocol):
    """Each call is atomic, and sees one owner's lessons only. An id is never used twice."""

    def read(self, owner: str, **equal: object) -> list[Record]:
        """Return the lessons whose fields have these values, the oldest first."""

    def add(self, record: Record) -> Lesson:
        """Store the record, and return its lesson with its new id."""

    def change(self, owner: str, ids: Collection[int], to: Callable[[Record], Record | None]) -> list[Lesson]:
        """Replace each record, or delete it for None. Returns those that remain."""

    def trim(self, owner: str, keep: int) -> None:
        """Delete the least important lessons, oldest first, beyond `keep`. Standing notes are left alone."""

    def clear(self, owner: str) -> None: ...
