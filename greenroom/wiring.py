"""Builds the service, with its models, tools and storage, from the settings."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from importlib.util import find_spec
from threading import Lock
from typing import Any

import platformdirs
from msgspec.structs import fields, replace

from .core.breaker import Breaker
from .core.engine.resources import Resources
from .core.engine.service import Service
from .core.log.registry import Plugin, Registry
from .core.memory.embedder import Embedder
from .core.memory.memory import Memory
from .core.models.base import Model
from .core.models.local import LocalModel
from .core.models.retry import Retrying
from .core.models.server import ServerModel
from .core.sandbox.commands.sandbox import CommandSandbox
from .core.sandbox.sandbox import Sandbox
from .core.tools.builtin import builtin_tools
from .model_menu import Entry, read_menu
from .plugins import built_in, installed, tools_plugin
from .settings import Settings
from .storage.chats import ChatStore
from .storage.database import Database
from .storage.lessons import LessonStore
from .toolbox import open_toolbox


class Models:
    """One copy of each model, for all agents and visitors."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._menu = read_menu(settings.model_menu) if settings.model_menu else {}
        self._made: dict[str | None, Model] = {}
        self._lock = Lock()
        self._host: Callable[[LocalModel], Model] = lambda model: model
        if os.environ.get("SPACES_ZERO_GPU", "").lower() in ("1", "t", "true"):
            from .zerogpu import ZeroGpuModel  # such a Space does not start without this import

            self._host = ZeroGpuModel
        for name in (None, *self.menu):
            self(name)  # refuses a malformed address now, not in the middle of a run

    @property
    def menu(self) -> tuple[str, ...]:
        """The names to choose from. `--model` leaves no choice."""
        return () if self._settings.model else tuple(self._menu)

    @property
    def identity(self) -> str:
        """Describe the settings that choose the models. A new setting at its default changes nothing."""
        names = "model", "base_url", "precision", "reasoning", "style", "max_tokens", "token_budget"
        chosen = {name: value for name, value in _without_defaults(self._settings).items() if name in names}
        return repr([chosen, *map(_without_defaults, self._menu.values())])

    def __call__(self, name: str | None) -> Model:
        name = self._settings.model or name or next(iter(self._menu), None)
        with self._lock:
            if name not in self._made:
                self._made[name] = self._make(name)
            return self._made[name]

    def _make(self, name: str | None) -> Model:
        source: Entry | Settings = self._settings
        if name in self._menu:
            source = entry = self._menu[name]
            name = entry.id or name
        reasoning = source.reasoning or self._settings.reasoning
        if source.base_url:
            server = ServerModel(
                source.base_url, name, api_key=source.api_key, window=source.window, reasoning=reasoning
            )
            return Retrying(server, Breaker(server.address, cooldown=15))
        precision = source.precision or self._settings.precision
        cache = platformdirs.user_cache_path("greenroom")
        return self._host(
            LocalModel(name, precision=precision, cache_dir=cache, window=source.window, reasoning=reasoning)
        )


def _without_defaults(record: Settings | Entry) -> dict[str, object]:
    return {f.name: getattr(record, f.name) for f in fields(record) if getattr(record, f.name) != f.default}


def build_service(
    settings: Settings,
    database: Database,
    plugins: Iterable[Plugin] = (),
    functions: Iterable[Callable[..., Any]] = (),
) -> Service:
    models = Models(settings)
    is_local = not isinstance(models(None), Retrying) and find_spec("torch")
    by_meaning = settings.recall == "meaning" or (settings.recall == "auto" and is_local)
    embedder = Embedder() if by_meaning else Embedder(None)
    memory = None if settings.no_memory else Memory(LessonStore(database), embedder)
    sandbox = Sandbox(settings.unsandboxed)
    tools = tools_plugin(builtin_tools(sandbox, settings.search, allow_private=settings.allow_private))
    own = built_in(sandbox, database.snapshots, CommandSandbox(settings.unsandboxed))
    registry = Registry([*own, tools, *installed(), *plugins], functions)
    with ExitStack() as held:
        toolbox = held.enter_context(open_toolbox(settings, registry.tools))
        limits = settings.max_tokens, settings.token_budget, settings.style, settings.approved
        resources = Resources(models, registry, memory, models.identity, toolbox, models.menu, *limits)
        return Service(ChatStore(database), resources, held.pop_all().close)


@contextmanager
def opened(settings: Settings, *, runs: bool = True) -> Iterator[tuple[Service, Database]]:
    """Open the service and its database for a command. Without `runs`, no MCP server is started."""
    settings = settings if runs else replace(settings, mcp_config=None, approve=())
    with (
        closing(Database(settings.database)) as database,
        closing(build_service(settings, database)) as service,
    ):
        yield service, database
