"""All the comparisons and benchmarks of a process. Each is open once, however many watch it."""

import hashlib
import secrets
import time
from collections.abc import Sequence
from threading import RLock
from weakref import WeakValueDictionary

from msgspec.structs import replace

from ..coding.domain import sandbox_of
from ..coding.request import read_request
from ..engine.ownership import owned
from ..engine.service import Service, as_title, new_id
from ..engine.user_message import user_message
from ..errors import InputError
from ..log.team import Team
from ..phrases import phrase
from ..verifiers.python.reading.checks import parse_checks
from ..workspace.files import File
from ..workspace.python.modules import is_source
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

    def compare(
        self,
        owner: str,
        text: str,
        checks: str,
        hidden: str,
        arms: Sequence[Team],
        files: Sequence[File] = (),
    ) -> Benchmark:
        """One task as typed. Not started yet."""
        text = user_message(text, arms[0]).text
        message = read_request(text, checks, files)
        secret = parse_checks(hidden)
        scored = message.checks + secret if secret else ()
        tests = (file for file in message.pasted if not is_source(file))  # the checks name them
        task = masked(Task("task", text, message.checks, scored, (*files, *tests)))
        plan = Plan((task,), tuple(arms), seed=secrets.randbits(32))
        return self._create(owner, "comparison", task.prompt, plan)

    def prepare(
        self, owner: str, title: str, tasks: Sequence[Task], arms: Sequence[Team], answers: int = 0
    ) -> Benchmark:
        """The owner's unfinished benchmark of the same tasks and arms, or a new one. Not started yet."""
        resources = self._service.resources
        names = [arm.name for arm in arms]
        if not tasks or not names or len(set(names)) < len(names):
            raise InputError(phrase("bench.needs_task_and_arm"))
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
        if (
            not (benchmark.running or benchmark.finished)
            and self.store.progress(info.id) != benchmark.progress
        ):
            benchmark.reload()
        return benchmark

    def start(self, benchmark: Benchmark) -> None:
        with self._lock:
            if not benchmark.running:
                self.admit(
                    benchmark.info.owner, benchmark.plan, list(benchmark.cells.values()), self._running()
                )
                benchmark.start()

    def admit(self, owner: str, plan: Plan, begun: Sequence[Cell], others: Sequence[Benchmark]) -> None:
        """Raise InputError if the rest of the plan may not run beside `others`. Here it always may."""

    def close(self) -> None:
        with self._lock:
            benchmarks = list(self._open.values())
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
