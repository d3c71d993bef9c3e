"""Reasons to suspect a place. Each gives some places a strength from 0 to 1."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

from .failures import Failure, place_of_test, title_of
from .references import Leads, References
from .words import IDENTIFIER, telling_words, words_in

Coverage = Mapping[str, Mapping[str, Collection[int]]]  # by a test's label and then by path, the lines it ran

MAX_PASSING_TESTS = 150


def mean(each: Sequence[Leads]) -> Leads:
    total: defaultdict[int, float] = defaultdict(float)
    for leads in each:
        for number, strength in leads.items():
            total[number] += strength / len(each)
    return total


def frames(code: References, failure: Failure, candidates: Collection[int]) -> Leads:
    """The innermost counts most, and each frame further out half as much."""
    numbers = (code.at(*frame) for frame in reversed(failure.trace))
    inside = dict.fromkeys(number for number in numbers if number is not None and number in candidates)
    return {number: 0.5**depth for depth, number in enumerate(inside)}


def failing_line(code: References, failure: Failure) -> Leads:
    """What the innermost line uses: a wrong value often comes from a call that has already returned."""
    for path, line in reversed(failure.trace):
        if (number := code.at(path, line)) is not None:
            return code.reached(code.used_in(code.lines[path][line - 1], code.places[number]))
    return {}


def start_of(code: References, failure: Failure) -> Leads:
    """The test, with its class, which sets it up."""
    test = place_of_test(code.texts, failure, lambda path: code.outlines.get(path, ()))
    starts = {code.numbers[test]: 1.0} if test else {}
    path, *names = title_of(failure).split("::")
    owner = ".".join(names[:-1])
    starts |= {
        code.numbers[place]: 1.0 for place in code.outlines.get(path, ()) if owner and place.name == owner
    }
    return starts


def exclusive(code: References, reached: Sequence[Leads], passing: Sequence[int], failing: int) -> Leads:
    """What the failing tests lead to and the others do not: Ochiai's measure, on references."""
    sample = passing[:: len(passing) // MAX_PASSING_TESTS + 1] if reached else []
    others = mean([_squared(code.reached({number: 1})) for number in sample])
    return {
        number: strength / math.sqrt(strength + others.get(number, 0) * len(passing) / failing)
        for number, strength in mean([_squared(leads) for leads in reached]).items()
    }


def _squared(leads: Leads) -> Leads:
    return {number: strength**2 for number, strength in leads.items()}


def line_suspicion(
    failures: Sequence[Failure], covered: Coverage
) -> dict[tuple[str, int], tuple[float, float]]:
    """Return, for each line that failing tests ran, Ochiai's measure and the share of them that ran it."""
    failed = {failure.label for failure in failures} & covered.keys()
    by_failing, by_all = Counter[tuple[str, int]](), Counter[tuple[str, int]]()
    for label, files in covered.items():
        lines = [(path, line) for path, rows in files.items() for line in rows]
        by_all.update(lines)
        by_failing.update(lines if label in failed else ())
    return {
        line: (n / math.sqrt(len(failed) * by_all[line]), n / len(failed)) for line, n in by_failing.items()
    }


def executed(code: References, failures: Sequence[Failure], covered: Coverage) -> Leads:
    """Ochiai's measure on the lines that really ran. A place is as suspect as its worst line."""
    leads: Leads = {}
    for line, (ochiai, _) in line_suspicion(failures, covered).items():
        if (number := code.at(*line)) is not None:
            leads[number] = max(leads.get(number, 0), ochiai)
    return relative(leads)


def relative(leads: Leads) -> Leads:
    best = max(leads.values(), default=0)
    return {number: strength / best for number, strength in leads.items() if strength}


class WordIndex:
    """Places by their words. A word that few places have counts most."""

    def __init__(self, texts: Iterable[tuple[int, str]]) -> None:
        self._holders: defaultdict[str, list[int]] = defaultdict(list)
        self._sizes: dict[int, int] = {}
        for number, text in texts:
            self._sizes[number] = len(words := words_in(text))
            for word in words:
                self._holders[word].append(number)

    def matching(self, text: str) -> Leads:
        scores: defaultdict[int, float] = defaultdict(float)
        for word in sorted(telling_words(text) & self._holders.keys()):
            rarity = math.log(1 + len(self._sizes) / len(self._holders[word])) / math.log(
                1 + len(self._sizes)
            )
            for number in self._holders[word]:
                scores[number] += rarity / self._sizes[number] ** 0.25
        scale = max([1, *scores.values()])
        return {number: score / scale for number, score in scores.items()}


def named(code: References, text: str) -> Leads:
    """Definitions that the text names in full. One spelled as only code is counts more than a plain word."""
    leads: Leads = {}
    for name in set(IDENTIFIER.findall(text)):
        if found := code.named.get(name):
            is_code = re.search(r".[_A-Z]", name) or re.search(rf"[`.]{name}\b|\b{name}\(", text, re.ASCII)
            for number in found if is_code or telling_words(name) else ():
                in_full = "." in (whole := code.places[number].name) and whole in text
                strength = 1 if in_full else (0.8 if is_code else 0.3) / math.sqrt(len(found))
                leads[number] = max(leads.get(number, 0), strength)
    return leads
