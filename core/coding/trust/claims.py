"""What an agent says is wrong, held against what the code does."""

import re
from collections.abc import Sequence

from ...phrases import phrase
from ...verifiers.base import Outcome
from .records import Finding
from .values import value_of


def judged(claim: str, outcomes: Sequence[Outcome]) -> Finding:
    """Judge a claim by its calls. A crash confirms it, but only the user can say that a value is wrong."""
    ran = [outcome for outcome in outcomes if not outcome.skipped]
    if crash := next((outcome for outcome in ran if not outcome.passed), None):
        return Finding(claim, "confirmed", crash.label, crash.error)
    for outcome in ran:
        value = re.escape(value_of(outcome).removeprefix("raises ").strip("'"))
        if value and re.search(rf"(?<![\w.-]){value}(?!\.?\w)", claim.replace(outcome.label, "")):
            return Finding(claim, "opinion", outcome.label, value_of(outcome))
    return Finding(claim, "dropped", ran[0].label, value_of(ran[0])) if ran else Finding(claim, "opinion")


def verdict_on(finding: Finding) -> str:
    names = {"confirmed": "trust.confirmed", "dropped": "trust.dropped", "opinion": "trust.opinion_on"}
    name = names[finding.status] if finding.call else "trust.opinion"
    return phrase(name, call=finding.call, got=finding.got)
