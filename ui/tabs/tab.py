"""What every action starts from: the site, the visitor, and the chats and folders that are the visitor's."""

from collections import deque
from collections.abc import Sequence
from functools import lru_cache

from ...core.bench.benchmark import Benchmark
from ...core.bench.benchmarks import Benchmarks
from ...core.coding.applying import folder_of
from ...core.coding.request import check_count
from ...core.engine.chat import Chat
from ...core.engine.service import Service
from ...core.engine.store import ChatInfo
from ...core.errors import InputError
from ...core.phrases import phrase
from ...core.workspace.files import File, read_attachment
from ...storage.database import Database
from ..hosting.quotas import Quotas
from ..hosting.terms import Terms
from ..hosting.visitor import Visitor
from ..server.actions import Upload
from .team_menu import Teams


class Site:
    """What all visitors share."""

    def __init__(
        self, service: Service, database: Database, benchmarks: Benchmarks, quotas: Quotas, terms: Terms
    ) -> None:
        self.service, self.database, self.benchmarks = service, database, benchmarks
        self.quotas, self.terms = quotas, terms
        # The service forgets a chat that nobody holds: its log would be read again at every look.
        self.keep_open = lru_cache(256)(lambda chat: None)
        self.started: deque[Benchmark] = deque(maxlen=16)  # held, as why one failed is not stored


class Tab:
    """It is made for one call of one visitor. Each public method of a subclass is an action."""

    def __init__(self, site: Site, visitor: Visitor) -> None:
        self._site, self._visitor = site, visitor
        self._service, self._database = site.service, site.database
        self._teams = Teams(site.service.resources, site.database, visitor.owner)

    def _read(self, id: str) -> Chat:
        """Open a chat to look at it."""
        chat = self._service.chat(id, self._visitor.owners)
        self._site.keep_open(chat)
        return chat

    def _steer(self, id: str) -> Chat:
        """Open a chat to run a fork of it. For a project, that reads a folder and runs a command."""
        self._folder(folder_of(chat := self._read(id)))
        return chat

    def _join(self, id: str) -> Chat:
        """Open a chat to change it."""
        check_changeable((chat := self._steer(id)).info)
        return chat

    def _folders(self) -> list[str]:
        return list(map(str, self._site.terms.projects)) if self._visitor.local else []

    def _folder(self, name: str) -> str | None:
        """Return the folder, or None for no name. Raises InputError if it is not the visitor's to use."""
        if name and name not in self._folders():
            raise InputError(phrase("project.not_offered"))
        return name or None


def check_changeable(chat: ChatInfo) -> None:
    """Refuse a benchmark's chat, since a change would spoil the measurement."""
    if not chat.listed:
        raise InputError(phrase("chat.read_only"))


def attachments(uploads: Sequence[Upload]) -> list[File]:
    """Read the uploads, after counting them: one call has room for a million."""
    check_count(len(uploads))
    return [read_attachment(upload.name, upload.data) for upload in uploads]
