"""What a team remembers between runs. Every call concerns one owner and sees no other's lessons."""

import json
import time
from collections.abc import Collection
from threading import Lock

from msgspec import to_builtins
from msgspec.structs import replace

from ..errors import InputError
from ..phrases import phrase, word
from ..text import storable
from .embedder import Embedder
from .lesson import Lesson, Record, Store
from .likeness import RELATED, SAME_TASK, Threshold, is_duplicate, passages, relevant
from .words import same_wording, subject_of

MAX_LESSONS = 10_000  # for each owner
MAX_NOTES = 20  # every one of them goes into every run's prompts
MAX_TEXT = 1000
MAX_CONTEXT = 2000  # characters kept of a lesson's task, and of its evidence

REWARD = 0.1
FADE = 0.7
FORGOTTEN = 0.1  # the importance below which a lesson that failed again is deleted
CATCH_UP = 32  # missing vectors made in one call, so that a backlog never stalls a run


class Memory:
    def __init__(self, store: Store, embedder: Embedder, *, capacity: int = MAX_LESSONS) -> None:
        self._store, self._embedder, self._capacity = store, embedder, capacity
        self._learning, self._noting = Lock(), Lock()

    @property
    def notice(self) -> str:
        problem = self._embedder.problem
        return problem and phrase("memory.keywords_only", problem=problem)

    def recall(self, owner: str, task: str, limit: int = 2, scope: str = "") -> list[Lesson]:
        """Return all standing notes, then at most `limit` lessons of that scope, the best first."""
        learnt = self._store.read(owner, standing=False, scope=scope) if limit > 0 else []
        return self._notes(owner) + self._ranked(learnt, task, RELATED if scope else SAME_TASK)[:limit]

    def search(self, owner: str, query: str = "", limit: int = 100) -> list[Lesson]:
        """Find lessons that hold the query's words (notes, then the newest), and then related ones."""
        learnt, words = self._store.read(owner, standing=False), _clean(query).casefold().split()
        found = {
            lesson.id: lesson
            for lesson in (*self._notes(owner), *(record.lesson for record in reversed(learnt)))
            if all(map(f"{lesson.text} {lesson.task} {lesson.evidence}".casefold().__contains__, words))
        }
        found |= {lesson.id: lesson for lesson in self._ranked(learnt, query, RELATED)}
        return list(found.values())[:limit]

    def learn(
        self, owner: str, *, task: str, text: str, evidence: str, importance: float, scope: str = ""
    ) -> Lesson:
        """Store a lesson, cut to size, or strengthen the one that already says it."""
        if not 0 <= importance <= 1:
            raise InputError(f"Importance runs from 0 to 1, not {importance}.")
        text = _checked(_clean(text)[:MAX_TEXT])
        task, evidence = _clean(task)[:MAX_CONTEXT], _clean(evidence)[:MAX_CONTEXT]
        lesson = Lesson(0, owner, text, task, evidence, importance, created=time.time(), scope=scope)
        with self._learning:
            learnt = self._with_vectors(self._store.read(owner, standing=False, scope=scope))
            # A first lesson has nothing to be compared with, so the model need not load yet.
            vectors = self._embedder.embed(passages(lesson)) if learnt else None
            new = Record(lesson, b"" if vectors is None else vectors.tobytes())
            duplicates = [old.lesson.id for old in learnt if is_duplicate(old, lesson, vectors)]
            if merged := self._store.change(owner, duplicates[:1], lambda old: _merged(old, new)):
                return merged[0]
            self._store.trim(owner, self._capacity - 1)
            return self._store.add(new)

    def judge(self, owner: str, ids: Collection[int], helped: bool) -> None:
        """Record how a run that used these lessons went."""
        self._store.change(owner, ids, lambda record: _judged(record, helped))

    def note(self, owner: str, text: str) -> Lesson:
        text = _checked(text)
        with self._noting:
            notes = self._notes(owner)
            if same := next((note for note in notes if same_wording(note.text) == same_wording(text)), None):
                return same
            if len(notes) >= MAX_NOTES:
                raise InputError(phrase("memory.too_many_notes", limit=MAX_NOTES))
            return self._store.add(Record(Lesson(0, owner, text, standing=True, created=time.time())))

    def edit(self, owner: str, id: int, text: str) -> Lesson:
        text = _checked(text)
        edited = self._store.change(
            owner, [id], lambda old: Record(replace(old.lesson, text=text, edited=True))
        )
        if not edited:
            raise InputError(phrase("memory.no_such_lesson", id=id))
        return edited[0]

    def delete(self, owner: str, id: int) -> None:
        self._store.change(owner, [id], lambda _: None)

    def forget(self, owner: str) -> None:
        self._store.clear(owner)

    def export(self, owner: str) -> str:
        """Return the lessons as a JSON array, without the owner's id, which would let a browser in."""
        lessons = [to_builtins(record.lesson) for record in self._store.read(owner)]
        for lesson in lessons:
            del lesson["owner"]
        return json.dumps(lessons, ensure_ascii=False, indent=2)

    def _notes(self, owner: str) -> list[Lesson]:
        return [record.lesson for record in self._store.read(owner, standing=True)]

    def _ranked(self, learnt: list[Record], task: str, least: Threshold) -> list[Lesson]:
        if not (learnt and (subject := subject_of(_clean(task)[:MAX_CONTEXT]))):
            return []
        vectors = self._embedder.embed([subject])
        return relevant(self._with_vectors(learnt), subject, None if vectors is None else vectors[0], least)

    def _with_vectors(self, learnt: list[Record]) -> list[Record]:
        """Make and store the vectors of lessons that were stored or edited without them."""
        waiting = [record.lesson for record in learnt if not record.vectors][-CATCH_UP:]
        texts = [text for lesson in waiting for text in passages(lesson)]
        if not waiting or (vectors := self._embedder.embed(texts)) is None:
            return learnt
        # By the whole lesson and not its id, so that one which was edited meanwhile gets none.
        made = dict(zip(waiting, map(bytes, vectors.reshape(len(waiting), -1)), strict=True))

        def fill(record: Record) -> Record:
            return Record(record.lesson, made.get(record.lesson, record.vectors))

        self._store.change(waiting[0].owner, [lesson.id for lesson in waiting], fill)
        return list(map(fill, learnt))


def _merged(old: Record, new: Record) -> Record:
    """Merge two duplicates. The newer wording wins, since a lesson and its correction look alike."""
    importance = min(1.0, max(old.lesson.importance, new.lesson.importance) + REWARD)
    lesson = replace(old.lesson, importance=importance)
    if lesson.edited:
        return Record(lesson, old.vectors)
    reworded = replace(lesson, text=new.lesson.text, task=new.lesson.task, evidence=new.lesson.evidence)
    return Record(reworded, new.vectors)


def _judged(record: Record, helped: bool) -> Record | None:
    lesson = record.lesson
    if lesson.standing:
        return record
    if helped:
        lesson = replace(lesson, importance=min(1.0, lesson.importance + REWARD), helped=lesson.helped + 1)
    else:
        lesson = replace(lesson, importance=lesson.importance * FADE, failed=lesson.failed + 1)
    return Record(lesson, record.vectors) if lesson.importance >= FORGOTTEN else None


def _clean(text: str) -> str:
    return storable(text).strip()


def _checked(text: str) -> str:
    text = _clean(text)
    if not text:
        raise InputError(phrase("memory.text_empty"))
    if len(text) > MAX_TEXT:
        raise InputError(phrase("request.too_long", what=word("text"), count=len(text), limit=MAX_TEXT))
    return text
