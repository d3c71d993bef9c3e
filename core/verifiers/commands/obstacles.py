"""Tells where the set-up or the sandbox, and not the project's code, is why its tests fail."""

import os
import re
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path

from ...errors import InputError
from ...phrases import phrase
from ...text import gist
from ...workspace.languages import LANGUAGES
from .dependencies import require_installed
from .project import ProjectCommand
from .scripts import names_a_runner
from .trial import Trial

_MOST_NAMES = 3
_SHELLS_OWN = ("PATH", "HOME", "PWD", "TMPDIR", "LANG", "USER", "LOGNAME", "TZ", "PYTHONPATH")
_EXTENSION_SOURCES = (".c", ".h", ".cc", ".cpp", ".cxx", ".hpp", ".pyx", ".pxd", ".rs")
_NO_NETWORK = re.compile(
    r"Network is unreachable|failure in name resolution|Name or service not known|UnknownHostException"
    r"|Connection refused|\b(ECONNREFUSED|ENETUNREACH|ENOTFOUND|EAI_AGAIN)\b"
)
_NOT_DOWNLOADED = re.compile("|".join(language.not_downloaded for language in LANGUAGES))
_REFUSED = re.compile(
    r"Permission denied|Operation not permitted|Read-only file system|\b(EACCES|EPERM|EROFS)\b"
)
_ABSENT = re.compile(
    r"(?i)no such file|not found|not exist|can(?:not|'t| not) (?:find|open)|ENOENT|failed to read"
)
_PATH = re.compile(r"""(?<![\w.:/~>-])(?:<sandbox>|~|\.\.)?/[^\s'"`:,;()\[\]<>]+""")
_PROGRAM = re.compile(
    r"([\w.+-]+): (?:command )?not found|directory: '([\w.+-]+)'|spawn(?:Sync)? ([\w.+-]+) ENOENT"
)
_NOT_INSTALLED = re.compile(
    r"^\S*python[\d.]*: (No module named|can't open file) .*|^.*: (command )?not found$"
    r"|^make: \*\*\* No (rule to make target|targets specified).*|^npm \S+ (Missing script|enoent) ?.*",
    re.MULTILINE,
)


def require_a_start(project: ProjectCommand, trial: Trial) -> tuple[str, ...]:
    """Raise InputError unless the command ran tests, or failed in a way that a change could mend.

    Return notes on where the sandbox may be why some tests fail.
    """
    command, ending, signs = project.command, trial.ending, signs_of_the_sandbox(project, trial)
    found = (*signs, *_withheld_files(project, trial))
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


def signs_of_the_sandbox(project: ProjectCommand, trial: Trial) -> list[str]:
    """Return a sentence with the cause and the cure for each sign of the sandbox in the failures."""
    errors = "\n".join(case.error for case in trial.failures) or trial.ending.output
    return list(_signs(project, errors)) if trial.ending.status or trial.failures else []


def _withheld_files(project: ProjectCommand, baseline: Trial) -> list[str]:
    """Return a sentence on the files that the copy lacks. A test may skip itself silently without one."""
    loan, output = project.stage.loan, baseline.ending.output
    paths = [path for path in loan.withheld if path.startswith(loan.inside) or Path(path).name in output]
    all_passed = baseline.ending.status == 0 and all(case.status == "passed" for case in baseline.cases)
    return [phrase("obstacle.withheld", paths=_listed(paths))] if paths and not all_passed else []


def unbuilt_extension(project: ProjectCommand, trial: Trial, changed: Iterable[str]) -> str:
    """Return a sentence if a compiled module's source has changed, and Python's tests used its old build."""
    sources = [path for path in changed if path.endswith(_EXTENSION_SOURCES)]
    if not sources or trial.built_an_extension or trial.runners.isdisjoint(("pytest", "unittest")):
        return ""
    built = [name for name in project.stage.loan.names() if name.endswith(".so")]
    return phrase("obstacle.unbuilt", built=_listed(built), sources=_listed(sources)) if built else ""


def _signs(project: ProjectCommand, errors: str) -> Iterator[str]:
    missing = [line for line in errors.splitlines() if _ABSENT.search(line) or _REFUSED.search(line)]
    if paths := [str(path) for line in missing for path in _closed_paths(project, line)]:
        yield phrase("obstacle.closed_path", paths=_listed(paths))
    elif refusal := next(filter(_REFUSED.search, missing), ""):
        cure = "obstacle.read_only" if project.stage.has_mounts else "obstacle.landlock"
        yield phrase(cure, error=gist(refusal, 200))
    own_path = os.pathsep.join(project.environment.path)
    for name in dict.fromkeys(map("".join, _PROGRAM.findall(errors))):
        if shutil.which(name) and not shutil.which(name, path=own_path):
            yield phrase("obstacle.program", name=name, command=project.command)
    lacking = os.environ.keys() - {*_SHELLS_OWN, *project.environment.variables}
    named = lacking.intersection(re.findall(r"\b[A-Z][A-Z\d_]{3,}\b", errors))
    if names := sorted(name for name in named if f"{name}=" not in project.script):
        yield phrase("obstacle.variable", names=_listed(names), name=names[0], command=project.command)
    if _NOT_DOWNLOADED.search(errors):
        yield phrase("obstacle.not_downloaded", command=project.command)
    elif failure := _NO_NETWORK.search(errors):
        yield phrase("obstacle.network", error=failure[0])


def _closed_paths(project: ProjectCommand, line: str) -> Iterator[Path]:
    """Yield the paths in a line that exist on this machine, and that the command cannot see."""
    environment = project.environment
    for name in _PATH.findall(line):
        real = re.sub(r"^(<sandbox>/home|~)", lambda _: str(Path.home()), name.rstrip("."))
        path = Path(os.path.normpath(environment.root / real))
        is_outside = not path.is_relative_to(environment.top)
        if is_outside and os.path.lexists(path) and not project.stage.shows(path):
            yield path


def _listed(names: list[str]) -> str:
    return ", ".join(list(dict.fromkeys(names))[:_MOST_NAMES])
