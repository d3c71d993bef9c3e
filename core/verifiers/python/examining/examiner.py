"""Tries other inputs on a program, and other programs on its checks, all in one sandboxed process."""

import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice, zip_longest
from threading import Event as Flag
from typing import Any

from msgspec.structs import replace

from ....sandbox.child import CancelledError, StoppedError
from ....sandbox.sandbox import Sandbox
from ...base import Check, Mutant, Outcome, Scrutiny, Spot
from ..codebase import Codebase
from ..running import COLLECT_SECONDS, HARNESS
from .marks import marked
from .mutants import mutations

MUTANTS = 24
SECONDS = 10.0  # after which no further input or mutant is begun

Lines = Mapping[str, Collection[int]]  # by path


def examine(
    sandbox: Sandbox,
    code: Codebase,
    checks: Sequence[Check],
    calls: Sequence[str],
    lines: Lines,
    cancel: Flag,
) -> tuple[tuple[Outcome, ...], Scrutiny]:
    """Return what the calls give, and how closely the checks hold those lines. A crash ends the lists."""
    spots: list[Spot] = []
    texts = {path: code.text(path) for path in lines if path in code.modules}
    with_marks = {path: marked(path, text, lines[path], spots) for path, text in texts.items()}
    mutants = list(islice(_in_turn(texts, lines), MUTANTS))
    setup = [check for check in checks if check.kind == "setup"]
    job = code.job([*setup, *(Check(call, "probe") for call in calls)]) | {
        "jobs": [job for job in code.jobs(checks) if job["steps"] or job["test_file"]],
        "marked": with_marks if spots else {},
        "mutants": [{mutant.path: text} for mutant, text in mutants],
    }
    heard: dict[str, list[Any]] = {"call": [], "reached": [], "mutant": []}
    with (
        suppress(StoppedError, CancelledError),
        sandbox.start(HARNESS, job, code.contents(), cancel) as child,
    ):
        while child.clock.used < SECONDS and (said := child.receive(COLLECT_SECONDS))[0] in heard:
            heard[said[0]].append(json.loads(said[1]))
    outcomes = (
        Outcome(call, verdict == "passed", got=got, error=error)
        for call, verdict, got, error in heard["call"]
    )
    tried = [(mutant, differing) for (mutant, _), differing in zip(mutants, heard["mutant"], strict=False)]
    return tuple(outcomes), _scrutiny(spots, tried, *heard["reached"][0]) if heard["reached"] else Scrutiny()


def _in_turn(texts: Mapping[str, str], lines: Lines) -> Iterator[tuple[Mutant, str]]:
    """Yield a mutant of each file in turn, with its text."""
    by_file = (mutations(path, text, lines[path]) for path, text in texts.items())
    return filter(None, (each for turn in zip_longest(*by_file) for each in turn))


def _scrutiny(
    spots: list[Spot],
    tried: list[tuple[Mutant, list[str] | None]],
    by_checks: list[int],
    by_call: dict[str, list[int]],
) -> Scrutiny:
    """`by_checks` and `by_call` have the indexes of the spots that were reached."""
    ran = {(spots[index].path, spots[index].line) for index in by_checks}
    gaps = (
        replace(spot, calls=tuple(call for call, indexes in by_call.items() if index in indexes))
        for index, spot in enumerate(spots)
        if index not in by_checks and (not spot.way or (spot.path, spot.line) in ran)
    )
    missed = (replace(mutant, calls=tuple(calls)) for mutant, calls in tried if calls is not None)
    branches = sum(bool(spot.way) for spot in spots)
    taken = sum(bool(spots[index].way) for index in by_checks)
    return Scrutiny(len(spots) - branches, branches, taken, tuple(gaps), len(tried), tuple(missed))
