"""The places of a project, the likeliest first."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import PurePosixPath

from ..languages import is_python
from . import signals
from .failures import Failure, title_of
from .likely_files import likely_files, named_files
from .outline import Place
from .references import STEP, Leads, References
from .signals import Coverage, WordIndex, mean, relative

MAX_FAILURES = 40
MAX_ERROR_CHARACTERS = 500

# The first eight are fitted to the tuning set of benchmarks/projects. Those for the task are estimates.
WEIGHTS = {
    "in the traceback": 3.5,
    "used by the failing line": 1.0,
    "reached by the failing tests": 2.0,
    "reached by no other test": 3.0,
    "named as the tests are": 3.0,
    "worded as the tests are": 2.5,
    "worded as the error is": 2.0,
    "has logic": 3.0,
    "run by no other test": 8.0,
    "named by the task": 8.0,
    "used by what the task names": 2.0,
    "in a file that the task names": 6.0,
    "named as the task is worded": 4.0,
    "worded as the task is": 6.0,
}
_PROSE = (".md", ".rst", ".txt", ".lock")
_INLINE_TEST = re.compile(r"(?m)^\s*#\[(?:\w+::)*(?:test|cfg\(test\))")
_LOGIC = re.compile(r"\b(?:if|elif|else|for|while|and|or|not|in|is|match|case)\b| [-+*/%<>=!&|]{1,3} ")


def ranked(
    texts: Mapping[str, str],
    task: str,
    failures: Sequence[Failure],
    locked: Callable[[str], bool],
    limit: int = 16,
    covered: Coverage | None = None,
) -> list[Place]:
    """Tests, in locked files or inside others, are evidence and never places."""
    distinct = list({title_of(failure): failure for failure in failures}.values())
    sample = distinct[:: len(distinct) // MAX_FAILURES + 1]
    code = References(likely_files(texts, task, sample))
    tests = _tests(code, locked)
    suspects = Suspects(code, tests)
    passing = _passing(code, tests, distinct)
    evidence = _from_failures(suspects, sample, passing, len(distinct)) | _from_task(suspects, task)
    evidence["has logic"] = suspects.logic()
    evidence["run by no other test"] = signals.executed(code, failures, covered or {})

    def score(number: int) -> float:
        total = sum(WEIGHTS[why] * leads.get(number, 0) for why, leads in evidence.items())
        return total / 2 if code.places[number].path.endswith(_PROSE) or code.is_hollow(number) else total

    return [code.places[number] for number in sorted(suspects.places, key=score, reverse=True)[:limit]]


class Suspects:
    """The places that may be changed."""

    def __init__(self, code: References, tests: set[int]) -> None:
        self.code = code
        self.places = {number: place for number, place in enumerate(code.places) if number not in tests}
        self.names = WordIndex((n, f"{PurePosixPath(p.path).stem} {p.name}") for n, p in self.places.items())
        self.bodies = WordIndex((number, code.sources[number]) for number in self.places)

    def logic(self) -> Leads:
        """More conditions and operators are more ways to be wrong."""
        counts = {number: len(_LOGIC.findall(self.code.code[number])) for number in self.places}
        return {number: min(1, math.log(1 + count, 30)) for number, count in counts.items()}


def _from_failures(
    suspects: Suspects, sample: Sequence[Failure], passing: Sequence[int], failing: int
) -> dict[str, Leads]:
    code, titles = suspects.code, [title_of(failure) for failure in sample]
    traced = [signals.frames(code, failure, suspects.places) for failure in sample]
    reached = [
        code.reached(signals.start_of(code, failure) | dict.fromkeys(frames, STEP))
        for failure, frames in zip(sample, traced, strict=True)
    ]
    exclusive = signals.exclusive(code, reached, passing, failing)
    errors = (failure.error[:MAX_ERROR_CHARACTERS] for failure in sample)
    return {
        "in the traceback": mean(traced),
        "used by the failing line": mean([signals.failing_line(code, failure) for failure in sample]),
        "reached by the failing tests": {number: lead**0.5 for number, lead in mean(reached).items()},
        "reached by no other test": relative(
            {n: lead for n, lead in exclusive.items() if n in suspects.places}
        ),
        "named as the tests are": mean(
            [suspects.names.matching(title.rpartition("/")[2]) for title in titles]
        ),
        "worded as the tests are": mean(
            [suspects.bodies.matching(title.rpartition("::")[2]) for title in titles]
        ),
        "worded as the error is": mean([suspects.bodies.matching(error) for error in errors]),
    }


def _from_task(suspects: Suspects, task: str) -> dict[str, Leads]:
    named, files = signals.named(suspects.code, task), named_files(suspects.code.texts, task)
    return {
        "named by the task": named,
        "used by what the task names": suspects.code.reached(named),
        "in a file that the task names": {
            n: 1 for n, place in suspects.places.items() if place.path in files
        },
        "named as the task is worded": suspects.names.matching(task),
        "worded as the task is": suspects.bodies.matching(task),
    }


def _tests(code: References, locked: Callable[[str], bool]) -> set[int]:
    """The places of locked files, and Rust's tests, which live beside the code."""
    tests = set()
    for path, places in code.outlines.items():
        belongs_to_tests, is_rust = locked(path), path.endswith(".rs")
        marked = {
            p.name for p in places if is_rust and p.name and _INLINE_TEST.search(code.code[code.numbers[p]])
        }
        tests |= {
            code.numbers[p] for p in places if belongs_to_tests or {p.name, p.name.partition(".")[0]} & marked
        }
    return tests


def _passing(code: References, tests: set[int], failures: Sequence[Failure]) -> list[int]:
    """The tests at hand that no failure names."""
    failed = {re.split(r"::| > ", title_of(failure))[-1] for failure in failures}

    def passes(place: Place) -> bool:
        name = place.name.rpartition(".")[2]
        is_test = name.startswith("test") if is_python(place.path) else bool(name)
        return is_test and name not in failed and not code.is_class(place)

    return [number for number in sorted(tests) if passes(code.places[number])]
