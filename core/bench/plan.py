"""What a benchmark is to run, and what it found. A comparison is a benchmark of one task."""

from collections.abc import Sequence
from typing import Any, Literal, Protocol

from msgspec import Struct

from ..coding.events import Result
from ..log.team import Team
from ..models.base import Usage
from ..verifiers.base import Report
from .task import Task

Kind = Literal["comparison", "benchmark"]


class Plan(Struct, frozen=True):
    tasks: tuple[Task, ...]
    arms: tuple[Team, ...]
    remembers: bool = False
    seed: int = 0
    answers: int = 0  # for each task, at most

    @property
    def runs(self) -> int:
        return len(self.tasks) * len(self.arms)


class BenchmarkInfo(Struct, frozen=True):
    id: str
    owner: str
    kind: Kind
    title: str
    created: float
    digest: str  # of the model settings, so that a benchmark is resumed only with the same


class Score(Struct, frozen=True):
    result: Result
    hidden: Report | None  # None if there was no code, or no hidden check
    solved: bool | None  # by the hidden checks, or else the visible; None when there was none to run
    usage: Usage
    calls: int
    seconds: float
    question: str = ""  # what the run stopped to ask; nobody answers it here
    rubric: dict[str, Any] | None = None  # a model's marks in old comparisons, kept for their download
    preferred: bool | None = None  # to the other side's prose, by a model in both orders; None if not judged
    answers: int = 0  # given by the reference solution
    models: tuple[str, ...] = ()
    refusal: str = ""  # why a server that answers other prompts would not take this task
    snapshot: str = ""  # the digest of the project as this arm found it


class Cell(Struct, frozen=True):
    """One arm on one task, both by their place in the plan."""

    task: int
    arm: int
    chat: str
    score: Score | None = None


class BenchmarkStore(Protocol):
    def create(self, info: BenchmarkInfo, plan: Plan) -> None: ...

    def info(self, benchmark_id: str) -> BenchmarkInfo | None: ...

    def recent(self, owners: Sequence[str], kind: Kind, limit: int | None = None) -> list[BenchmarkInfo]: ...

    def plan(self, benchmark_id: str) -> Plan: ...

    def progress(self, benchmark_id: str) -> tuple[int, int]:
        """Cells scored, and cells in all, without reading the plan."""

    def save_cell(self, benchmark_id: str, cell: Cell) -> None: ...

    def cells(self, benchmark_id: str) -> list[Cell]: ...
