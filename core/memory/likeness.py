"""How alike a text and a lesson are: by meaning where both have vectors, and otherwise by keywords."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from .embedder import Vectors
from .lesson import Lesson, Record
from .words import keywords, overlap, same_wording, subject_of


class Threshold(NamedTuple):
    """The least likeness that makes a lesson relevant. tests/memory/test_meaning.py measures it."""

    by_meaning: float
    by_keywords: float
    passages: int  # 1 compares with the lesson's task alone, and 2 with its text as well


RELATED, SAME_TASK = Threshold(0.6, 0.45, passages=2), Threshold(0.85, 0.75, passages=1)
DUPLICATE = 0.9
IMPORTANCE_WEIGHT = 0.1  # enough to order lessons that are about equally relevant


def passages(lesson: Lesson) -> list[str]:
    """Return the two texts by which a lesson is found: its task's subject, and its own."""
    return [subject_of(lesson.task) or lesson.text, lesson.text]


def relevant(
    records: Iterable[Record], text: str, vector: "Vectors | None", least: Threshold
) -> list[Lesson]:
    """Return the lessons that are like the text, the best first."""
    found, terms = [], keywords(text)
    for record in records:
        lesson = record.lesson
        if vector is not None and record.vectors:
            scores, needed = _cosines(record, vector), least.by_meaning
        else:
            scores = [overlap(terms, _keywords(each)) for each in (lesson.task, lesson.text)]
            needed = least.by_keywords
        if (likeness := max(scores[: least.passages])) >= needed:
            found.append((likeness + IMPORTANCE_WEIGHT * lesson.importance, lesson))
    return [lesson for _, lesson in sorted(found, key=lambda hit: -hit[0])]


def is_duplicate(old: Record, new: Lesson, vectors: "Vectors | None") -> bool:
    """Whether they have the same words, or say nearly the same about nearly the same task."""
    if same_wording(old.lesson.text) == same_wording(new.text):
        return True
    if vectors is None or not old.vectors:
        return False
    return _cosines(old, vectors[0])[0] >= SAME_TASK.by_meaning and _cosines(old, vectors[1])[1] >= DUPLICATE


def _cosines(record: Record, vector: Vectors) -> list[float]:
    import numpy as np  # slow to import, and keywords need none

    return list(map(float, np.frombuffer(record.vectors, np.float32).reshape(2, -1) @ vector))


@lru_cache(20_000)
def _keywords(text: str) -> frozenset[str]:
    return keywords(subject_of(text))
