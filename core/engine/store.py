"""What the engine needs from storage."""

from collections.abc import Sequence
from contextlib import ExitStack
from typing import TYPE_CHECKING, Protocol

from msgspec import Struct

if TYPE_CHECKING:  # listing chats needs no events, and starts sooner without them
    from ..log.events import Event

LOCAL = "local"  # the owner of what the command line and the Python API make


class ChatInfo(Struct, frozen=True):
    id: str
    owner: str
    title: str
    listed: bool = True  # the chats of a comparison or a benchmark are opened from there
    status: str = "unfinished"  # else "paused", "failed", "waiting", or the status of the latest result
    updated: float = 0.0
    imported: float = 0.0  # when, if it came from a file
    parent: str = ""  # the chat that it was forked from


class Store(Protocol):
    def save(self, chat: ChatInfo, position: int, events: Sequence["Event"]) -> None:
        """Append all of the events or none. The first ones create the chat."""

    def events(self, chat_id: str, start: int = 0) -> list["Event"]: ...

    def secrets(self, chat_id: str) -> dict[str, str]:
        """Return the chat's credentials by their masks. They are stored apart from its events."""

    def save_secrets(self, chat_id: str, secrets: dict[str, str]) -> None: ...

    def info(self, chat_id: str) -> ChatInfo | None: ...

    def recent(self, owners: Sequence[str] | None = None, limit: int | None = None) -> list[ChatInfo]:
        """Return the listed chats, newest first. Without `owners`, everyone's."""

    def count(self, owner: str | None = None) -> int:
        """Count the chats, unlisted ones too. Without `owner`, everyone's."""

    def rename(self, chat_id: str, title: str) -> None: ...

    def delete(self, chat_id: str) -> None:
        """Delete the chat for good. Raises InputError if it has a writer."""

    def hold(self, chat_id: str) -> ExitStack:
        """Become the chat's only writer until the result is closed. Raises InputError if it has one."""
