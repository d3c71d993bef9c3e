"""Adding the contents of a file to the database: chats, lessons, teams, comparisons and benchmarks."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from msgspec.structs import asdict, replace

from ..core.bench.plan import BenchmarkInfo, Cell
from ..core.engine.imported import as_imported
from ..core.engine.requirements import Offer, routes_of
from ..core.engine.service import Service, new_id
from ..core.engine.user_message import as_title
from ..core.errors import GreenroomError, InputError
from ..core.log.events import Event, Said, Started, Stopped
from ..core.log.team import Team
from ..core.memory.lesson import Lesson, Record
from ..core.memory.memory import MAX_LESSONS, MAX_NOTES
from ..core.phrases import phrase
from .benchmarks import SqliteBenchmarks, delete_benchmark
from .database import Database
from .lessons import LessonStore
from .migrations import fold
from .saved_files import SavedLesson, SavedTrial, read_chat, shaped
from .teams import TeamStore, names_for


@dataclass
class Restored:
    chat: str = ""  # when the file was one transcript
    chats: int = 0
    lessons: int = 0
    teams: int = 0
    trials: int = 0  # comparisons and benchmarks, added or completed
    present: int = 0  # of all four, those that were here already
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


class Importer:
    """Imports for the first of `owners`, and skips what any of them has. `show` renders a log, or raises."""

    def __init__(
        self,
        service: Service,
        database: Database,
        owners: Sequence[str],
        show: Callable[[list[Event]], object],
    ) -> None:
        self.restored = Restored()
        self._service, self._database, self._owners, self._show = service, database, owners, show
        self._new_ids: dict[str, str] = {}
        self._old_parents: dict[str, str] = {}

    def add_chat(self, name: str, document: Any, *, from_backup: bool = True, listed: bool = True) -> str:
        """Return the id that the chat has here."""
        saved, given = read_chat(name, document)
        try:
            _check_endings(given)
            events = as_imported(given, self._service.resources, resumable=from_backup)
            self._show(events)
        except GreenroomError as error:
            raise InputError(phrase("import.refused", name=name, error=error)) from error
        except Exception as error:  # the folds trust their log, so a wrong one may raise anything
            raise InputError(phrase("import.events_do_not_fit", name=name)) from error
        if listed and (id := self._same_chat(given)):
            self.restored.present += 1
        else:
            updated = events[-1].at if from_backup else 0.0
            id = self._service.adopt(events, saved.title, self._owners[0], updated, listed=listed).id
            self.restored.chats += listed
            if saved.parent:
                self._old_parents[id] = saved.parent
        self._new_ids[saved.id] = id
        return id

    def link_forks(self) -> None:
        """Point each fork at its parent's new id. Call it last, since a fork may arrive first."""
        for id, parent in self._old_parents.items():
            self._database.write(
                "UPDATE chats SET parent = ? WHERE id = ?", self._new_ids.get(parent, ""), id
            )

    def add_lessons(self, name: str, document: Any) -> None:
        owner, present = self._owners[0], LessonStore(self._database).of(self._owners)
        known = {(lesson.text, lesson.task) for lesson in present}
        stored = Counter(lesson.standing for lesson in present if lesson.owner == owner)
        left_out = 0
        for saved in shaped(name, document, list[SavedLesson]):
            if (saved.text, saved.task) in known:
                self.restored.present += 1
            elif stored[saved.standing] >= (MAX_NOTES if saved.standing else MAX_LESSONS):
                left_out += 1
            else:
                LessonStore(self._database).add(Record(Lesson(0, owner, **asdict(saved))))
                known.add((saved.text, saved.task))
                stored[saved.standing] += 1
                self.restored.lessons += 1
        if left_out:
            raise InputError(
                phrase("import.memory_full", notes=MAX_NOTES, lessons=MAX_LESSONS, count=left_out)
            )

    def add_team(self, team: Team) -> None:
        """Save it, under a numbered name if another team has its own."""
        routes_of(team)
        owner, store = self._owners[0], TeamStore(self._database)
        for name in names_for(team):
            renamed, saved = replace(team, name=name), store.get(owner, name)
            if saved is None:
                store.save(owner, renamed)  # the page fits it to what this server offers whenever it is used
                self.restored.teams += 1
                if name != team.name:
                    self.restored.notes.append(phrase("import.team_renamed", old=team.name, new=name))
                return
            if saved.team == renamed:
                self.restored.present += 1
                return

    def add_trial(self, name: str, trial: SavedTrial, transcripts: Callable[[str], Any]) -> None:
        """Add a comparison or benchmark, or the runs that it lacks here. `transcripts` takes a chat's id."""
        store, plan = SqliteBenchmarks(self._database), trial.plan
        resumable = Offer(self._service.resources).has(plan.arms) and not any(t.project for t in plan.tasks)
        if not (resumable or trial.is_finished):
            raise InputError(phrase("import.cannot_go_on", name=name))
        earlier = next(
            (e.id for e in store.recent(self._owners, trial.kind) if e.created == trial.created), ""
        )
        id = earlier or new_id()
        if earlier and store.plan(id) != plan:
            self.restored.present += 1  # its runs are of other tasks or teams, and must not be mixed in
            return
        try:
            with self._service.store.hold(id):
                if not earlier:
                    title = as_title(trial.title)
                    info = BenchmarkInfo(id, self._owners[0], trial.kind, title, trial.created, trial.digest)
                    store.create(info, plan)
                is_new = self._add_cells(name, id, trial.cells, transcripts) or not earlier
        except InputError:
            if not (resumable or earlier):  # Resume would run the rest on a folder that the file chose
                delete_benchmark(self._service, self._database, id)
            raise
        self.restored.trials += is_new
        self.restored.present += not is_new

    def _add_cells(self, name: str, id: str, cells: list[Cell], transcripts: Callable[[str], Any]) -> bool:
        """Add each run that is missing here, or has no score here. Return whether there was any."""
        store, added = SqliteBenchmarks(self._database), False
        present = {(cell.task, cell.arm): cell for cell in store.cells(id)}
        for cell in cells:
            old = present.get((cell.task, cell.arm))
            if old and (old.score or not cell.score):
                continue
            chat = self.add_chat(name, transcripts(cell.chat), listed=False)
            store.save_cell(id, replace(cell, chat=chat))
            if old:
                self._service.delete(old.chat)
            added = True
        return added

    def _same_chat(self, events: Sequence[Event]) -> str:
        """Find a stored chat that has these events. Ids change on import, but positions and times do not."""
        position, last = [(at, event) for at, event in enumerate(events) if isinstance(event, Said)][-1]
        query = """SELECT id, owner FROM passages
            JOIN chats ON id = passages.chat JOIN events ON id = events.chat
            WHERE at = ? AND passages.position = ? AND instr(folded, ?) = 1 AND +listed
            AND events.position = ? AND json_extract(body, '$.at') = ?"""
        rows = self._database.rows(query, last.at, position, fold(last.text), len(events) - 1, events[-1].at)
        return next((id for id, owner in rows if owner in self._owners), "")


def _check_endings(events: Sequence[Event]) -> None:
    """Refuse a run that goes on after its end: an answer would resume it, with any model that it names."""
    for event, after in pairwise([*events, None]):
        if not (isinstance(event, Stopped) and event.state == "ended"):
            continue
        if event.question or not isinstance(after, Started | None):
            raise InputError(phrase("import.runs_past_end"))
