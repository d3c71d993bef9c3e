"""The shapes of the JSON files that can be imported."""

import time
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Meta, Struct, field

from ..core.bench.plan import Cell, Kind, Plan, Score
from ..core.bench.task import Task
from ..core.errors import InputError
from ..core.log.events import Event
from ..core.log.team import Team
from ..core.memory.memory import MAX_CONTEXT, MAX_TEXT
from ..core.phrases import phrase
from ..core.shape_errors import in_plain_words
from ..core.teams.files import preset
from .event_format import FORMAT
from .format1 import event_readers

Shape = TypeVar("Shape")
Count = Annotated[int, Meta(ge=0, lt=2**31)]
Time = Annotated[float, Meta(ge=0, lt=2**35)]  # one that every calendar can show


class SavedChat(Struct, frozen=True):
    """A transcript's other keys are derived from its events, and are ignored."""

    title: str
    events: list[msgspec.Raw]
    format: int
    id: str = ""
    parent: str = ""


class SavedLesson(Struct, frozen=True):
    text: Annotated[str, Meta(min_length=1, max_length=MAX_TEXT)]
    task: Annotated[str, Meta(max_length=MAX_CONTEXT)] = ""
    evidence: Annotated[str, Meta(max_length=MAX_CONTEXT)] = ""
    importance: Annotated[float, Meta(ge=0, le=1)] = 1.0
    standing: bool = False
    edited: bool = False
    helped: Count = 0
    failed: Count = 0
    scope: str = ""
    created: Time = field(default_factory=time.time)


class SavedTrial(Struct, frozen=True):
    kind: Kind
    title: str
    created: Time
    plan: Plan
    cells: list[Cell]
    digest: str = ""

    def __post_init__(self) -> None:
        tasks, arms = len(self.plan.tasks), len(self.plan.arms)
        places = {(c.task, c.arm) for c in self.cells if 0 <= c.task < tasks and 0 <= c.arm < arms}
        has_its_size = (tasks, arms) == (1, 2) if self.kind == "comparison" else tasks and arms
        if len(places) < len(self.cells) or not has_its_size:
            raise InputError(phrase("import.runs_do_not_fit"))

    @property
    def is_finished(self) -> bool:
        return sum(cell.score is not None for cell in self.cells) == self.plan.runs


class _Side(Struct, frozen=True):
    team: str
    score: Score | None
    transcript: dict[str, Any] | None


class _Comparison(Struct, frozen=True):
    task: Task
    sides: tuple[_Side, _Side]


class _Start(Struct, frozen=True):
    team: Team
    at: Time
    seed: int = 0


def shaped(name: str, document: Any, shape: type[Shape]) -> Shape:
    """Convert parsed JSON to that type, or raise an InputError that names the file."""
    try:
        return msgspec.json.decode(msgspec.json.encode(document), type=shape)
    except (msgspec.ValidationError, RecursionError) as error:
        raise InputError(phrase("import.damaged", name=name, error=in_plain_words(error))) from error


def check_format(name: str, document: Any, known: int) -> None:
    found = document.get("format") if isinstance(document, dict) else None
    if isinstance(found, int) and found > known:
        raise InputError(phrase("import.from_newer_greenroom", name=name, found=found, known=known))
    if found not in range(1, known + 1):
        raise InputError(phrase("import.no_format", name=name))


def read_chat(name: str, document: Any) -> tuple[SavedChat, list[Event]]:
    check_format(name, document, FORMAT)
    saved = shaped(name, document, SavedChat)
    read = event_readers()[saved.format]
    try:
        return saved, [read(bytes(event)) for event in saved.events]
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(phrase("import.damaged", name=name, error=in_plain_words(error))) from error


def read_comparison(name: str, document: Any) -> SavedTrial:
    """Read a comparison's own export. Each cell's `chat` is the index of its side."""
    saved = shaped(name, document, _Comparison)
    starts = {
        arm: shaped(name, side.transcript.get("events", [])[:1], tuple[_Start])[0]
        for arm, side in enumerate(saved.sides)
        if side.transcript and isinstance(side.transcript.get("events"), list)
    }
    if not starts:
        raise InputError(phrase("import.events_do_not_fit", name=name))
    arms = [starts[arm].team if arm in starts else preset(side.team) for arm, side in enumerate(saved.sides)]
    first = starts[min(starts)]
    cells = [Cell(0, arm, str(arm), saved.sides[arm].score) for arm in starts]
    plan = Plan((saved.task,), tuple(arms), seed=first.seed)
    return SavedTrial("comparison", saved.task.prompt, first.at, plan, cells)
