"""The jobs that gather evidence: each passing version on the inputs, and the checks on the best one."""

from collections.abc import Collection
from functools import partial
from threading import Event as Flag

from ...log.domain import Job
from ...verifiers.base import Scrutiny
from ...verifiers.commands.file_names import is_test
from ...workspace.files import changed_stretches
from ...workspace.languages import is_program
from ...workspace.workspace import Version
from ..candidates import Candidate
from ..events import Examined
from ..jobs import BUILT_IN, built_in_verifier, checks_for, with_credentials
from ..state import CodingRun, CodingState
from .inputs import inputs_for


def examinations(run: CodingRun) -> list[Job]:
    state = run.state
    if run.team.verifier not in ("", BUILT_IN) or state.mode_name == "explain":
        return []
    is_about_baseline = state.mode_name == "review" or state.task.skip_agents
    best = state.versions.best or (state.versions.baseline if is_about_baseline else None)
    others = [each for each in state.versions if each.green and not each.examined and each is not best]
    jobs: list[Job] = [partial(_examine, run, each.version, False) for each in others]
    if best and _is_worth_it(best) and not (best.examined and best.examined.scrutiny):
        jobs.append(partial(_examine, run, best.version, True))
    return jobs


def _is_worth_it(candidate: Candidate) -> bool:
    """Whether the version ran and passed, or has tests of a model's of which some passed."""
    if not (report := candidate.report) or not report.executed:
        return False
    return not report.failing or bool(report.model_written and report.passed)


def _examine(run: CodingRun, version: Version, closely: bool, cancel: Flag) -> Examined:
    state, examine = run.state, built_in_verifier(run).examine
    checks, are_written = checks_for(state, version)
    calls = [] if are_written else list(inputs_for(state, version))
    lines = _lines_in_question(state, version) if closely and checks else {}
    if not (calls or lines):
        return Examined(version, state.checks_given, (), Scrutiny())
    given = state.workspace, version, checks, calls, lines, cancel
    outcomes, scrutiny = with_credentials(run, examine, *given)
    return Examined(version, state.checks_given, outcomes, scrutiny if closely else None)


def _lines_in_question(state: CodingState, version: Version) -> dict[str, Collection[int]]:
    """Return the lines of code that differ from the user's, or all of them if none does, as in a review."""
    texts, given = state.workspace.texts(version), state.workspace.all_texts(None)
    code = {path: text.split("\n") for path, text in texts.items() if is_program(path) and not is_test(path)}
    changed: dict[str, Collection[int]] = {}
    for path, new in code.items():
        if (old := given.get(path, "").split("\n")) != new:
            changed[path] = _changed_lines(old, new)
    if changed or state.project.digest:
        return changed
    return {path: range(1, len(new) + 1) for path, new in code.items()}


def _changed_lines(old: list[str], new: list[str]) -> set[int]:
    """Return the numbers of the new lines, and of each line that stood right next to code that is gone."""
    rows = set[int]()
    for gone, added in changed_stretches(old, new):
        rows.update(added)
        if not added:
            rows |= {
                row for row, end in ((added.start - 1, gone[0]), (added.start, gone[-1])) if old[end].strip()
            }
    return {row + 1 for row in rows}
