"""The facts behind a result, and the grade that they earn. It never changes the status."""

from collections.abc import Iterator

from ...phrases import phrase, word
from ...text import gist
from ...verifiers.base import Report, Scrutiny
from ..candidates import Candidate
from ..chat_checks import sides
from ..state import CodingState
from .inputs import inputs_for
from .records import Evidence, Grade

WELL_CHECKED = 3  # this many checks of the user's are as good as a second draft that agrees
SHOWN = 3
GUESSABLE = {"True", "False", "None", "0", "1", "-1", "''", "[]", "()", "{}"}


def evidence_for(state: CodingState, best: Candidate, has_witness: bool) -> Evidence:
    scrutiny, report = best.scrutiny, best.report or Report(executed=False)
    inputs = inputs_for(state, best.version) if state.checks and best.varied else {}
    inputs = {call: at_boundary for call, at_boundary in inputs.items() if call in best.varied}
    crashes = tuple(best.varied[call] for call in inputs if not best.varied[call].passed)
    ordinary = {call for call, at_boundary in inputs.items() if not at_boundary}
    rivals = state.versions.rivals_of(best) if inputs else []
    agreeing = [rival for rival in rivals if ordinary.isdisjoint(best.differences(rival))]
    # No input that shows a difference: it may be the same program in other words.
    missed = [mutant for mutant in scrutiny.missed if not inputs or not ordinary.isdisjoint(mutant.calls)]
    guessable = _guessable(state) if report.passed else ""
    backers = sum(state.times_drawn(each) for each in (best, *agreeing))

    unrun = [spot for spot in scrutiny.unreached if not spot.way]
    is_weak = not has_witness or unrun or guessable or best.crashes or len(agreeing) < len(rivals)
    is_strong = (
        scrutiny.mutants > len(scrutiny.missed)
        and not (missed or scrutiny.unreached or any(crash.label in ordinary for crash in crashes))
        and (backers > 1 or report.passed >= WELL_CHECKED)
    )
    grade: Grade = "weak" if is_weak else "strong" if is_strong else "some"

    facts = list(_on_scrutiny(state, scrutiny, report))
    facts += [phrase("trust.guessable", value=guessable)] if guessable else []
    facts += [phrase("trust.crashes", call=each.label, error=each.error) for each in crashes[:SHOWN]]
    if inputs and not crashes:
        facts.append(phrase("trust.no_crash", count=len(inputs)))
    drafts = backers + sum(state.times_drawn(each) for each in rivals if each not in agreeing)
    if inputs and drafts > 1:
        facts.append(phrase("trust.drafts_agree", alike=backers, total=drafts))
    if facts and not (has_witness or report.model_written):  # or they would all seem to speak for the code
        facts.append(phrase("trust.no_witness"))
    return Evidence(grade, tuple(facts), scrutiny, len(inputs), crashes, drafts, backers)


def _guessable(state: CodingState) -> str:
    """Return the value that all checks expect, if a wrong program could well give it by chance."""
    values = {sides(check)[1] for check in state.checks if check.kind != "setup"}
    return values.pop() if len(values) == 1 and values <= GUESSABLE else ""


def _on_scrutiny(state: CodingState, scrutiny: Scrutiny, report: Report) -> Iterator[str]:
    """Yield sentences on the lines that the checks reach, and on the planted faults that they catch."""
    who = phrase("trust.these_tests" if report.model_written else "trust.your_checks")
    unrun = [spot for spot in scrutiny.unreached if not spot.way]
    for path in dict.fromkeys(spot.path for spot in unrun):
        lines = list(dict.fromkeys(spot.line for spot in unrun if spot.path == path))
        yield phrase("trust.never_reach", who=who, place=_place(state, path, lines))
    for spot in [spot for spot in scrutiny.unreached if spot.way][:SHOWN]:
        place, condition = _place(state, spot.path, [spot.line]), gist(spot.condition, 80)
        yield phrase("trust.one_way", who=who, condition=condition, way=word(spot.way), place=place)
    if scrutiny.lines and not scrutiny.unreached:
        yield phrase("trust.all_branches" if scrutiny.branches else "trust.all_lines", who=who)
    if total := scrutiny.mutants:
        yield phrase("trust.mutants", who=who, caught=total - len(scrutiny.missed), total=total)
    for mutant in sorted(scrutiny.missed, key=lambda mutant: not mutant.calls)[:1]:
        place = _place(state, mutant.path, [mutant.line])
        yield phrase(
            "trust.missed", before=gist(mutant.before, 80), after=gist(mutant.after, 80), place=place
        )


def _place(state: CodingState, path: str, lines: list[int]) -> str:
    numbers = ", ".join(map(str, lines[:12])) + (", …" if lines[12:] else "")
    place = phrase("trust.lines" if lines[1:] else "trust.line", numbers=numbers)
    has_several_files = len(state.workspace.code) > 1 or state.project.digest
    return phrase("trust.in_file", place=place, path=path) if has_several_files else place
