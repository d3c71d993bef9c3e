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
from .index import RELATED, SAME_TASK, Index, Likeness
from .lesson import Lesson, Record, Store
from .words import same_wording, subject_of

MAX_LESSONS = 10_000  # for each owner
MAX_NOTES = 20  # every one of them goes into every run's prompts
MAX_TEXT = 1000
MAX_CONTEXT = 2000  # characters kept of a lesson's task, and of its evidence

REWARD = 0.1
FADE = 0.7
FORGOTTEN = 0.1  # the importance below which a lesson that failed again is deleted
IMPORTANCE_WEIGHT = 0.1  # enough to order lessons that are about equally relevant

CATCH_UP = 32  # missing vectors made in one call, so that a backlog never stalls a run
CACHED_OWNERS = 16


class Memory:
    def __init__(self, store: Store, embedder: Embedder, *, capacity: int = MAX_LESSONS) -> None:
        self._store, self._embedder, self._capacity = store, embedder, capacity
        self._indexes: dict[str, Index] = {}
        self._caching, self._learning, self._noting = Lock(), Lock(), Lock()

    @property
    def notice(self) -> str:
        problem = self._embedder.problem
        return problem and phrase("memory.keywords_only", problem=problem)

    def recall(self, owner: str, task: str, limit: int = 2, scope: str = "") -> list[Lesson]:
        """All standing notes, then at most `limit` lessons of that scope, the best first."""
        lessons = self._ranked(owner, task, RELATED if scope else SAME_TASK, scope) if limit > 0 else []
        return self._index(owner).notes + lessons[:limit]

    def search(self, owner: str, query: str = "", limit: int = 100) -> list[Lesson]:
        """Find lessons that hold the query's words (notes, then the newest), and then related ones."""
        index, words = self._index(owner), _clean(query).casefold().split()
        listed = index.notes + [entry.lesson for entry in reversed(index.learnt)]
        if not words:
            return listed[:limit]
        found = {
            lesson.id: lesson
            for lesson in listed
            if all(map(f"{lesson.text} {lesson.task} {lesson.evidence}".casefold().__contains__, words))
        }
        found |= {lesson.id: lesson for lesson in self._ranked(owner, query, RELATED)}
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
            index = self._index_with_vectors(owner)
            # A first lesson has nothing to be compared with, so the model need not load yet.
            vectors = self._embedder.embed(_passages(lesson)) if index.learnt else None
            new = Record(lesson, b"" if vectors is None else vectors.tobytes())
            duplicate = index.duplicate_of(lesson, vectors)
            if duplicate and (
                merged := self._store.change(owner, [duplicate.id], lambda old: _merged(old, new))
            ):
                return merged[0]
            self._store.trim(owner, self._capacity - 1)
            return self._store.add(new)

    def judge(self, owner: str, ids: Collection[int], helped: bool) -> None:
        """Record how a run that used these lessons went."""
        self._store.change(owner, ids, lambda record: _judged(record, helped))

    def note(self, owner: str, text: str) -> Lesson:
        text = _checked(text)
        with self._noting:
            notes = self._index(owner).notes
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
        with self._caching:
            self._indexes.pop(owner, None)

    def export(self, owner: str) -> str:
        """Return the lessons as a JSON array, without the owner's id, which would let a browser in."""
        lessons = [to_builtins(entry.lesson) for entry in self._index(owner).entries.values()]
        for lesson in lessons:
            del lesson["owner"]
        return json.dumps(lessons, ensure_ascii=False, indent=2)

    def _ranked(self, owner: str, task: str, least: Likeness, scope: str | None = None) -> list[Lesson]:
        subject = subject_of(_clean(task)[:MAX_CONTEXT])
        if not subject or not any(scope in (None, each.lesson.scope) for each in self._index(owner).learnt):
            return []
        index, vectors = self._index_with_vectors(owner), self._embedder.embed([subject])
        found = index.relevant(subject, None if vectors is None else vectors[0], least)
        found = [hit for hit in found if scope in (None, hit[1].scope)]
        found.sort(key=lambda hit: hit[0] + IMPORTANCE_WEIGHT * hit[1].importance, reverse=True)
        return [lesson for _, lesson in found]

    def _index(self, owner: str) -> Index:
        with self._caching:
            index = self._indexes.pop(owner, Index({})).refreshed(self._store, owner)
            self._indexes[owner] = index  # last, as the most recently used
            if len(self._indexes) > CACHED_OWNERS:
                del self._indexes[next(iter(self._indexes))]
            return index

    def _index_with_vectors(self, owner: str) -> Index:
        """The index, after making vectors for lessons that were stored or edited without them."""
        index = self._index(owner)
        waiting = index.without_vectors[-CATCH_UP:]
        passages = [passage for entry in waiting for passage in _passages(entry.lesson)]
        if not waiting or (vectors := self._embedder.embed(passages)) is None:
            return index
        pairs = vectors.reshape(len(waiting), 2, -1)
        made = {(entry.lesson.id, entry.revision): pair for entry, pair in zip(waiting, pairs, strict=True)}

        def fill(record: Record) -> Record:
            pair = made.get((record.lesson.id, record.revision))  # None if it was changed meanwhile
            return record if pair is None else Record(record.lesson, pair.tobytes())

        self._store.change(owner, [entry.lesson.id for entry in waiting], fill)
        return self._index(owner)


def _passages(lesson: Lesson) -> list[str]:
    return [subject_of(lesson.task) or lesson.text, lesson.text]


def _merged(old: Record, new: Record) -> Record:
    """Merge two duplicates. The newer wording wins, since a lesson and its correction look alike."""
    importance = min(1.0, max(old.lesson.importance, new.lesson.importance) + REWARD)
    lesson = replace(old.lesson, importance=importance)
    if lesson.edited:
        return Record(lesson, old.vectors)
    return Record(
        replace(lesson, text=new.lesson.text, task=new.lesson.task, evidence=new.lesson.evidence), new.vectors
    )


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
