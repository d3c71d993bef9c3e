"""One owner's lessons, held in memory so that they can be ranked quickly."""

from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

from .embedder import Vectors
from .lesson import Lesson, Record, Store
from .words import keywords, overlap, same_wording, subject_of


class Likeness(NamedTuple):
    """The least that makes a lesson relevant. tests/memory/test_meaning.py measures it."""

    by_meaning: float
    by_keywords: float
    of_text: bool  # the lesson's own words count, beside those of its task


RELATED, SAME_TASK = Likeness(0.6, 0.45, of_text=True), Likeness(0.85, 0.75, of_text=False)
DUPLICATE = 0.9


class Entry:
    def __init__(self, record: Record) -> None:
        self.lesson, self.vectors, self.revision = record.lesson, record.vectors, record.revision

    @cached_property
    def keywords(self) -> tuple[frozenset[str], frozenset[str]]:
        return keywords(subject_of(self.lesson.task)), keywords(self.lesson.text)

    @cached_property
    def wording(self) -> str:
        return same_wording(self.lesson.text)


class Index:
    """A snapshot, which threads may share."""

    def __init__(self, entries: Mapping[int, Entry]) -> None:
        self.entries = entries
        self.notes = [entry.lesson for entry in entries.values() if entry.lesson.standing]
        self.learnt = [entry for entry in entries.values() if not entry.lesson.standing]
        self.without_vectors = [entry for entry in self.learnt if not entry.vectors]
        self._with_vectors = [entry for entry in self.learnt if entry.vectors]
        self._revisions = {id: entry.revision for id, entry in entries.items()}

    def refreshed(self, store: Store, owner: str) -> "Index":
        """Reads only what has changed."""
        revisions = store.revisions(owner)
        if revisions == self._revisions:
            return self
        kept = {id: entry for id, entry in self.entries.items() if revisions.get(id) == entry.revision}
        kept |= {
            record.lesson.id: Entry(record) for record in store.read(owner, revisions.keys() - kept.keys())
        }
        return Index({id: kept[id] for id in sorted(kept)})

    def relevant(self, text: str, vector: "Vectors | None", least: Likeness) -> list[tuple[float, Lesson]]:
        """Lessons whose task or text is like this one. Keywords stand in wherever a vector is missing."""
        found = []
        terms = keywords(text)
        for entry in self.learnt if vector is None else self.without_vectors:
            likeness = max(overlap(terms, own) for own in entry.keywords[: 1 + least.of_text])
            if likeness >= least.by_keywords:
                found.append((likeness, entry.lesson))
        if vector is not None and self._with_vectors:
            scores = self._scores(vector)[:, : 1 + least.of_text].max(axis=1)
            rows = (scores >= least.by_meaning).nonzero()[0]
            found += [(float(scores[row]), self._with_vectors[row].lesson) for row in rows]
        return found

    def duplicate_of(self, new: Lesson, vectors: "Vectors | None") -> Lesson | None:
        """A lesson in the same words, or one that says nearly the same about nearly the same task."""
        wording = same_wording(new.text)
        if same := next(
            (e for e in self.learnt if (e.wording, e.lesson.scope) == (wording, new.scope)), None
        ):
            return same.lesson
        if vectors is None or not self._with_vectors:
            return None
        is_same_task = self._scores(vectors[0])[:, 0] >= SAME_TASK.by_meaning
        in_scope = [entry.lesson.scope == new.scope for entry in self._with_vectors]
        scores = self._scores(vectors[1])[:, 1] * (is_same_task & in_scope)
        return self._with_vectors[scores.argmax()].lesson if scores.max() >= DUPLICATE else None

    def _scores(self, vector: Vectors) -> Vectors:
        """Return each lesson's likeness to the vector: that of its task, and that of its text."""
        import numpy as np  # slow to import, and keywords need none

        matrix = np.frombuffer(self._packed, np.float32).reshape(len(self._with_vectors), 2, -1)
        # Not `@`: its BLAS threads would compete with a generating model for the cores.
        scores: Vectors = np.einsum("lvd,d->lv", matrix, vector)
        return scores

    @cached_property
    def _packed(self) -> bytes:
        return b"".join(entry.vectors for entry in self._with_vectors)
