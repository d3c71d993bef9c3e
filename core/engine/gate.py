"""What decides whether a run may start, and when. A server for strangers has its own."""

from contextlib import AbstractContextManager, nullcontext
from threading import Event as Flag

from ..log.team import Team
from .store import ChatInfo


class Gate:
    """This one lets everything through at once."""

    def admit(self, chat: ChatInfo, team: Team) -> None:
        """Raise InputError to refuse a run that is about to start or resume. Nothing is stored yet."""

    def turn(self, chat: ChatInfo, cancel: Flag) -> AbstractContextManager[object]:
        """Return what is held while the run works. Entering waits for a free place, or for `cancel`."""
        return nullcontext()

    def place(self, chat_id: str) -> int | None:
        """Return the chat's place in the queue, from 1."""
        return None
