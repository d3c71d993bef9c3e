"""Loads the program and runs its checks.

The first message is "ready" with the names of any tests, or "broken" with the reason. One "passed",
"failed" or "skipped" message a step follows. A job with mutants has other messages: see `variants`.
"""

from __future__ import annotations

import os
import sys
import warnings

from ....sandbox.inside.job import give_up_rights, read_job
from .guard import Guard
from .program import Program
from .steps import CHECKS, Steps
from .watch import Watch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


def main() -> None:
    (job, send), leave = read_job(), os._exit
    _let_warnings_happen()
    # These modules are slow to import, and cannot be read once the process is confined.
    if "mutants" in job:
        from .variants import Variants
    if any(each["test_file"] for each in job.get("jobs", [job])):
        try:
            from .testfile import TestFile
        except (ImportError, SyntaxError):
            send("broken", "A test file needs pytest. Install it in the project's environment")
            return
    give_up_rights(job, send)

    def run(job: dict[str, Any], send: Callable[..., None]) -> None:
        program, done = Program(job), job.get("done", [])
        watch = Watch(job["queries"], Guard(job["words"]) if job.get("guarded") else None)
        try:
            if not job["test_file"]:
                program.compile_written()
            if job["load"]:
                program.load()
            if job["test_file"]:
                TestFile(job["test_file"], program, watch, len(done), send).run(job["settings"])
            else:
                Steps(job, program, watch).run_all(job["steps"], done, send)
        except BaseException as error:
            send("broken", program.explain(error), *program.trace(error))

    try:
        if "mutants" in job:
            Variants(job, run, send).examine()
        else:
            run(job, send)
    finally:
        leave(0)  # without waiting for the program's threads


def _let_warnings_happen() -> None:
    """Take back `-Wignore`. Checks see the warnings that a script would, and none is printed."""
    sys.warnoptions.clear()
    warnings.filters.remove(("ignore", None, Warning, None, 0))  # type: ignore[attr-defined]
    warnings.filterwarnings("default", category=DeprecationWarning, module=CHECKS)
    warnings.showwarning = lambda *_, **__: None
