"""Who won a comparison, at what cost, and how its two results differ."""

import difflib
import re

from ..phrases import phrase, sentences
from .benchmark import Benchmark
from .plan import Score

SENTENCE_END = re.compile(r"(?<=[^\d\s][.!?]) +|(?<=[。！？])|\n")


def winner(comparison: Benchmark) -> str:
    """Say who won. Empty until both sides are scored."""
    left, right = comparison.score(0, 0), comparison.score(0, 1)
    if not (left and right):
        return ""
    sides = zip((team.name for team in comparison.plan.arms), (left, right), strict=True)
    (name, best), (rival, other) = sorted(
        sides, key=lambda side: (not side[1].solved, not side[1].preferred, side[1].usage.completion_tokens)
    )
    checks = phrase("bench.all_checks" if best.hidden or other.hidden else "bench.your_checks")
    if best.solved:
        lead = phrase("bench.both_pass" if other.solved else "bench.wins", name=name, checks=checks)
    elif best.solved is not None:
        lead = phrase("bench.neither_passes", checks=checks)
    else:
        lead = phrase("bench.preferred" if best.preferred else "bench.no_winner", name=name)
    spent, rivals = best.usage.completion_tokens, other.usage.completion_tokens
    return sentences(lead, phrase("bench.costs", name=name, spent=spent, rival=rival, rivals=rivals))


def is_prose(comparison: Benchmark) -> bool:
    return any(score.result.text for arm in (0, 1) if (score := comparison.score(0, arm)))


def diff(comparison: Benchmark) -> str:
    """Return a diff of the two results: code by line, and prose by sentence."""

    def pieces(score: Score | None) -> list[str]:
        if score and score.result.text:
            return [sentence for sentence in SENTENCE_END.split(score.result.text) if sentence.strip()]
        return (score.result.code or "").splitlines() if score else []

    left, right = (pieces(comparison.score(0, arm)) for arm in (0, 1))
    names = [arm.name for arm in comparison.plan.arms]
    return "\n".join(difflib.unified_diff(left, right, names[0], names[1], lineterm=""))
