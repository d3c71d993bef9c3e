"""What a prompt says of a version: what it changes, what the checks found, and what the agents said."""

from ..log.run import Run
from ..text import fenced, gist, paragraphs
from ..verifiers.base import Outcome
from ..workspace.patches import diff_between
from .candidates import Candidate, is_replaced
from .events import version_in

SHOWN = 5
SHORT_ERROR, LONG_ERROR = 200, 800  # characters
LONGEST_REMARK = 3000  # characters of another agent's message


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
    longest = SHORT_ERROR if run.small_model else LONG_ERROR
    for each in report.failures[:SHOWN]:
        name = "evidence.outdated" if is_replaced(each, report.proposed) else "evidence.failure"
        lines.append(run.prompt(name, outcome=describe(each, longest)))
    ran = (test for test in report.proposed if test.after != "not run")
    for test in sorted(ran, key=lambda test: test.after != "failed")[:SHOWN]:
        outcome = run.prompt("evidence.proposed", name=test.name, before=test.before, after=test.after)
        # A failure goes before the tally, which counts only the user's checks.
        lines.insert(
            0 if test.after == "failed" else len(lines), f"{outcome} {gist(test.error, longest)}".strip()
        )
    lines += [describe(probe) for probe in list(version.probes.values())[:SHOWN]]
    return "\n".join(lines)


def describe(outcome: Outcome, longest: int = SHORT_ERROR) -> str:
    facts = {"expected": outcome.expected, "got": outcome.got, "error:": outcome.error}
    found = ", ".join(f"{name} {gist(value, longest)}" for name, value in facts.items() if value)
    return f"{gist(outcome.label, 200)} -> {found or 'false'}"


def change_made(run: Run, version: Candidate | None) -> str:
    """The diff from the code that the run started with, for those who judge the version."""
    workspace, base = run.state.workspace, run.state.base
    if not (version and (base or run.state.has_hands) and run.state.mode.changes):
        return ""
    made = diff_between(workspace, base or {}, version.version)
    return run.prompt("evidence.diff", diff=fenced(made, "diff")) if made else ""


def remarks(run: Run, listener: str) -> str:
    """The last words of each of the other agents, without the code that they posted."""
    words = {
        name: said.text.partition("```")[0] if version_in(said) else said.text
        for name, said in run.said.items()
        if name != listener
    }
    return paragraphs(*(f"{name}: {gist(text, LONGEST_REMARK)}" for name, text in words.items() if text))


def last_refusal(run: Run) -> str:
    """Why the last reply with edits made no version. In the order asked, which timing cannot change."""
    details = [detail for key in run.asks if key in run.answers and (detail := run.answers[key].detail)]
    return details[-1].refusal if details else ""
