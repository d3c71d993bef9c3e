"""All the chats of a process. Each is open once, however many watch it."""

import secrets
import time
from collections.abc import Callable, Sequence
from threading import RLock
from typing import Protocol, TypeVar
from weakref import WeakValueDictionary

from ..errors import InputError
from ..log.events import Event
from ..phrases import phrase, word
from ..text import gist
from .chat import Chat
from .imported import is_imported
from .resources import Resources
from .store import LOCAL, ChatInfo, Store
from .user_message import as_title


class HasOwner(Protocol):
    @property
    def owner(self) -> str: ...


Info = TypeVar("Info", bound=HasOwner)


class Service:
    def __init__(
        self, store: Store, resources: Resources, release: Callable[[], object] = lambda: None
    ) -> None:
        self._release = release  # of what the resources hold
        self.store = store
        self.resources = resources
        self._chats: WeakValueDictionary[str, Chat] = WeakValueDictionary()  # a running thread holds its chat
        self._lock = RLock()

    def new_chat(self, title: str, owner: str = LOCAL, *, listed: bool = True) -> Chat:
        """Make a chat. Its first message stores it and cuts its title, so a refused one leaves nothing."""
        return self._open(ChatInfo(new_id(), owner, title, listed))

    def copy_of(self, events: Sequence[Event], title: str, owner: str = LOCAL, parent: str = "") -> Chat:
        """Make a chat that begins with these events, keeping their times."""
        chat = self._open(ChatInfo(new_id(), owner, as_title(title) if events else title, parent=parent))
        if events:
            chat.log.fold(events)
            if is_imported(chat.log.run) and not chat.log.run.ended:
                raise InputError(phrase("chat.imported_run_is_closed"))
            self.store.save(chat.info, 0, events)
        return chat

    def adopt(
        self, events: Sequence[Event], title: str, owner: str, updated: float = 0.0, *, listed: bool = True
    ) -> ChatInfo:
        """Store what `as_imported` returned. Without `updated`, it is the owner's newest chat."""
        now, title = time.time(), as_title(title) or "Untitled"
        info = ChatInfo(new_id(), owner, title, listed, updated=min(updated, now), imported=now)
        self.store.save(info, 0, events)
        return info

    def chat(self, chat_id: str, owners: Sequence[str] | None = None) -> Chat:
        info = self.info(chat_id, owners)
        chat = self._open(info)
        chat.info = info  # it may have been renamed, and by another process
        chat.refresh()
        return chat

    def info(self, chat_id: str, owners: Sequence[str] | None = None) -> ChatInfo:
        return owned(self.store.info, chat_id, owners, "chat")

    def running(self) -> set[str]:
        """Return the ids of the chats that are at work in this process."""
        with self._lock:
            return {chat.id for chat in self._chats.values() if chat.running}

    def rename(self, chat_id: str, title: str) -> None:
        if not (title := as_title(title)):
            raise InputError(phrase("chat.title_empty"))
        self.store.rename(self.info(chat_id).id, title)

    def delete(self, chat_id: str) -> None:
        """Stop the chat's run and delete it. Raises InputError if another process is running it."""
        chat = self._open(self.info(chat_id))  # its log is not read, so a damaged chat can go too
        chat.pause()
        chat.wait()
        self.store.delete(chat_id)

    def close(self) -> None:
        """Pause every run, which leaves each resumable."""
        with self._lock:
            chats = list(self._chats.values())
        for chat in chats:
            chat.pause()
        for chat in chats:
            chat.wait()
        self._release()

    def _open(self, info: ChatInfo) -> Chat:
        with self._lock:
            return self._chats.setdefault(info.id, Chat(info, self.store, self.resources))


def owned(find: Callable[[str], Info | None], id: str, owners: Sequence[str] | None, noun: str) -> Info:
    """Find a record or raise InputError. With `owners`, anyone else's counts as missing."""
    info = find(id) if id.isalnum() else None
    if info is None or (owners is not None and info.owner not in owners):
        raise InputError(phrase("chat.no_such", noun=word(noun), id=gist(id, 40)))
    return info


def new_id() -> str:
    return secrets.token_hex(6)
