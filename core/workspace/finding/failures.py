"""A failing test, and where its source is."""

import re
from collections.abc import Callable, Mapping, Sequence
from itertools import islice
from typing import Protocol

from ..languages import language_of
from .outline import Place, excerpt, outline

MAX_TEST_LINES = 40
MAX_LINE_CHARACTERS = 200


class Failure(Protocol):
    @property
    def label(self) -> str:
        """The runner's id for the test, such as tests/test_cart.py::TestTotal::test_empty."""

    @property
    def error(self) -> str: ...

    @property
    def trace(self) -> Sequence[tuple[str, int]]:
        """Paths in the project with their lines, innermost last."""


def failing_test(texts: Mapping[str, str], failure: Failure, shown: Mapping[str, str] | None = None) -> str:
    """Its source as `shown` has it, or "". Of a long test, the start and what leads up to the failure."""
    place = place_of_test(texts, failure, lambda path: outline(path, texts[path]))
    if place is None:
        return ""
    lines = excerpt((shown or texts)[place.path], place).split("\n")
    if len(lines) > MAX_TEST_LINES:
        failed = next((row for path, row in failure.trace if holds(place, path, row)), place.start)
        stop, head = max(len(lines) - (place.end - failed), MAX_TEST_LINES), MAX_TEST_LINES // 4
        skipped = ["..."] * (stop > MAX_TEST_LINES)
        lines = [
            *lines[:head],
            *skipped,
            *lines[stop - MAX_TEST_LINES + head : stop],
            *["..."] * (stop < len(lines)),
        ]
    return "\n".join(line[:MAX_LINE_CHARACTERS] for line in lines)


def holds(place: Place, path: str, line: int) -> bool:
    return place.path == path and place.start <= line <= place.end


def title_of(failure: Failure) -> str:
    """The label without pytest's parameters or Go's subtest."""
    return re.sub(r"(?s)(?<=\w)\[.*\]$|(\bTest\w+)/[^:]*$", r"\1", failure.label)


def files_of(texts: Mapping[str, str], failure: Failure) -> list[str]:
    """Those that the label and the trace name, the test's own first."""
    named = [failure.label.partition("::")[0], *(path for path, _ in failure.trace)]
    return [path for path in dict.fromkeys(named) if path in texts]


def place_of_test(
    texts: Mapping[str, str], failure: Failure, places_in: Callable[[str], Sequence[Place]]
) -> Place | None:
    title, files = title_of(failure), files_of(texts, failure)
    if not files and (name := re.split(r"::| > |\.", title)[-1]):  # cargo and go name no file
        code = sorted((p for p in texts if language_of(p)), key=lambda path: "test" not in path.lower())
        files = list(islice((path for path in code if name in texts[path]), 5))
    places = [place for path in files for place in places_in(path)]
    ending = re.sub(r"::| > | ", ".", f".{title}")

    def fit(place: Place) -> tuple[int, bool]:
        parts = place.name.replace(" ", ".").split(".")
        shared = max(
            (n for n in range(1, len(parts) + 1) if ending.endswith("." + ".".join(parts[-n:]))), default=0
        )
        return shared, any(holds(place, *frame) for frame in failure.trace[:1])

    traced = [place for place in places if any(holds(place, *frame) for frame in failure.trace)]
    best = max(traced + places, key=fit, default=None)
    return best if best and any(fit(best)) else None
