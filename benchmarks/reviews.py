"""Reviews of QuixBugs' programs, buggy and corrected, each given with one passing example. It resumes.

python -m benchmarks.reviews quixbugs-dev.jsonl RESULTS.jsonl [--skip N] [--limit N] [--model NAME]
"""

import json
import tempfile
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from greenroom import Check, Greenroom, Outcome, Workspace
from greenroom.core.bench.benchmark import AT_ONCE
from greenroom.core.bench.published import published_task
from greenroom.core.coding.trust.values import same, value_of
from greenroom.core.sandbox.sandbox import Sandbox
from greenroom.core.workspace.python.modules import UNNAMED

from .checking import verify
from .resumable import Row, read_options, rows_of


class Review(NamedTuple):
    id: str
    name: str
    code: str
    correct: str
    example: str


def outcomes(code: str, checks: Sequence[Check]) -> tuple[Outcome, ...]:
    return verify(Sandbox(), Workspace(), {UNNAMED: code}, checks).outcomes


def reviews(file: Path) -> Iterator[Review]:
    """A buggy program that passes none of its cases is left out, and so is its correction."""
    for row in map(json.loads, file.read_text().splitlines()):
        name, correct, cases = row["name"], row["correct"], published_task(row).hidden
        if example := next((each for each in cases if outcomes(row["buggy"], [each])[0].passed), None):
            yield Review(f"{name}/buggy", name, row["buggy"], correct, example.source)
            yield Review(f"{name}/correct", name, correct, correct, example.source)


def exposes(review: Review, call: str) -> bool:
    (ours,), (right,) = (outcomes(code, [Check(call, "probe")]) for code in (review.code, review.correct))
    return right.passed and not same(value_of(ours), value_of(right))


def attempt(room: Greenroom, folder: Path, review: Review) -> Row:
    (file := folder / review.id / f"{review.name}.py").parent.mkdir(parents=True)
    file.write_text(review.code)
    result = room.run("Review this.", files=[file], checks=[review.example], mode="review").result
    shown = {
        "confirmed": [each.call for each in result.findings if each.status == "confirmed"],
        "variations": [each.label for each in result.evidence.crashes] if result.evidence else [],
        "questions": [each.call for each in result.questions],
    }
    exposing = [kind for kind, calls in shown.items() if any(exposes(review, call) for call in calls)]
    return {"task": review.id, "exposing": exposing, "text": result.text, **shown}


def main() -> None:
    options = read_options(__doc__, "programs")
    chosen = list(reviews(options.programs))[options.skip :][: options.limit]
    with (
        tempfile.TemporaryDirectory() as folder,
        Greenroom(data_dir=f"{folder}/data", no_memory=True, model=options.model) as room,
    ):
        rows = rows_of(chosen, partial(attempt, room, Path(folder)), options.results, AT_ONCE)
    buggy, correct = ([row for id, row in rows.items() if id.endswith(end)] for end in ("buggy", "correct"))
    print(f"An input exposes the bug for {sum(bool(row['exposing']) for row in buggy)} of {len(buggy)}.")
    print(f"Only as a question: {sum(row['exposing'] == ['questions'] for row in buggy)}.")
    print(f"Corrected, with a confirmed finding: {sum(bool(row['confirmed']) for row in correct)}.")


if __name__ == "__main__":
    main()
