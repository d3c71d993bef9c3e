"""What the checks found, in words for a prompt."""

from ..log.run import Run
from ..text import fenced, gist
from ..verifiers.base import Outcome
from ..workspace.patches import diff_between
from .candidates import Candidate

SHOWN = 5


def evidence(run: Run, version: Candidate | None) -> str:
    report = version.report if version else None
    if version is None or report is None:
        return ""
    if not report.executed:
        return run.prompt("evidence.not_run")
    if report.error:
        return run.prompt("evidence.broken", error=gist(report.error, 400))
    name = "written_tests" if report.model_written else "checks" if report.total else "no_checks"
    lines = [run.prompt(f"evidence.{name}", passed=report.passed, total=report.total - report.skipped)]
    lines += report.notes if report.model_written else ()
    lines += [run.prompt("evidence.failure", outcome=describe(each)) for each in report.failures[:SHOWN]]
    failed = [test for test in report.proposed if test.after == "failed"][:SHOWN]
    lines += [
        run.prompt("evidence.failure", outcome=f"{test.name} -> {gist(test.error, 200)}") for test in failed
    ]
    lines += [describe(probe) for probe in list(version.probes.values())[:SHOWN]]
    return "\n".join(lines)


def describe(outcome: Outcome) -> str:
    facts = {"expected": outcome.expected, "got": outcome.got, "error:": outcome.error}
    found = ", ".join(f"{name} {gist(value, 200)}" for name, value in facts.items() if value)
    return f"{gist(outcome.label, 200)} -> {found or 'false'}"


def change_made(run: Run, version: Candidate | None) -> str:
    """The diff from the code that the run started with, for those who judge the version."""
    workspace, base = run.state.workspace, run.state.base
    if not (version and base and run.state.mode.changes):
        return ""
    made = diff_between(workspace, base, version.version)
    return run.prompt("evidence.diff", diff=fenced(made, "diff")) if made else ""


def last_refusal(run: Run) -> str:
    """Why the last reply with edits made no version. In the order asked, which timing cannot change."""
    details = [detail for key in run.asks if key in run.answers and (detail := run.answers[key].detail)]
    return details[-1].refusal if details else ""
