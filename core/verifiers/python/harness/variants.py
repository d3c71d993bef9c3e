"""Runs the program on other inputs, then its checks on a marked copy of it and on each mutant.

It sends a "call" for each input, then "reached", then a "mutant" for each: null if a check noticed it, and
else the calls on which it differs. "done" is the last.
"""

import builtins
import json
import os
import signal
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from time import process_time
from traceback import walk_stack
from types import FrameType
from typing import Any

from ....sandbox.inside.job import give_up_rights, read_job
from .program import Program, add_import_folders
from .steps import Result, Steps
from .watch import Watch

CALL_SECONDS = 0.25  # of processor time, so that a busy machine changes nothing
SLOW_CALLS = 3  # after which no more are tried

Files = Mapping[str, tuple[str, bytes]]


class TooSlow(BaseException):
    pass


class Subject:
    def __init__(self, job: dict[str, Any]) -> None:
        self.job, self.folder = job, sys.path[0]
        self.reached: set[int] = set()
        self.saved: dict[str, bytes] = {}
        builtins.__reach__ = self.reach  # type: ignore[attr-defined]
        signal.signal(signal.SIGPROF, self.interrupt)

    def reach(self, index: int, test: object = True) -> bool:
        """Notes that a spot was reached. A condition's false way has the index before its true one."""
        self.reached.add(index - (not (truth := bool(test))))
        return truth

    def interrupt(self, _: int, frame: FrameType | None) -> None:
        """Raises TooSlow, but only inside the program's code, so that the harness survives."""
        names = (each.f_code.co_filename for each, _ in walk_stack(frame))
        if any(name.removeprefix(f"{self.folder}/") in self.job["modules"] for name in names):
            raise TooSlow("no answer in time")

    def program(self, changed: Files) -> Program:
        """The program with these changes, ready to be imported afresh."""
        for name, module in list(sys.modules.items()):
            spec = getattr(module, "__dict__", {}).get("__spec__")
            places = [spec.origin or "", *(spec.submodule_search_locations or ())] if spec else []
            if name not in self.job["loaded"] and (not spec or any(self.folder in each for each in places)):
                del sys.modules[name]
        for path, data in (self.saved | {path: data for path, (_, data) in changed.items()}).items():
            with open(f"{self.folder}/{path}", "r+b") as file:  # noqa: PTH123
                self.saved.setdefault(path, file.read())
                file.seek(0)
                file.truncate(file.write(data))
        modules = {
            path: (name, changed[path][0] if path in changed else text)
            for path, (name, text) in self.job["modules"].items()
        }
        return Program(self.job["target"], modules, self.job["written"], self.job["flat"])

    def steps(self, changed: Files, wanted: list[str], queries: list[str] | None) -> Steps:
        (program := self.program(changed)).load()
        return Steps(program, Watch(queries, None), wanted, self.job["imports"], self.job["homes"])

    def verdicts(self, changed: Files, seconds: float, test_file: Any) -> list[str]:
        job, found = self.job, list[str]()
        try:
            with limited(seconds):
                if job["steps"]:
                    steps = self.steps(changed, job["wanted"], job["queries"])
                    found += [steps.run(*step)[0] for step in job["steps"]]
                for path in job["test_files"]:
                    program, watch = self.program(changed), Watch(job["queries"], None)
                    if job["flat"]:
                        program.load()
                    tests = test_file(path, program, watch, 0, lambda verdict, *_: found.append(verdict))
                    tests.run(job["settings"])
                    sys.meta_path.remove(tests)
        except BaseException:
            found.append("broken")
        return found

    def results(self, changed: Files, calls: Sequence[str]) -> Iterator[tuple[str, Result]]:
        steps, slow = self.steps(changed, self.job["defined"], None), 0
        for kind, source, want in self.job["steps"]:
            if kind == "setup":
                steps.run(kind, source, want)
        for call in calls:
            self.reached = set()
            with limited(CALL_SECONDS):
                result = steps.run("probe", call, "")
            yield call, result
            if (slow := slow + result[3].startswith(TooSlow.__name__)) == SLOW_CALLS:
                return


@contextmanager
def limited(seconds: float) -> Iterator[None]:
    signal.setitimer(signal.ITIMER_PROF, seconds, 0.002)  # again and again, since a program may catch it
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


def examine(subject: Subject, test_file: Any, report: Callable[[str, object], None]) -> None:
    job = subject.job
    results = dict(subject.results({}, job["calls"])) if job["calls"] else {}
    values = {call: result[2] for call, result in results.items() if result[0] == "passed"}
    # A call that gives something else each time tells no two programs apart.
    unsteady = (
        {call for call, again in subject.results({}, [*values]) if again[2] != values[call]} if values else ()
    )
    for call, (verdict, _, got, error, *_) in results.items():
        if call not in unsteady:
            report("call", [call, verdict, got, error])
    if not job["traced"]:
        return
    calls = [call for call in values if call not in unsteady]
    subject.reached = set()
    traced, reached, began = subject.verdicts(job["traced"], 10, test_file), subject.reached, process_time()
    plain = subject.verdicts({}, 10, test_file)
    if plain != traced or "passed" not in plain:  # it cannot run twice in one process, or with marks
        return
    seconds = 0.05 + 5 * (process_time() - began)
    by_call = {call: [*subject.reached] for call, _ in subject.results(job["traced"], calls)} if calls else {}
    report("reached", [[*reached], by_call])
    for mutant in job["mutants"]:
        verdicts = subject.verdicts(mutant, seconds, test_file)
        if len(verdicts) != len(plain) or any(
            a == "passed" != b for a, b in zip(plain, verdicts, strict=True)
        ):
            report("mutant", None)
        else:
            others = subject.results(mutant, calls) if calls else ()
            report("mutant", [call for call, result in others if result[2] != values[call]])


def main() -> None:
    (job, send), leave = read_job(), os._exit
    test_file: Any = None
    if job["test_files"]:
        from .testfile import TestFile

        test_file = TestFile
    give_up_rights(job, send)
    add_import_folders(job["roots"], job["last_roots"])
    try:
        examine(
            Subject(job | {"loaded": set(sys.modules)}),
            test_file,
            lambda kind, what: send(kind, json.dumps(what)),
        )
    finally:
        send("done")
        leave(0)
