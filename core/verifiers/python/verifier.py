"""Runs a program against checks, in the sandbox."""

import re
from collections.abc import Iterator, Sequence
from threading import Event as Flag

from msgspec import Struct
from msgspec.structs import replace

from ...phrases import phrase, sentences
from ...sandbox.child import CancelledError, Child, ExitedError, StoppedError, TimeLimitError
from ...sandbox.sandbox import Sandbox
from ...text import same_or
from ...workspace.workspace import Version, Workspace
from ..base import Check, Outcome, Report
from .attached import AttachedFiles
from .layout import Layout
from .reading.checks import show
from .seeds import SEEDS, other_seeds

# Seconds of processor time. Code that sleeps or blocks gets longer: see `sandbox.clock`.
LOAD_SECONDS = 5.0
COLLECT_SECONDS = 20.0  # for pytest to start and import a test file
TOTAL_SECONDS = 60.0
# Each timeout moves on to the next limit, so a program that always hangs costs their sum.
CHECK_SECONDS = (3.0, 1.0, 0.5, 0.25, 0.25)
PROBE_SECONDS = (1.0, 1.0, 1.0, 1.0, 1.0)
_RERUN_SLACK = 3  # a check that was just in time must not fail for being run again

_OWN_EQUALITY = re.compile(r"eq__|\b(mock|pytest)\b")  # a program defines it, or borrows a wildcard
_CHEAT = "AlwaysEqual: "

Trace = tuple[tuple[str, int], ...]


class Limits(Struct, frozen=True):
    load: float
    checks: Sequence[float]
    total: float

    def relaxed(self) -> "Limits":
        checks = [seconds * _RERUN_SLACK for seconds in self.checks]
        return Limits(self.load * _RERUN_SLACK, checks, self.total * _RERUN_SLACK)


class PythonVerifier:
    def __init__(self, sandbox: Sandbox) -> None:
        self._sandbox = sandbox

    def verify(self, workspace: Workspace, version: Version, checks: Sequence[Check], cancel: Flag) -> Report:
        """Test files come last among the outcomes. A probe gives what two programs can be compared by."""
        if self._sandbox.status.mode == "off":
            return Report(executed=False)
        layout = AttachedFiles(workspace, version, self._sandbox)
        seconds = PROBE_SECONDS if _is_probing(checks) else CHECK_SECONDS
        return run_checks(layout, checks, Limits(LOAD_SECONDS, seconds, TOTAL_SECONDS), cancel)


def run_checks(layout: Layout, checks: Sequence[Check], limits: Limits, cancel: Flag) -> Report:
    """Runs the checks once, and again as needed to see that no pass came from luck or from a cheat."""
    first = _Trial(layout, limits, cancel)
    try:
        groups = first.run(checks)
        if not _is_probing(checks) and any(outcome.passed for outcome in _counted(checks, groups)):
            groups = _confirmed(layout, checks, groups, first, limits.relaxed(), cancel)
    except CancelledError:
        return _failed(checks, phrase("sandbox.checks_cancelled"), (), first.output)
    except _LoadError as error:
        return _failed(checks, error.why, error.trace, first.output)
    return Report(tuple(_counted(checks, groups)), output=first.output)


class _LoadError(Exception):
    def __init__(self, why: str, trace: Trace) -> None:
        super().__init__(why)
        self.why, self.trace = why, trace


class _Trial:
    """One run of the checks. A process that hangs or dies is replaced for the checks that remain."""

    def __init__(
        self, layout: Layout, limits: Limits, cancel: Flag, hash_seed: int = 0, guarded: bool = False
    ) -> None:
        self.layout, self.cancel, self.hash_seed, self.guarded = layout, cancel, hash_seed, guarded
        self.load_seconds, self.check_seconds = limits.load, list(limits.checks)
        self.seconds_left = limits.total
        self.output = ""
        self.unfinished: set[str] = set()  # the labels of checks that did not reach their end

    def run(self, checks: Sequence[Check]) -> list[list[Outcome]]:
        """The outcomes of each check, those of test files last. Raises _LoadError."""
        steps = [check for check in checks if check.kind != "tests"]
        names = [check.source for check in checks if check.kind == "tests"]
        # In a project, it is for the tests to say what is imported, and after which preparations.
        outcomes = self._run_job(steps, "", self.layout.flat or bool(steps) or not names)
        return [*([outcome] for outcome in outcomes), *map(self._run_tests, names)]

    def _run_tests(self, name: str) -> list[Outcome]:
        if name not in self.layout.paths:
            return [Outcome(name, False, error=phrase("sandbox.not_attached"))]
        try:
            tests = self._run_job([], name, self.layout.flat)
        except _LoadError as error:
            return [Outcome(name, False, error=error.why, trace=error.trace)]
        return tests or [Outcome(name, False, error=phrase("sandbox.no_tests_found"))]

    def _run_job(self, steps: Sequence[Check], test_file: str, load: bool) -> list[Outcome]:
        """An outcome for every step, or for every test in the file. Raises _LoadError."""
        job = self.layout.job(steps, [test_file] if test_file else [])
        job |= {"tests": test_file, "load": load, "guarded": self.guarded}
        labels = [_label(step) for step in steps]
        outcomes: list[Outcome] = []
        why = phrase("sandbox.time_used_up")
        while True:
            job["done"] = [outcome.passed for outcome in outcomes]
            with self.layout.start(job, self.hash_seed, self.cancel) as child:
                try:
                    tests = self._await_loading(child, test_file)
                    labels = labels or tests
                    self._collect(child, labels, outcomes)
                except _LoadError as error:
                    if not outcomes:
                        raise
                    why = error.why
                    break
                finally:
                    self.output = self.output or _tidy(child.output, child)
            self.seconds_left -= child.clock.used
            if len(outcomes) == len(labels) or not self.check_seconds or self.seconds_left <= 0:
                break
        self.unfinished.update(rest := labels[len(outcomes) :])
        return outcomes + [Outcome(label, False, error=phrase("sandbox.not_run", why=why)) for label in rest]

    def _await_loading(self, child: Child, test_file: str) -> list[str]:
        """The names of the file's tests. Raises _LoadError."""
        try:
            state, *details = child.receive(max(self.load_seconds, COLLECT_SECONDS if test_file else 0))
        except StoppedError as why:
            self.unfinished.add(test_file)
            # A Python that cannot start says why in its last line.
            said = child.printed.splitlines()[-1:] if isinstance(why, ExitedError) and why.status else []
            raise _LoadError(": ".join([f"{why} while loading", *said])[:500], ()) from why
        if state != "ready":
            raise _LoadError(_tidy(details[0], child), _trace(details[1:]))
        return details

    def _collect(self, child: Child, labels: list[str], outcomes: list[Outcome]) -> None:
        for label in labels[len(outcomes) :]:
            if not self.check_seconds or child.clock.used >= self.seconds_left:
                return
            try:
                verdict, *details = child.receive(self.check_seconds[0])
                if verdict not in ("passed", "failed", "skipped"):
                    raise StoppedError(" ".join(details[:1]))
            except StoppedError as why:
                outcomes.append(Outcome(label, False, error=str(why)))
                self.unfinished.add(label)
                if isinstance(why, TimeLimitError):
                    del self.check_seconds[0]
                return
            expected, got, error = (_tidy(text, child) for text in details[:3])
            passed, skipped = verdict == "passed", verdict == "skipped"
            outcomes.append(Outcome(label, passed, expected, got, error, skipped, _trace(details[3:])))


def _confirmed(
    layout: Layout,
    checks: Sequence[Check],
    groups: list[list[Outcome]],
    first: _Trial,
    limits: Limits,
    cancel: Flag,
) -> list[list[Outcome]]:
    """The first run's outcomes, less the passes that do not hold under the guard or under other seeds."""
    if any(map(_OWN_EQUALITY.search, layout.written.values())):
        # The guard disturbs what it questions, so it has a run of its own, and no other say.
        guarded = _Trial(layout, limits, cancel, guarded=True)
        suspects = ([*_suspects(group, guarded.unfinished)] for group in guarded.run(checks))
        groups = [*map(_overruled, groups, suspects)]
    if first.unfinished:  # it fails anyway, and each further run would wait for the same timeout
        return groups
    failing = any(not (outcome.passed or outcome.skipped) for group in groups for outcome in group)
    # Code that makes no set may be handed one, so it gets one other seed if all else is well.
    for seed in other_seeds(layout.modules.values()) or (() if failing else SEEDS[:1]):
        again = _Trial(layout, limits, cancel, seed).run(checks)
        steady, groups = groups, [*map(_overruled, groups, map(_as_unsteady, again))]
        if groups != steady:
            break
    return groups


def _suspects(guarded: list[Outcome], unfinished: set[str]) -> Iterator[Outcome]:
    """A guarded run's outcomes, in which only a cheat fails, and a check that the guard could not finish."""
    for outcome in guarded:
        if outcome.label in unfinished and not outcome.passed:
            yield replace(outcome, error=sentences(phrase("sandbox.equality_untested"), outcome.error))
        else:
            yield replace(outcome, passed=not outcome.error.startswith(_CHEAT))


def _as_unsteady(outcomes: list[Outcome]) -> list[Outcome]:
    why = phrase("sandbox.depends_on_order")
    return [replace(outcome, error=sentences(why, outcome.error)) for outcome in outcomes]


def _overruled(first: list[Outcome], again: list[Outcome]) -> list[Outcome]:
    """`first`, with the failures of `again` in place of its passes. Those that it lacks are added."""
    failures = {each.label: each for each in again if not (each.passed or each.skipped)}
    known = {each.label for each in first}
    kept = [failures.get(each.label, each) if each.passed else each for each in first]
    return kept + [each for label, each in failures.items() if label not in known]


def _counted(checks: Sequence[Check], groups: list[list[Outcome]]) -> Iterator[Outcome]:
    """All outcomes but those of a setup that passed."""
    for check, group in zip(sorted(checks, key=lambda check: check.kind == "tests"), groups, strict=True):
        yield from (outcome for outcome in group if check.kind != "setup" or not outcome.passed)


def _failed(checks: Sequence[Check], error: str, trace: Trace, output: str) -> Report:
    outcomes = (Outcome(_label(check), False, error=error) for check in checks if check.kind != "setup")
    return Report(tuple(outcomes), error, output, trace=trace)


def _is_probing(checks: Sequence[Check]) -> bool:
    return any(check.kind == "probe" for check in checks)


def _tidy(text: str, child: Child) -> str:
    """Without the scratch folder's path, which differs from run to run."""
    return same_or(text, text.replace(f"{child.folder}/", ""))


def _trace(places: list[str]) -> Trace:
    return tuple((path, int(line)) for path, _, line in (place.rpartition(":") for place in places))


def _label(check: Check) -> str:
    """The check without an example's expected output, which has a field of its own."""
    return show(Check(check.source, check.kind))
