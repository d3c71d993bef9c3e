"""One run of a test command on one set of files, and all that it showed."""

import json
import re
import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from ...sandbox.commands.job import Ending
from ...sandbox.commands.scratch import Scratch
from ...text import storable
from ...workspace.languages import LANGUAGES
from ...workspace.languages.cases import Case, Suite
from ..base import Trace
from .file_names import is_test
from .reports.junit import read_junit
from .reports.recorded import read_recorded
from .reports.tap import read_tap
from .reports.traces import Places
from .staging import LENT

_OUTPUT_READERS = [language.read_output for language in LANGUAGES if language.read_output]
_REPORT_BYTES = 64 << 20
_KEPT_START, _KEPT_END = 2000, 4000
_ESCAPES = re.compile(r"\x1b(\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(\x07|\x1b\\)|\(?.)?|[\0-\x08\r]")


Covered = dict[str, dict[str, list[int]]]  # by test and by path, the lines that ran


class Trial(Struct, frozen=True):
    ending: Ending  # with the two ends of the output
    cases: list[Case]
    runners: set[str]  # those that started
    complete: bool  # each of them reported to its end
    trace: Trace  # the places that the output names
    rewritten: frozenset[str]  # files of the project that the command changed
    places: Places
    covered: Covered  # empty unless the tests were traced
    built_an_extension: bool  # the command wrote a compiled Python module

    @property
    def failures(self) -> list[Case]:
        return [case for case in self.cases if case.status == "failed"]


def read_trial(
    ending: Ending, scratch: Scratch, root: Path, paths: frozenset[str], changed: set[str]
) -> Trial:
    tidy, places = Tidy(scratch, root), Places(paths | changed)
    output = tidy(ending.output)
    suites, exits = read_recorded(scratch.reports, _json_lines)
    suites = [*suites, *(suite for read in _OUTPUT_READERS for suite in read(output))] or read_tap(output)
    try:
        touched = [path for path in scratch.touched() if path not in changed]
    except OSError:  # the command made a folder unreadable, which could hide anything
        touched, suites = [], [*suites, Suite("")]
    if not suites:
        written = [scratch.copy / path for path in sorted(touched) if path.endswith(".xml")]
        suites = [suite for path in written for suite in read_junit(plain_file(path))]
    for suite in suites:
        _tidy_cases(suite, tidy, places)
    left_early = any(not is_test(path) for place in exits for path, _ in places.trace(tidy(place)))
    return Trial(
        replace(ending, output=_ends(output)),
        [case for suite in suites for case in suite.cases],
        {suite.runner for suite in suites},
        all(suite.complete for suite in suites) and not left_early,
        places.trace(output[-50_000:]) if ending.status != 0 else (),
        paths.intersection(touched),
        places,
        dict(_covered(scratch.reports)),
        any(path.endswith(".so") for path in touched),
    )


def _covered(reports: Path) -> Iterator[tuple[str, dict[str, list[int]]]]:
    for line in (line for file in reports.glob("*.lines") for line in plain_file(file).splitlines()):
        with suppress(msgspec.DecodeError):  # the time limit may have cut the last one short
            yield msgspec.json.decode(line, type=tuple[str, dict[str, list[int]]])


class Tidy:
    """Takes this machine's paths and a terminal's codes out of a text."""

    def __init__(self, scratch: Scratch, root: Path) -> None:
        lent = LENT / scratch.copy.relative_to(scratch.top)
        project = "|".join(re.escape(str(path)) for path in (scratch.copy, root, lent))
        self._inside = re.compile(rf"(?:file://|(?<![\w./-]))(?:{project})(?:(/)|(?![\w.-]))")
        self._scratch = str(scratch.folder)

    def __call__(self, text: str) -> str:
        text = self._inside.sub(lambda found: "" if found[1] else ".", _ESCAPES.sub("", text))
        return storable(text.replace(self._scratch, "<sandbox>"))


def _tidy_cases(suite: Suite, tidy: Tidy, places: Places) -> None:
    files = {file: places.find(tidy(file)) for file in {case.file for case in suite.cases}}
    for case in suite.cases:
        case.runner, case.file, case.name = suite.runner, files[case.file], tidy(case.name)
        if case.status == "failed":
            case.error = tidy(case.error[:4000]).strip()
            case.details = tidy(_ends(case.details, 10_000, 10_000))


def _ends(text: str, start: int = _KEPT_START, end: int = _KEPT_END) -> str:
    return text if len(text) <= start + end else f"{text[:start]}\n[…]\n{text[-end:]}"


def plain_file(path: Path, most_bytes: int = _REPORT_BYTES) -> bytes:
    """Return a regular file's bytes, or none. The command may have put a link or a pipe there."""
    with suppress(OSError):
        if stat.S_ISREG((status := path.lstat()).st_mode) and status.st_size <= most_bytes:
            return path.read_bytes()
    return b""


def _json_lines(path: Path) -> list[Any]:
    return [json.loads(line) for line in plain_file(path).splitlines()]
