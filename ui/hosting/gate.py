"""The gate of a served page: what a stranger may run, when, and for how long."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from threading import Event as Flag
from threading import RLock, Thread

from ...core.coding.domain import sandbox_of
from ...core.engine.chat import Chat
from ...core.engine.gate import Gate
from ...core.engine.requirements import Offer
from ...core.engine.service import Service
from ...core.engine.store import ChatInfo
from ...core.errors import InputError, StorageError
from ...core.log.events import Noted
from ...core.log.team import Team
from ...core.phrases import phrase
from .queue import RoundRobin
from .quotas import Quotas
from .terms import Terms
from .visitor import Visitor

GLANCE = 0.25  # seconds between looks at what a run has used
LAPSE = 10  # seconds after which a run that was admitted, but never began, stops counting


@dataclass
class Admission:
    chat: ChatInfo
    visitor: Visitor
    until: float


class FairGate(Gate):
    def __init__(self, service: Service, quotas: Quotas, terms: Terms) -> None:
        self.queue = RoundRobin(terms.runs_at_once)
        self._service, self._quotas, self._terms = service, quotas, terms
        self._lock = RLock()
        self._admitted: dict[str, Admission] = {}

    def admit(self, chat: ChatInfo, team: Team) -> None:
        visitor = self._quotas.visitor(chat.owner)
        if visitor.local:
            return
        self.check_reach()
        Offer(self._service.resources).check(team)
        if self._service.store.info(chat.id) is None:
            self.check_room(visitor)
        with self._lock:
            now = time.monotonic()
            self._admitted = {id: each for id, each in self._admitted.items() if each.until > now}
            if chat.listed:  # a benchmark's runs are held to the limit on benchmarks
                others = [each for each in self._admitted.values() if each.chat.id != chat.id]
                self._quotas.check_open(visitor, "open_runs", (e.visitor for e in others if e.chat.listed))
            self._quotas.spend(visitor, "hourly_runs")
            self._admitted[chat.id] = Admission(chat, visitor, now + LAPSE)

    def check_reach(self) -> None:
        """Refuse a stranger's run on a server that runs code unsandboxed or browses private addresses."""
        resources = self._service.resources
        if sandbox_of(resources.registry).status.mode == "unsandboxed":
            raise InputError(phrase("limit.unsandboxed"))
        if self._terms.browses_private and "browse" in resources.toolbox.specs:
            raise InputError(phrase("limit.browses_private"))

    def check_room(self, visitor: Visitor, chats: int = 1) -> None:
        """Raise InputError unless the visitor may store that many more chats."""
        store = self._service.store
        self._quotas.check_stored(visitor, store.count(visitor.owner), store.count(), chats)
        self._quotas.check_hourly(visitor, "hourly_chats", chats)

    @contextmanager
    def turn(self, chat: ChatInfo, cancel: Flag) -> Iterator[None]:
        with self._lock:
            if admission := self._admitted.get(chat.id):
                admission.until = math.inf
        visitor, over = admission.visitor if admission else self._quotas.visitor(chat.owner), Flag()
        try:
            with self.queue.place(visitor.address or visitor.owner, chat.id, cancel):
                if not visitor.local:
                    Thread(target=self._cap, args=(self._service.chat(chat.id), over), daemon=True).start()
                yield
        finally:
            over.set()
            with self._lock:
                self._admitted.pop(chat.id, None)

    def place(self, chat_id: str) -> int | None:
        waiting = self.queue.waiting
        return waiting.index(chat_id) + 1 if chat_id in waiting else None

    def _cap(self, chat: Chat, over: Flag) -> None:
        """Pause a run at the server's limits on time and tokens. A visitor can edit a team's own limits."""
        limits, log = self._terms.limits, chat.log
        deadline, budget = time.monotonic() + limits.run_seconds, log.usage.total_tokens + limits.run_tokens
        while not over.wait(GLANCE):
            if time.monotonic() >= deadline:
                reached = phrase("limit.seconds", count=limits.run_seconds)
            elif log.usage.total_tokens >= budget:
                reached = phrase("limit.tokens", count=limits.run_tokens)
            else:
                continue
            with log.lock, suppress(StorageError):
                if not log.run.stopped and not over.is_set():
                    chat.pause()
                    log.append(Noted(phrase("limit.run_paused", limit=reached)))
                    return
