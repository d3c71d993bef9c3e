"""The few calls whose answers would settle most."""

from collections import Counter
from collections.abc import Iterator

from ...verifiers.base import Outcome
from ..candidates import Candidate
from ..chat_checks import sides
from ..state import CodingState
from .inputs import guessed_calls, inputs_for
from .records import CallQuestion, Grade
from .values import call_of, is_checkable, same, value_of

QUESTIONS = 3


def questions_on(state: CodingState, best: Candidate, grade: Grade) -> tuple[CallQuestion, ...]:
    """Ask about the calls on which passing drafts differ, and then, without strong evidence, about others."""
    if not best.green or (best.report and best.report.model_written):
        return ()
    rivals, asked = state.versions.rivals_of(best), dict[str, CallQuestion]()
    calls = [*_splitting(state, best, rivals), *(() if grade == "strong" else _doubtful(state, best))]
    for call in calls:
        options: list[str] = []
        for value in (value_of(each.results[call]) for each in (best, *rivals) if call in each.results):
            if not any(same(value, option) for option in options):
                options.append(value)
        if is_checkable(options[0]):
            asked[call] = CallQuestion(call_of(best.results[call]), tuple(filter(is_checkable, options)))
    return tuple(asked.values())[:QUESTIONS]


def _splitting(state: CodingState, best: Candidate, rivals: list[Candidate]) -> Iterator[str]:
    """Yield the shortest input on which each rival differs, by preference one on which nothing crashes."""
    usable = best.results if state.checks else {*best.probes, *_fitting_guesses(state, best)}
    splits = [[call for call in best.differences(rival) if call in usable] for rival in rivals]

    def length(call: str) -> tuple[bool, int]:
        crashes = any(not each.results[call].passed for each in (best, *rivals) if call in each.results)
        return crashes, len(call)

    asked: set[str] = set()
    for call in sorted(dict.fromkeys(call for calls in splits for call in calls), key=length):
        if any(call in calls and asked.isdisjoint(calls) for calls in splits):
            asked.add(call)
            yield call


def _doubtful(state: CodingState, best: Candidate) -> Iterator[str]:
    """Yield calls to confirm. Each reaches most of what the checks and the earlier ones leave open."""
    if not state.checks:
        guesses = *best.probes, *_fitting_guesses(state, best)
        yield from (call for call in guesses if _has_value(best.results[call]))
        return
    at_boundary = inputs_for(state, best.version)
    calls = [call for call in best.results if not at_boundary.get(call)]
    calls = [call for call in calls if is_checkable(value_of(best.results[call]))]
    gaps = [each.calls for each in best.scrutiny.unreached] + [each.calls for each in best.scrutiny.missed]
    seen = Counter(sides(check)[1] for check in state.checks)

    def worth(call: str) -> tuple[bool, int, int, int]:
        """Rank a call. The first is short, to be easy, and the rest are long, to catch wrong programs."""
        outcome, is_first = best.results[call], not state.checks[1:] and len(calls) == count
        length = -len(call) if is_first else len(call) + len(outcome.got)
        return outcome.passed, -seen[value_of(outcome)], sum(call in gap for gap in gaps), length

    count = len(calls)
    while calls:
        call = max(calls, key=worth)
        calls.remove(call)
        gaps = [gap for gap in gaps if call not in gap]
        seen[value_of(best.results[call])] += 1
        yield call


def _fitting_guesses(state: CodingState, best: Candidate) -> list[str]:
    fitting = (calls for calls in guessed_calls(state, best.version) if _has_value(best.varied.get(calls[0])))
    return [call for call in next(fitting, []) if call in best.varied]


def _has_value(outcome: Outcome | None) -> bool:
    return outcome is not None and outcome.passed and outcome.got != "None"
