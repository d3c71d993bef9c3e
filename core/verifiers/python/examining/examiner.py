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
from ....workspace.python.program import defined_functions
from ....workspace.workspace import Version, Workspace
from ...base import Check, Mutant, Outcome, Scrutiny, Spot
from ..attached import AttachedFiles
from ..layout import Layout
from ..verifier import COLLECT_SECONDS
from .marks import marked
from .mutants import mutations

HARNESS = "verifiers.python.harness.variants"
MUTANTS = 24
SECONDS = 10.0  # after which no further input or mutant is begun

Lines = Mapping[str, Collection[int]]  # by path


class Examiner:
    def __init__(self, sandbox: Sandbox) -> None:
        self._sandbox = sandbox

    def examine(
        self,
        workspace: Workspace,
        version: Version,
        checks: Sequence[Check],
        calls: Sequence[str],
        lines: Lines,
        cancel: Flag,
    ) -> tuple[tuple[Outcome, ...], Scrutiny]:
        """What the calls give, and how closely the checks hold those lines. A crash ends the lists."""
        layout, spots = AttachedFiles(workspace, version, self._sandbox), list[Spot]()
        lines = {path: rows for path, rows in lines.items() if path in layout.modules}
        traced = {path: marked(path, layout.text(path), rows, spots) for path, rows in lines.items()}
        mutants = list(islice(_in_turn(layout, lines), MUTANTS))
        steps = [check for check in checks if check.kind != "tests"]
        test_files = [check.source for check in checks if check.kind == "tests"]
        job = layout.job(steps, test_files, calls) | {
            "tests": test_files[0] if test_files else "",
            "test_files": test_files,
            "calls": list(calls),
            "defined": defined_functions(layout.text(layout.target)),
            "traced": {path: (text, text.encode()) for path, text in traced.items()} if spots else {},
            "mutants": [{each.path: (text, workspace.data(each.path, text))} for each, text in mutants],
        }
        heard: dict[str, list[Any]] = {"call": [], "reached": [], "mutant": []}
        with (
            suppress(StoppedError, CancelledError),
            layout.start(job, 0, cancel, HARNESS) as child,
        ):
            while child.clock.used < SECONDS and (said := child.receive(COLLECT_SECONDS))[0] in heard:
                heard[said[0]].append(json.loads(said[1]))
        outcomes = (
            Outcome(call, verdict == "passed", got=got, error=error)
            for call, verdict, got, error in heard["call"]
        )
        tried = [mutant for mutant, _ in mutants[: len(heard["mutant"])]]
        return tuple(outcomes), _scrutiny(spots, tried, heard["reached"], heard["mutant"])


def _in_turn(layout: Layout, lines: Lines) -> Iterator[tuple[Mutant, str]]:
    def of(path: str) -> Iterator[tuple[Mutant, str]]:
        for line, before, after, text in mutations(layout.text(path), lines[path]):
            yield Mutant(path, line, before, after), text

    return filter(None, (each for turn in zip_longest(*map(of, lines)) for each in turn))


def _scrutiny(spots: list[Spot], tried: list[Mutant], reached: list[Any], verdicts: list[Any]) -> Scrutiny:
    if not reached:
        return Scrutiny()
    by_checks, by_call = reached[0]
    ran = {(spots[index].path, spots[index].line) for index in by_checks}
    gaps = (
        replace(spot, calls=tuple(call for call, indexes in by_call.items() if index in indexes))
        for index, spot in enumerate(spots)
        if index not in by_checks and (not spot.way or (spot.path, spot.line) in ran)
    )
    missed = (
        replace(each, calls=tuple(calls))
        for each, calls in zip(tried, verdicts, strict=True)
        if calls is not None
    )
    branches = sum(bool(spot.way) for spot in spots)
    taken = sum(bool(spots[index].way) for index in by_checks)
    return Scrutiny(len(spots) - branches, branches, taken, tuple(gaps), len(tried), tuple(missed))
