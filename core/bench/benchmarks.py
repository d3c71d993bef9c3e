"""All the comparisons and benchmarks of a process. Each is open once, however many watch it."""

import hashlib
import secrets
import time
from collections.abc import Sequence
from threading import RLock
from weakref import WeakValueDictionary

from msgspec.structs import replace

from ..coding.domain import sandbox_of
from ..engine.service import Service, new_id, owned
from ..engine.user_message import as_title
from ..errors import InputError
from ..log.team import Team
from ..phrases import phrase
from .benchmark import Benchmark
from .plan import BenchmarkInfo, BenchmarkStore, Cell, Kind, Plan
from .task import Task, masked

DEFAULT_ARMS = "single", "best-of-n", "code-review"


class Benchmarks:
    def __init__(self, store: BenchmarkStore, service: Service) -> None:
        self.store = store
        self._service = service
        self._open: WeakValueDictionary[str, Benchmark] = WeakValueDictionary()
        self._lock = RLock()

    def compare(self, owner: str, task: Task, arms: Sequence[Team]) -> Benchmark:
        """Create a comparison of two teams on one task, which needs no check. It is not started yet."""
        task = masked(task)
        plan = Plan((task,), tuple(arms), seed=secrets.randbits(32))
        return self._create(owner, "comparison", task.prompt, plan)

    def prepare(
        self, owner: str, title: str, tasks: Sequence[Task], arms: Sequence[Team], answers: int = 0
    ) -> Benchmark:
        """Return the owner's unfinished benchmark of the same tasks and arms, or create one."""
        resources = self._service.resources
        names = [arm.name for arm in arms]
        if not tasks or not names or len(set(names)) < len(names):
            raise InputError(phrase("bench.needs_task_and_arm"))
        if not all(task.can_be_scored for task in tasks):
            raise InputError(phrase("bench.needs_check"))
        if (sandbox := sandbox_of(resources.registry).status).mode == "off":
            raise InputError(phrase("bench.needs_execution", why=sandbox.warning))
        if not answers:
            tasks = [replace(task, reference="") for task in tasks]
        elif bare := [task.id for task in tasks if not task.reference]:
            raise InputError(phrase("bench.needs_reference", id=bare[0]))
        plan = Plan(tuple(map(masked, tasks)), tuple(arms), resources.memory is not None, answers=answers)
        for info in self.store.recent([owner], "benchmark"):
            scored, total = self.store.progress(info.id)
            if info.digest == self._digest() and scored < total and self.store.plan(info.id) == plan:
                return self.open(info.id)
        return self._create(owner, "benchmark", title, plan)

    def open(self, benchmark_id: str, owners: Sequence[str] | None = None) -> Benchmark:
        info = owned(self.store.info, benchmark_id, owners, phrase("bench.noun"))
        with self._lock:
            benchmark = self._open.get(info.id) or Benchmark(info, self.store, self._service)
            self._open[info.id] = benchmark
        if not benchmark.finished and self.store.progress(info.id) != benchmark.progress:
            benchmark.reload()
        return benchmark

    def start(self, benchmark: Benchmark) -> None:
        with self._lock:
            if not benchmark.running:
                begun = list(benchmark.cells.values())
                self.admit(benchmark.info.owner, benchmark.plan, begun, self._running())
                benchmark.start()

    def admit(self, owner: str, plan: Plan, begun: Sequence[Cell], others: Sequence[Benchmark]) -> None:
        """Raise InputError if the rest of the plan may not run beside `others`. Here it always may."""

    def close(self) -> None:
        benchmarks = self._running()
        for benchmark in benchmarks:
            benchmark.pause()
        for benchmark in benchmarks:
            benchmark.wait()

    def _running(self) -> list[Benchmark]:
        with self._lock:
            return [benchmark for benchmark in self._open.values() if benchmark.running]

    def _create(self, owner: str, kind: Kind, title: str, plan: Plan) -> Benchmark:
        self.admit(owner, plan, (), self._running())
        info = BenchmarkInfo(new_id(), owner, kind, as_title(title), time.time(), self._digest())
        self.store.create(info, plan)
        return self.open(info.id)

    def _digest(self) -> str:
        return hashlib.sha256(self._service.resources.model_identity.encode()).hexdigest()
