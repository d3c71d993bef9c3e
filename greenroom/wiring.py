"""Settings in, a working service out."""

from threading import Lock

import platformdirs

from .core.checks.run import Checker
from .core.engine.runner import Resources
from .core.engine.service import Service
from .core.memory.embedder import Embedder
from .core.memory.memory import Memory
from .core.models.base import Model
from .core.models.local import LocalModel
from .core.models.retry import Retrying
from .core.models.server import ServerModel
from .settings import Settings
from .storage.chats import ChatStore
from .storage.database import Database
from .storage.lessons import LessonStore


class Models:
    """One copy of each model, for all agents and visitors."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._made: dict[str | None, Model] = {}
        self._lock = Lock()
        self(None)  # refuses a malformed address now, not in the middle of a run

    def __call__(self, name: str | None) -> Model:
        name = self._settings.model or name
        with self._lock:
            if name not in self._made:
                self._made[name] = self._make(name)
            return self._made[name]

    def _make(self, name: str | None) -> Model:
        settings = self._settings
        if settings.base_url:
            return Retrying(
                ServerModel(settings.base_url, name, api_key=settings.api_key, window=settings.window)
            )
        return LocalModel(
            name, precision=settings.precision, cache_dir=platformdirs.user_cache_path("greenroom")
        )


def build_service(settings: Settings, database: Database) -> Service:
    memory = None if settings.no_memory else Memory(LessonStore(database), Embedder())
    identity = f"{settings.model} {settings.base_url} {settings.precision}"
    resources = Resources(Models(settings), Checker(settings.unsandboxed), memory, identity)
    return Service(ChatStore(database), resources)
