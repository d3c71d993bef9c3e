"""Loads the program and runs its checks.

The first message is "ready" with the names of any tests, or "broken" with the reason. One "passed",
"failed" or "skipped" message a step follows.
"""

import os
import sys
import warnings

from ....sandbox.inside.job import give_up_rights, read_job
from .guard import Guard
from .program import Program, add_import_folders
from .steps import CHECKS, Steps
from .watch import Watch


def main() -> None:
    (job, send), leave = read_job(), os._exit
    _let_warnings_happen()
    if job["tests"]:
        try:
            from .testfile import TestFile  # slow to import, and unreadable once confined
        except (ImportError, SyntaxError):
            send("broken", "A test file needs pytest. Install it in the project's environment")
            return
    give_up_rights(job, send)
    add_import_folders(job["roots"], job["last_roots"])
    program = Program(job["target"], job["modules"], job["written"], job["flat"])
    watch = Watch(job["queries"], Guard(job["words"]) if job["guarded"] else None)
    try:
        if not job["tests"]:
            program.compile_written()
        if job["load"]:
            program.load()
        if job["tests"]:
            TestFile(job["tests"], program, watch, len(job["done"]), send).run(job["settings"])
        else:
            steps = Steps(program, watch, job["wanted"], job["imports"], job["homes"])
            for (kind, source, want), passed in zip(job["steps"], job["done"]):  # noqa: B905
                # This process replaces one that hung or died.
                if passed and kind in ("setup", "example") and not want:
                    steps.run(kind, source, want)
            send("ready")
            for step in job["steps"][len(job["done"]) :]:
                send(*steps.run(*step))
    except BaseException as error:
        send("broken", program.explain(error), *program.trace(error))
    leave(0)  # without waiting for the program's threads


def _let_warnings_happen() -> None:
    """Takes back `-Wignore`. Checks see the warnings that a script would, and none is printed."""
    sys.warnoptions.clear()
    warnings.filters.remove(("ignore", None, Warning, None, 0))  # type: ignore[attr-defined]
    warnings.filterwarnings("default", category=DeprecationWarning, module=CHECKS)
    warnings.showwarning = lambda *_, **__: None
