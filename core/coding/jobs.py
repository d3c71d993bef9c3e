"""Running a version against the checks, and on Critic's inputs. Only here has it the real credentials."""

from collections.abc import Callable, Sequence
from functools import partial
from threading import Event as Flag
from typing import TypeVar, cast

from msgspec.structs import replace

from ..errors import InputError
from ..log.domain import Job
from ..phrases import phrase, with_texts
from ..text import same_or
from ..verifiers.base import Check, Outcome, Report, Tally, Verifier
from ..verifiers.project import ProjectVerifier
from ..workspace.languages import is_python
from ..workspace.workspace import Version, Workspace
from .candidates import Candidate
from .events import Checked, Probed
from .masks import learn_credentials
from .state import CodingRun, CodingState
from .verdict import with_old_failures_set_aside

BUILT_IN = "python"  # the verifier of a team that names none
Found = TypeVar("Found")


def built_in_verifier(run: CodingRun) -> ProjectVerifier:
    return cast(ProjectVerifier, run.registry.verifiers[BUILT_IN])


def open_jobs(run: CodingRun) -> list[Job]:
    versions, given = run.state.versions, run.state.checks_given
    waiting = list(versions.unchecked.values()) or versions.partly_checked
    checking: list[Job] = [partial(_check, run, each, given) for each in waiting]
    return checking or [partial(_probe, run, each) for each in versions.unprobed]


def report_on(run: CodingRun, version: Version, cancel: Flag, workspace: Workspace | None = None) -> Report:
    """The version against the chat's checks, or else its own tests where the user asked for those."""
    state = run.state
    checks, are_written = checks_for(state, version)
    if not (checks or run.team.verifier or state.project.digest or any(map(is_python, version))):
        return Report(executed=False)
    report = verify(run, version, checks, cancel, workspace)
    if not (are_written and report.executed):
        return with_old_failures_set_aside(state, report)
    return replace(_of_new_tests(report) if report.command else report, model_written=True, proposed=())


def checks_for(state: CodingState, version: Version) -> tuple[Sequence[Check], bool]:
    """The checks to run, and whether a model wrote the tests that count."""
    known = state.workspace.all_texts(state.base) if state.mode.reply_is == "tests" else version
    if new_tests := [Check(path, "tests") for path in version if path not in known]:
        return [check for check in state.checks if check.kind == "command"] or new_tests, True
    accepted = state.accepted.files.items()
    files = (
        Check(path, "deleted") if text is None else Check(path, "accepted", text) for path, text in accepted
    )
    return (*state.checks, *files), False


def verify(
    run: CodingRun,
    version: Version,
    checks: Sequence[Check],
    cancel: Flag,
    workspace: Workspace | None = None,
) -> Report:
    workspace = workspace or run.state.workspace
    verifier: Verifier = run.registry.verifiers[run.team.verifier or BUILT_IN]
    if verifier is not built_in_verifier(run) and any(check.kind == "command" for check in checks):
        raise InputError(phrase("project.own_verifier", name=run.team.verifier))
    if workspace.project.digest:
        learn_credentials(run, built_in_verifier(run).snapshot(workspace.project))
    return with_credentials(run, verifier.verify, workspace, version, checks, cancel)


def with_credentials(
    run: CodingRun, method: Callable[..., Found], workspace: Workspace, version: Version, *more: object
) -> Found:
    """Call a verifier's method with the real credentials in its arguments, and mask them in its answer."""
    try:
        found = method(*unmasked(run, workspace, version), *with_texts(more, run.secrets.reveal))
    except InputError as error:  # it may quote a command
        raise InputError(run.secrets.hide(str(error))) from error
    return with_texts(found, partial(masked_output, run))


def masked_output(run: CodingRun, text: str) -> str:
    """What code printed, without credentials. A snapshot may hold some that were never seen."""
    text = run.secrets.hide(text)
    return same_or(text, run.secrets.masking(run.input_filter)(text)) if run.state.project.digest else text


def unmasked(run: CodingRun, workspace: Workspace, version: Version) -> tuple[Workspace, Version]:
    if not run.secrets.values:
        return workspace, version
    files, version = with_texts((list(workspace.files.values()), version), run.secrets.reveal)
    return workspace.holding(files), version


def _check(run: CodingRun, candidate: Candidate, given: int, cancel: Flag) -> Checked:
    if candidate.version:
        report = _quick_failure(run, candidate, cancel) or report_on(run, candidate.version, cancel)
        return Checked(candidate.version, report, given)
    # The files as the user gave them. A command's own report says how its tests did on those.
    checks = checks_for(run.state, {})[0]
    if run.team.verifier or any(check.kind in ("assert", "example", "tests") for check in checks):
        return Checked(
            {}, verify(run, {}, [each for each in checks if each.kind != "command"], cancel), given
        )
    return Checked({}, Report(executed=False), given)


def _quick_failure(run: CodingRun, draft: Candidate, cancel: Flag) -> Report | None:
    """Run only the tests that the task is to mend, and return their report if the draft mends none.

    Most of a small model's many drafts end here, and so cost no run of the whole suite.
    """
    state, versions = run.state, run.state.versions
    before, checks = versions.baseline and versions.baseline.report, checks_for(state, {})[0]
    is_one_of_many = run.small_model and draft in versions and len(list(versions)) > 1
    has_only_a_suite = state.mode.changes and {check.kind for check in checks} == {"command"}
    if draft.report or draft.posted or not (before and is_one_of_many and has_only_a_suite):
        return None
    labels = [each.label for each in before.failures]
    labels += [test.name for test in before.proposed if test.after == "failed"]
    rerun = built_in_verifier(run).still_failing
    return with_credentials(run, rerun, state.workspace, draft.version, checks, labels, cancel)


def _of_new_tests(report: Report) -> Report:
    """The report of the version's new tests alone."""
    tests = (test for test in report.proposed if test.after in ("passed", "failed"))
    outcomes = tuple(Outcome(test.name, test.after == "passed", error=test.error) for test in tests)
    return replace(report, outcomes=outcomes, unlisted=Tally(), old_failures=0)


def _probe(run: CodingRun, candidate: Candidate, cancel: Flag) -> Probed:
    setup = [check for check in run.state.checks if check.kind in ("setup", "example") and not check.want]
    probes = [Check(call, "probe") for call in run.state.versions.calls if call not in candidate.probes]
    ran = verify(run, candidate.version, [*setup, *probes], cancel).outcomes[-len(probes) :]
    return Probed(
        candidate.version, ran or tuple(Outcome(each.source, False, skipped=True) for each in probes)
    )
