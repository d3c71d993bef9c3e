"""Runs the checks once. A process that hangs or dies is replaced, for the checks that remain."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager

from msgspec import Struct

from ...phrases import phrase
from ...sandbox.child import Child, ExitedError, StoppedError, TimeLimitError
from ...text import same_or
from ..base import Check, Outcome, Trace
from .codebase import HarnessJob
from .reading.checks import label_of

HARNESS = "verifiers.python.harness.main"
COLLECT_SECONDS = 20.0  # for pytest to start and import a test file

Start = Callable[[HarnessJob, int], AbstractContextManager[Child]]  # starts the harness with a hash seed


class Limits(Struct, frozen=True):
    """Seconds of processor time. Code that sleeps or blocks gets longer."""

    load: float
    checks: Sequence[float]  # each timeout moves on to the next, so code that always hangs costs their sum
    total: float

    def times(self, factor: float) -> "Limits":
        return Limits(self.load * factor, [seconds * factor for seconds in self.checks], self.total * factor)


class LoadError(Exception):
    def __init__(self, why: str, trace: Trace = ()) -> None:
        super().__init__(why)
        self.why, self.trace = why, trace


class CheckRun:
    def __init__(self, start: Start, limits: Limits, hash_seed: int = 0, guarded: bool = False) -> None:
        self._start, self._hash_seed, self._guarded = start, hash_seed, guarded
        self._load_seconds, self._check_seconds = limits.load, list(limits.checks)
        self._seconds_left = limits.total
        self.output = ""
        self.unfinished: set[str] = set()  # the labels of checks that did not reach their end

    def run(self, jobs: Sequence[HarnessJob]) -> list[Outcome]:
        """Return an outcome for each step and each test. Raises LoadError if the program does not load."""
        runs = (self._run_tests(job) if job["test_file"] else self._run_job(job) for job in jobs)
        return [outcome for outcomes in runs for outcome in outcomes]

    def _run_tests(self, job: HarnessJob) -> list[Outcome]:
        name = job["test_file"]
        if job["is_missing"]:
            return [Outcome(name, False, error=phrase("sandbox.not_attached"))]
        try:
            return self._run_job(job) or [Outcome(name, False, error=phrase("sandbox.no_tests_found"))]
        except LoadError as error:
            return [Outcome(name, False, error=error.why, trace=error.trace)]

    def _run_job(self, job: HarnessJob) -> list[Outcome]:
        labels = [label_of(Check(source, kind)) for kind, source, _ in job["steps"]]
        outcomes: list[Outcome] = []
        why = phrase("sandbox.time_used_up")
        while True:
            state = {"guarded": self._guarded, "done": [outcome.passed for outcome in outcomes]}
            with self._start(job | state, self._hash_seed) as child:
                try:
                    tests = self._await_loading(child, job["test_file"])
                    labels = labels or tests
                    self._collect(child, labels, outcomes)
                except LoadError as error:
                    if not outcomes:
                        raise
                    why = error.why
                    break
                finally:
                    self.output = self.output or _without_folder(child.output, child)
            self._seconds_left -= child.clock.used
            if len(outcomes) == len(labels) or not self._check_seconds or self._seconds_left <= 0:
                break
        self.unfinished.update(rest := labels[len(outcomes) :])
        return outcomes + [Outcome(label, False, error=phrase("sandbox.not_run", why=why)) for label in rest]

    def _await_loading(self, child: Child, test_file: str) -> list[str]:
        """Return the names of the file's tests. Raises LoadError."""
        try:
            state, *details = child.receive(max(self._load_seconds, COLLECT_SECONDS if test_file else 0))
        except StoppedError as why:
            self.unfinished.add(test_file)
            # A Python that cannot start says why in its last line.
            said = child.printed.splitlines()[-1:] if isinstance(why, ExitedError) and why.status else []
            raise LoadError(": ".join([f"{why} while loading", *said])[:500]) from why
        if state != "ready":
            raise LoadError(_without_folder(details[0], child), _trace(details[1:]))
        return details

    def _collect(self, child: Child, labels: list[str], outcomes: list[Outcome]) -> None:
        """Add to the outcomes until all are there, or the process or the time has ended."""
        for label in labels[len(outcomes) :]:
            if not self._check_seconds or child.clock.used >= self._seconds_left:
                return
            try:
                verdict, *details = child.receive(self._check_seconds[0])
                if verdict not in ("passed", "failed", "skipped"):
                    raise StoppedError(" ".join(details[:1]))
            except StoppedError as why:
                outcomes.append(Outcome(label, False, error=str(why)))
                self.unfinished.add(label)
                if isinstance(why, TimeLimitError):
                    del self._check_seconds[0]
                return
            expected, got, error = (_without_folder(text, child) for text in details[:3])
            passed, skipped = verdict == "passed", verdict == "skipped"
            outcomes.append(Outcome(label, passed, expected, got, error, skipped, _trace(details[3:])))


def _without_folder(text: str, child: Child) -> str:
    """Return the text without the scratch folder's path, which differs from run to run."""
    return same_or(text, text.replace(f"{child.folder}/", ""))


def _trace(places: list[str]) -> Trace:
    return tuple((path, int(line)) for path, _, line in (place.rpartition(":") for place in places))
