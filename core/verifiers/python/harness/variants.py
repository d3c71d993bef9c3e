"""Runs the program on other inputs, then its checks on a marked copy of it and on each mutant.

It sends a "call" for each input, then "reached", then a "mutant" for each: null if a check noticed it, and
else the calls on which it differs. The job's own steps are the inputs, and its "jobs" are the checks.
"""

import builtins
import json
import signal
import sys
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from time import process_time
from traceback import walk_stack
from types import FrameType
from typing import Any

from .program import Program
from .steps import Result, Steps
from .watch import Watch

# Seconds of processor time, so that a busy machine changes nothing.
_CALL_SECONDS, _CHECKS_SECONDS = 0.25, 10.0
_SLOW_CALLS = 3  # after which no more are tried

Texts = Mapping[str, str]  # by path, what to run in place of the program's own text


class TooSlow(BaseException):
    pass


class Variants:
    def __init__(self, job: dict[str, Any], run: Callable[..., None], send: Callable[..., None]) -> None:
        self.job, self.run_job, self.send = job, run, send
        self.folder, self.preloaded = sys.path[0], set(sys.modules)
        self.search_path, self.importers = list(sys.path), list(sys.meta_path)
        self.originals = {path: Path(self.folder, path).read_bytes() for path in job["marked"]}
        self.reached: set[int] = set()
        builtins.__reach__ = self._reach  # type: ignore[attr-defined]
        signal.signal(signal.SIGPROF, self._interrupt)

    def examine(self) -> None:
        values = self._try_inputs([source for kind, source, _ in self.job["steps"] if kind == "probe"])
        if not (marked := self.job["marked"]):
            return
        self.reached = set()
        with_marks, reached, began = self._verdicts(marked, _CHECKS_SECONDS), self.reached, process_time()
        plain = self._verdicts({}, _CHECKS_SECONDS)
        if plain != with_marks or "passed" not in plain:  # it cannot run twice in one process, or with marks
            return
        seconds = 0.05 + 5 * (process_time() - began)
        by_call = {call: [*self.reached] for call, _ in self._results(marked, values)}
        self.send("reached", json.dumps([[*reached], by_call]))
        for mutant in self.job["mutants"]:
            verdicts, differing = self._verdicts(mutant, seconds), None
            passes = (verdicts[place] == "passed" for place, was in enumerate(plain) if was == "passed")
            if len(verdicts) == len(plain) and all(passes):
                differing = [call for call, got in self._results(mutant, values) if got[2] != values[call]]
            self.send("mutant", json.dumps(differing))

    def _try_inputs(self, calls: list[str]) -> dict[str, str]:
        """Send what each call gives, and return the values. A call that varies by itself is left out."""
        results = dict(self._results({}, calls))
        values = {call: result[2] for call, result in results.items() if result[0] == "passed"}
        varying = {call for call, again in self._results({}, values) if again[2] != values[call]}
        for call, (verdict, _, got, error, *_) in results.items():
            if call not in varying:
                self.send("call", json.dumps([call, verdict, got, error]))
        return {call: value for call, value in values.items() if call not in varying}

    def _verdicts(self, texts: Texts, seconds: float) -> list[str]:
        found: list[str] = []
        with suppress(TooSlow), _limited(seconds):
            for job in self.job["jobs"]:
                self._reset(texts)
                self.run_job(job, lambda verdict, *_: found.append(verdict))
        return found

    def _results(self, texts: Texts, calls: Collection[str]) -> Iterator[tuple[str, Result]]:
        if not calls:
            return
        self._reset(texts)
        (program := Program(self.job)).load()
        steps, slow = Steps(self.job, program, Watch(None, None)), 0
        for kind, source, want in self.job["steps"]:
            if kind == "setup":
                steps.run(kind, source, want)
        for call in calls:
            self.reached = set()
            with _limited(_CALL_SECONDS):
                result = steps.run("probe", call, "")
            yield call, result
            if (slow := slow + result[3].startswith(TooSlow.__name__)) == _SLOW_CALLS:
                return

    def _reset(self, texts: Texts) -> None:
        """Put these texts in the program's files, and forget what was imported from its folder."""
        sys.path[:], sys.meta_path[:] = self.search_path, self.importers
        for name, module in list(sys.modules.items()):
            spec = getattr(module, "__dict__", {}).get("__spec__")
            places = [spec.origin or "", *(spec.submodule_search_locations or ())] if spec else []
            if name not in self.preloaded and (not spec or any(self.folder in each for each in places)):
                del sys.modules[name]
        for path, original in self.originals.items():
            with Path(self.folder, path).open("r+b") as file:  # emptying it first would flush it to the disk
                file.truncate(file.write(texts[path].encode() if path in texts else original))

    def _reach(self, index: int, test: object = True) -> bool:
        """Note that a spot was reached. A condition's false way has the index before its true one."""
        truth = bool(test)
        self.reached.add(index if truth else index - 1)
        return truth

    def _interrupt(self, _: int, frame: FrameType | None) -> None:
        """Raise TooSlow, but only inside the program's code, so that the harness survives."""
        names = (each.f_code.co_filename for each, _ in walk_stack(frame))
        if any(name.removeprefix(f"{self.folder}/") in self.job["modules"] for name in names):
            raise TooSlow("no answer in time")


@contextmanager
def _limited(seconds: float) -> Iterator[None]:
    signal.setitimer(signal.ITIMER_PROF, seconds, 0.002)  # again and again, since a program may catch it
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
