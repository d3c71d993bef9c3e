"""What a run has come to: its best version or its answer, with all that the user should know of it."""

from msgspec.structs import replace

from ..log.conclusion import answer_notes, conclusion, crew_notes
from ..log.events import Said
from ..log.team import USER
from ..phrases import phrase, sentences
from ..verifiers.python.missing_packages import advice, missing_packages
from ..workspace.edits.removals import notes_on_lost_lines, removals
from ..workspace.patches import changes, changes_between, patch
from ..workspace.python.modules import UNNAMED
from ..workspace.workspace import is_foreign
from .candidates import Candidate
from .events import Result, posted, version_in
from .evidence import last_refusal
from .showing import opening_notes
from .state import CodingRun
from .trust.grading import evidence_for
from .trust.questions import questions_on
from .trust.records import Finding
from .trust.review import review_text
from .trust.values import as_check
from .trust.written_tests import Sorted, sorted_tests
from .verdict import verdict_on


def result_of(run: CodingRun) -> Result:
    state, result, best = run.state, _outcome(run), run.state.versions.best
    if best and state.verified and best.delivered != state.offered:  # the attempt is shown, but not offered
        notes = (phrase("result.kept"), *result.notes)
        result = replace(result, project="", kept=_kept(run), notes=notes)
    elif run.follows_up and (result.code is None or state.mode.reply_is == "words"):
        result = replace(result, kept=_kept(run))
    elif state.version_for_next_run not in (state.offered, state.working):
        result = replace(result, notes=(*result.notes, phrase("result.mended_nothing")))
    users = (said for said in run.messages if said.source == USER)
    set_aside = (note for said in users if posted(said).dropped for note in said.notes)
    notes = (*result.notes, *set_aside, *crew_notes(run), *opening_notes(state))
    before = state.opened.report if state.opened and state.project.digest else None
    return replace(result, notes=notes, mode=state.mode_name, before=before)


def _kept(run: CodingRun) -> Result | None:
    """Return the result of the code that the run began with."""
    state, baseline = run.state, run.state.versions.baseline
    if state.is_still_verified:
        return state.verified
    return _with_code(run, baseline) if baseline else None


def _outcome(run: CodingRun) -> Result:
    state, answer = run.state, run.answer
    if state.mode_name == "review" and (reviewed := state.versions.best or state.versions.baseline):
        return _review(run, reviewed)
    best = state.versions.best or (state.versions.baseline if state.task.skip_agents else None)
    result = _with_code(run, best) if best else _without_code(run)
    in_words = state.mode.reply_is == "words" or not state.task.checks
    is_wanted = answer and (answer.subtask or in_words) and not last_refusal(run)
    if answer and is_wanted and (best is None or _is_final(run, answer)):
        return replace(result, text=answer.text, notes=(*answer_notes(run), *result.notes))
    return result


def _review(run: CodingRun, version: Candidate) -> Result:
    """Return the result of a review: what each agent said, and the status of the user's code."""
    spoken = {name: said for name, said in run.said.items() if not said.failure}
    if not spoken:
        return Result("none", summary=phrase("result.no_review"))
    result = _with_code(run, version)
    summary = phrase("result.review", summary=result.summary)
    text = review_text(result, spoken, run.task.text)
    return replace(result, summary=summary, text=text, changes=(), patch=b"", unchanged=True)


def _is_final(run: CodingRun, answer: Said) -> bool:
    """Whether the answer counts beside code: it is a crew's, a rated one, or the last word."""
    return bool(answer.subtask or run.team.policy == "reflexion" or answer is run.messages[-1])


def _without_code(run: CodingRun) -> Result:
    if refusal := last_refusal(run):
        return Result("none", summary=phrase("result.no_code"), notes=(phrase("edit.refused", why=refusal),))
    if run.state.task.checks and run.state.mode.reply_is != "words":
        return Result("none", summary=phrase("result.no_code"))
    prose = conclusion(run)
    return Result(prose.status, summary=prose.summary)


def _with_code(run: CodingRun, best: Candidate) -> Result:
    state, workspace, base, report = run.state, run.state.workspace, run.state.base or {}, best.report
    verdict = verdict_on(state, best)
    evidence = evidence_for(state, best, verdict.status == "verified" and verdict.covers_last_request)
    questions = questions_on(state, best, evidence.grade)
    tests = sorted_tests(best.version, report) if report and report.model_written else Sorted({})
    is_bare = not (workspace.code or state.project.digest) and list(best.version) == [UNNAMED]
    changed = () if is_bare else changes(workspace, best.delivered)  # `code` says it all
    before, after = workspace.all_texts(None if workspace.code else base), workspace.placed(best.version)
    removed, replies = removals(before, after), [answer.detail for answer in run.answers.values()]
    notes = [
        *([phrase("result.removed", names=", ".join(removed))] if removed else []),
        *(() if is_bare else notes_on_lost_lines(before, after)),
        *_report_notes(run, best),
        *_comparison(run, best),
        *(note for each in replies if each and each.version == best.version for note in each.notes),
        *_review_notes(run, best),
        *(phrase("result.crashes", call=crash.label, error=crash.error) for crash in best.crashes),
        *([phrase("trust.tests_left_out", names=", ".join(tests.broken))] if tests.broken else []),
    ]
    to_confirm = [each for each in questions if each.options[1:] or not state.checks]
    has_step = run.follows_up and changed and changes(workspace, base) and base != best.version
    return Result(
        verdict.status,
        workspace.listing(best.delivered) or best.code,
        report,
        verdict.summary,
        tuple(dict.fromkeys(notes)),
        tuple(as_check(each.call, each.options[0]) for each in to_confirm),
        changes=changed,
        patch=patch(workspace, changed),
        unchanged=bool(workspace.version({})) and not changed,
        removed=tuple(removed),
        step=patch(*changes_between(workspace, base, best.delivered)) if has_step else b"",
        project=workspace.project.root,
        evidence=evidence,
        questions=questions,
        findings=_findings(run, best),
        possible_bugs=tests.suspects,
        proposed_tests=report.proposed if report else (),
        objection=_objection(run, best),
    )


def _report_notes(run: CodingRun, best: Candidate) -> list[str]:
    """Return the verifier's notes, and those on what it did not run."""
    if not (report := best.report):
        return []
    notes = list(report.notes)
    if report.executed and not (report.command or run.team.verifier):
        notes += map(advice, missing_packages(report))
        changed = changes_between(run.state.workspace, run.state.base or {}, best.version)[1]
        if foreign := [change.name for change in changed if is_foreign(change.name)]:
            notes.append(phrase("result.foreign_not_run", files=", ".join(foreign)))
    return [*notes, phrase("result.skipped", count=report.skipped)] if report.skipped else notes


def _comparison(run: CodingRun, best: Candidate) -> list[str]:
    """Return a note that compares the result with the code that the run started from."""
    baseline = run.state.versions.baseline
    if not run.state.mode.changes or baseline is None or (before := baseline.report) is None:
        return []
    if best is baseline:
        return [phrase("result.code_unchanged")] if best.posted and run.turns else []
    if not (best.report and before.total and (before.failing or best.failing)):
        return []
    tally = phrase("result.before_change", passed=before.passed, total=before.total - before.skipped)
    is_worse = best.failing and best.score < baseline.score
    return [sentences(tally, phrase("result.earlier_was_better")) if is_worse else tally]


def _review_notes(run: CodingRun, best: Candidate) -> list[str]:
    notes, latest = [], run.state.versions.latest
    if latest and best.posted and latest is not best:
        is_held_back = latest.changes_passing_behaviour
        notes.append(phrase("trust.held_back" if is_held_back else "result.later_version_did_worse"))
    elif best.carried and not best.posted:
        notes.append(phrase("trust.other_draft"))
    if run.judges and run.turns:
        if run.verdict_on(best) is None:
            notes.append(phrase("result.not_reviewed", agent=run.judges[0].name))
        elif run.verdict_on(best) == "revise" and not (best.failing or _objection(run, best)):
            notes.append(phrase("result.not_approved"))
    return notes


def _objection(run: CodingRun, best: Candidate) -> str:
    """Return a judge's objection to a change that passes. A small model's is too often false to show."""
    if run.state.task.skip_agents:  # no judge has seen it again
        return "" if best.failing else run.state.earlier_objection
    if run.small_model or best.failing or not run.state.mode.changes or run.verdict_on(best) != "revise":
        return ""
    said = next(said for said in reversed(run.messages) if said.verdict == "revise")
    return f"{said.source}: {said.text}"


def _findings(run: CodingRun, best: Candidate) -> tuple[Finding, ...]:
    """Return the agents' claims about this version, the confirmed ones first and the dropped ones last."""
    found, about = list[Finding](), None
    for said in run.messages:
        if not (posted(said).findings and run.state.only_tests(said.source)):  # else it only adds their tests
            about = version_in(said) or about
        found += posted(said).findings if about == best.version else ()
    order = "confirmed", "opinion", "dropped"
    return tuple(sorted(dict.fromkeys(found), key=lambda each: order.index(each.status)))
