"""A visitor's chats, as every tab reaches them."""

from functools import lru_cache

from ...core.coding.applying import folder_of
from ...core.engine.chat import Chat
from ...core.engine.service import Service
from ...core.engine.store import ChatInfo
from ...core.errors import InputError
from ...core.phrases import phrase
from ..hosting.visitor import Visitor
from .projects import Projects

KEPT_OPEN = 256


class Chats:
    def __init__(self, service: Service, projects: Projects) -> None:
        self.service, self.projects = service, projects
        # The service forgets a chat that nobody holds: its log would be read again at every look.
        self.keep = lru_cache(KEPT_OPEN)(lambda chat: None)

    def read(self, visitor: Visitor, id: str) -> Chat:
        chat = self.service.chat(id, visitor.owners)
        self.keep(chat)
        return chat

    def steer(self, visitor: Visitor, id: str) -> Chat:
        """To run something in it or in a fork. For a project, that reads a folder and runs a command."""
        chat = self.read(visitor, id)
        self.projects.require(visitor, folder_of(chat))
        return chat

    def join(self, visitor: Visitor, id: str) -> Chat:
        chat = self.steer(visitor, id)
        check_changeable(chat.info)
        return chat


def check_changeable(chat: ChatInfo) -> None:
    """A change to a chat that is scored would spoil the measurement."""
    if not chat.listed:
        raise InputError(phrase("chat.read_only"))
