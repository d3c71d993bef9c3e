"""Runs asserts, examples and test files, and runs them again to see that no pass is a cheat or luck."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count
from threading import Event as Flag

from msgspec.structs import replace

from ...errors import InputError
from ...phrases import phrase, sentences
from ...sandbox.child import CancelledError
from ...sandbox.commands.sandbox import CommandSandbox
from ...sandbox.commands.scratch import Scratches
from ...sandbox.sandbox import Sandbox
from ...workspace.python.syntax import parse, walk
from ..base import Check, Outcome, Report
from .codebase import Codebase, HarnessJob
from .conditions import callee
from .project_python import ProjectPython
from .reading.checks import label_of
from .running import HARNESS, CheckRun, Limits, LoadError, Start

LIMITS = Limits(load=5.0, checks=(3.0, 1.0, 0.5, 0.25, 0.25), total=60.0)
PROBE_LIMITS = Limits(load=5.0, checks=(1.0, 1.0, 1.0, 1.0, 1.0), total=60.0)
FOLDER_LIMITS = Limits(load=60.0, checks=(20.0, 3.0, 1.0), total=300.0)  # a check may import a framework
_RERUN_SLACK = 3  # a check that was just in time must not fail for being run again

# The order of a set of strings depends on the hash seed. The seeds are fixed, so that one version always
# gets one report. A pair in a set keeps its order under all of these and seed 0 once in 256 times.
_OTHER_SEEDS = (1, 2, 3, 4, 5, 6, 7, 8)
_OWN_EQUALITY = re.compile(r"eq__|\b(mock|pytest)\b")  # a program defines it, or borrows a wildcard


class PythonVerifier:
    """Thread-safe. It keeps copies of folders between runs."""

    def __init__(self, sandbox: Sandbox, commands: CommandSandbox | None = None) -> None:
        self.sandbox, self._commands, self._scratches = sandbox, commands or CommandSandbox(), Scratches()

    def verify(self, code: Codebase, checks: Sequence[Check], cancel: Flag) -> Report:
        """Return an outcome for each check but a `setup` that passed. Those of test files come last."""
        status = (self._commands if code.folder else self.sandbox).status
        if status.mode == "off":
            return Report(executed=False, notes=(status.warning,) if code.folder else ())
        is_probing = any(check.kind == "probe" for check in checks)
        limits = FOLDER_LIMITS if code.folder else PROBE_LIMITS if is_probing else LIMITS
        start, jobs = self._starter(code, cancel), code.jobs(checks)
        first = CheckRun(start, limits)
        try:
            outcomes = first.run(jobs)
            if not is_probing and any(outcome.passed for outcome in _counted(checks, outcomes)):
                outcomes = _confirmed(code, jobs, start, limits.times(_RERUN_SLACK), first, outcomes)
        except InputError as error:  # a path that cannot be written
            return Report(error=str(error))
        except CancelledError:
            return _all_failed(checks, LoadError(phrase("sandbox.checks_cancelled")), first.output)
        except LoadError as error:
            return _all_failed(checks, error, first.output)
        return Report(_counted(checks, outcomes), output=first.output)

    def _starter(self, code: Codebase, cancel: Flag) -> Start:
        if code.folder:
            return ProjectPython(code, self._commands, self._scratches, cancel).start
        files = code.contents()
        return lambda job, hash_seed: self.sandbox.start(HARNESS, job, files, cancel, hash_seed)


def _confirmed(
    code: Codebase,
    jobs: list[HarnessJob],
    start: Start,
    limits: Limits,
    first: CheckRun,
    outcomes: list[Outcome],
) -> list[Outcome]:
    """Return the first run's outcomes, less the passes that do not hold under the guard or other seeds."""
    if any(_OWN_EQUALITY.search(code.texts[path]) for path in code.written):
        outcomes = _overruled(outcomes, list(_cheats(CheckRun(start, limits, guarded=True), jobs)))
    if first.unfinished:  # it fails anyway, and each further run would wait for the same timeout
        return outcomes
    # Code that makes no set may be handed one, so it gets one other seed if all else is well.
    seeds = _OTHER_SEEDS[:1] if all(each.passed or each.skipped for each in outcomes) else ()
    why = phrase("sandbox.depends_on_order")
    for seed in _OTHER_SEEDS if any(map(_uses_hashes, code.texts.values())) else seeds:
        rerun = CheckRun(start, limits, seed).run(jobs)
        again = [replace(each, error=sentences(why, each.error)) for each in rerun]
        if (confirmed := _overruled(outcomes, again)) != outcomes:
            return confirmed
    return outcomes


def _cheats(guarded: CheckRun, jobs: list[HarnessJob]) -> Iterator[Outcome]:
    """Yield outcomes in which a check fails only for an object that equals everything, or for not ending.

    The guard's comparisons may change an honest object, so no other failure counts.
    """
    for outcome in guarded.run(jobs):
        if outcome.label in guarded.unfinished and not outcome.passed:
            yield replace(outcome, error=sentences(phrase("sandbox.equality_untested"), outcome.error))
        else:
            yield replace(outcome, passed=not outcome.error.startswith("AlwaysEqual: "))


def _uses_hashes(text: str) -> bool:
    """Return whether the code makes a set or a hash. Code that does not parse here may do so."""
    for node in walk(tree) if (tree := parse(text)) else ():
        match node:
            case ast.Set() | ast.SetComp() | ast.Name("set" | "frozenset" | "hash"):
                return True
            case ast.BinOp(left, _, right) if {callee(left), callee(right)} & {"keys", "items"}:
                return True
    return tree is None


def _overruled(first: list[Outcome], again: list[Outcome]) -> list[Outcome]:
    """Return `first`, with the failures of `again` in place of its passes. Those that it lacks are added."""
    merged = _by_label(first)
    for key, outcome in _by_label(again).items():
        if not (outcome.passed or outcome.skipped) and (key not in merged or merged[key].passed):
            merged[key] = outcome
    return list(merged.values())


def _by_label(outcomes: list[Outcome]) -> dict[tuple[str, int], Outcome]:
    """Return the outcomes by their label, and by their number among those with that label."""
    numbers = defaultdict[str, Iterator[int]](count)
    return {(outcome.label, next(numbers[outcome.label])): outcome for outcome in outcomes}


def _counted(checks: Sequence[Check], outcomes: list[Outcome]) -> tuple[Outcome, ...]:
    """Return all outcomes but those of a setup that passed."""
    steps = (check for check in checks if check.kind != "tests")
    setups = {place for place, step in enumerate(steps) if step.kind == "setup"}
    return tuple(each for place, each in enumerate(outcomes) if not (each.passed and place in setups))


def _all_failed(checks: Sequence[Check], error: LoadError, output: str) -> Report:
    labels = (label_of(check) for check in checks if check.kind != "setup")
    outcomes = tuple(Outcome(label, False, error=error.why) for label in labels)
    return Report(outcomes, error.why, output, trace=error.trace)
