"""The two things that a stranger can make without starting a run at the gate: chats and benchmarks."""

from collections.abc import Sequence
from weakref import WeakKeyDictionary

from ...core.bench.benchmark import Benchmark
from ...core.bench.benchmarks import Benchmarks
from ...core.bench.plan import Cell, Plan
from ...core.engine.service import Service
from ...core.engine.store import ChatInfo
from ...core.errors import InputError
from ...core.log.events import Event, Said
from ...core.log.team import USER
from ...core.phrases import phrase
from ...storage.benchmarks import SqliteBenchmarks
from ...storage.chats import ChatStore
from ...storage.database import Database
from .gate import FairGate
from .quotas import Quotas
from .visitor import Visitor


class LimitedChats(ChatStore):
    """Forks and imports make chats too, and a message may join a run that is already through the gate."""

    def __init__(self, database: Database, quotas: Quotas, gate: FairGate) -> None:
        super().__init__(database)
        self._quotas, self._gate = quotas, gate

    def save(self, chat: ChatInfo, position: int, events: Sequence[Event]) -> None:
        if not (visitor := self._quotas.visitor(chat.owner)).local:
            if position == 0:
                self._gate.check_room(visitor)
                self._quotas.spend(visitor, "hourly_chats")
            elif any(isinstance(event, Said) and event.source == USER for event in events):
                self._gate.check_reach()
        super().save(chat, position, events)


class LimitedBenchmarks(Benchmarks):
    def __init__(self, database: Database, service: Service, quotas: Quotas, gate: FairGate) -> None:
        super().__init__(SqliteBenchmarks(database), service)
        self._quotas, self._gate = quotas, gate
        self._senders: WeakKeyDictionary[Benchmark, Visitor] = WeakKeyDictionary()

    def start(self, benchmark: Benchmark) -> None:
        if not benchmark.running:
            self._senders[benchmark] = self._quotas.visitor(benchmark.info.owner)
        super().start(benchmark)

    def admit(self, owner: str, plan: Plan, begun: Sequence[Cell], others: Sequence[Benchmark]) -> None:
        """Refuse a plan at the start if a limit would halt it on the way."""
        quotas, visitor = self._quotas, self._quotas.visitor(owner)
        if visitor.local:
            return
        self._gate.check_reach()
        if any(task.project for task in plan.tasks):
            raise InputError(phrase("project.not_offered"))
        if plan.runs > (limit := quotas.limits.benchmark_runs):
            raise InputError(phrase("limit.benchmark_too_large", runs=plan.runs, limit=limit))
        quotas.check_open(visitor, "benchmarks", filter(None, map(self._senders.get, others)))
        runs = plan.runs - sum(cell.score is not None for cell in begun)
        promised = sum(each.plan.runs - len(each.cells) for each in others if each.info.owner == owner)
        try:
            quotas.check_hourly(visitor, "hourly_runs", runs + promised)
            self._gate.check_room(visitor, plan.runs - len(begun) + promised)
        except InputError as error:
            raise InputError(phrase("limit.benchmark_does_not_fit", runs=runs, why=error)) from error
