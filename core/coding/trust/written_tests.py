"""A model's tests, sorted into those that pass, those that may show a bug, and those that cannot run."""

import re
from typing import NamedTuple

from ...verifiers.base import Report
from ...workspace.definitions import Part, parsed
from ...workspace.edits.removals import without_definition
from ...workspace.python.syntax import dedent
from ...workspace.workspace import Version
from .records import Suspect

_BLAMES_THE_CODE = re.compile(r"$|assert|AssertionError|Failed|(?s:.*)\((\S+, )?line \d+: ")


class Sorted(NamedTuple):
    kept: Version
    suspects: tuple[Suspect, ...] = ()
    broken: tuple[str, ...] = ()


def sorted_tests(version: Version, report: Report) -> Sorted:
    kept, suspects, broken = dict(version), list[Suspect](), list[str]()
    for failure in report.failures:
        path, *names = failure.label.partition("[")[0].split("::")
        source = parsed(path, kept.get(path) or "")
        if not (trail := _trail_to(source.parts, names)):  # another of its cases has taken it out
            continue
        if _BLAMES_THE_CODE.match(failure.error) or (failure.trace and failure.trace[-1][0] != path):
            suspects.append(Suspect(dedent(source.lines[trail[-1].start : trail[-1].end]), failure))
        else:
            broken.append(names[-1])
        kept[path] = without_definition(path, source.text, ".".join(part.name for part in trail))
    if not report.passed:
        failed = [failure.label for failure in report.failures]
        kept = {path: text for path, text in kept.items() if not any(f.startswith(path) for f in failed)}
    return Sorted(kept, tuple(suspects), tuple(broken))


def _trail_to(parts: list[Part], names: list[str]) -> list[Part]:
    """Return a test after the classes around it. It ends at a class that holds nothing but the test."""
    trail = list[Part]()
    for name in names:
        if not (found := [part for part in parts if part.is_definition and part.name == name]):
            return []
        trail, parts = [*trail, found[-1]], found[-1].members
    while len(trail) > 1 and len(trail[-2].members) == 1:
        trail.pop()
    return trail
