"""Refuses a test command that cannot start on the user's own files, before any model is asked."""

import re

from ...errors import InputError
from ...phrases import phrase
from ...text import gist
from .dependencies import require_installed
from .obstacles import signs_of_the_sandbox, withheld_files
from .project import Project
from .scripts import names_a_runner
from .trial import Trial

_NOT_INSTALLED = re.compile(
    r"^\S*python[\d.]*: (No module named|can't open file) .*|^.*: (command )?not found$"
    r"|^make: \*\*\* No (rule to make target|targets specified).*|^npm \S+ (Missing script|enoent) ?.*",
    re.MULTILINE,
)


def require_a_start(project: Project, trial: Trial) -> tuple[str, ...]:
    """Raises InputError unless the command ran tests, or failed in a way that a change could mend.

    Returns notes on where the sandbox may be why some tests fail.
    """
    command, ending, signs = project.command, trial.ending, signs_of_the_sandbox(project, trial)
    found = (*signs, *withheld_files(project, trial))
    if ending.status and not any(case.status == "passed" for case in trial.cases):
        require_installed(project.tree, command, ending.output)
    expects_tests = bool(trial.runners) or names_a_runner(project.script)
    cannot_run = ending.status in (126, 127)
    if signs and (expects_tests or cannot_run) and all(case.is_load for case in trial.cases):
        raise InputError(phrase("command.cannot_start", command=command, reason=signs[0]))
    if any(case.status != "skipped" for case in trial.cases) or ending.stopped:
        return found
    missing = _NOT_INSTALLED.search(ending.output) if ending.status else None
    if missing or cannot_run:
        reason = gist(missing[0] if missing else ending.output, 300)
        raise InputError(phrase("command.cannot_start", command=command, reason=reason))
    was_ended_by_the_code = ending.status == 0 and trial.runners and not trial.complete
    if not expects_tests or trial.trace:
        return found
    if trial.cases:
        raise InputError(phrase("command.all_skipped", command=command))
    if was_ended_by_the_code:
        return found
    raise InputError(phrase("command.no_tests", command=command, output=gist(ending.output[-400:], 400)))
