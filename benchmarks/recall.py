"""Time a recall over 10,000 lessons: python -m benchmarks.recall"""

import itertools
import statistics
import tempfile
import time
from pathlib import Path

from greenroom.core.memory.embedder import Embedder
from greenroom.core.memory.lesson import Lesson, Record
from greenroom.core.memory.memory import MAX_LESSONS, Memory
from greenroom.storage.database import Database
from greenroom.storage.lessons import LessonStore

OWNER = "benchmark"
VERBS = ["sort", "merge", "parse", "count", "reverse", "validate", "group", "compress", "rank", "split"]
THINGS = ["dates", "words", "intervals", "prices", "paths", "emails", "matrices", "colours", "names", "logs"]
SUBJECTS = [f"{verb} the {things} in a file" for verb, things in itertools.product(VERBS, THINGS)]


def fill(store: LessonStore, embedder: Embedder) -> None:
    """The lessons share 100 real vectors: a scan costs the same, and filling takes seconds."""
    vectors = embedder.embed(SUBJECTS)
    if vectors is None:
        raise SystemExit(embedder.problem)
    for number in range(MAX_LESSONS):
        row = number % len(SUBJECTS)
        text = f"Lesson {number}: handle empty input before you {SUBJECTS[row]}."
        lesson = Lesson(0, OWNER, text, f"Write a function to {SUBJECTS[row]}.", "IndexError", 0.5)
        store.add(Record(lesson, vectors[row].tobytes() * 2))


def report(label: str, memory: Memory, runs: int) -> None:
    times = []
    for subject in SUBJECTS[:runs]:
        start = time.perf_counter()
        memory.recall(OWNER, f"Write a function to {subject}, leaving the input unchanged.")
        times.append(1000 * (time.perf_counter() - start))
    print(f"{label:32} median {statistics.median(times):4.0f} ms, slowest {max(times):4.0f} ms of {runs}")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        store, embedder = LessonStore(Database(Path(folder) / "memory.db")), Embedder()
        fill(store, embedder)
        memory = Memory(store, embedder)
        report("first by meaning", memory, 1)
        report("by meaning", memory, 50)
        memory = Memory(store, Embedder(None))
        report("first by keywords", memory, 1)
        report("by keywords", memory, 50)


if __name__ == "__main__":
    main()
