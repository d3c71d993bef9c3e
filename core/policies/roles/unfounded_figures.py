"""Figures and links in a model's prose that nothing in the run stands behind."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ...log.run import Run
from ...phrases import phrase
from ...text import FENCED

# For each unit: what it measures, and its size.
UNITS = {
    **dict.fromkeys(("ns", "nanosecond", "纳秒"), ("time", 1e-9)),
    **dict.fromkeys(("us", "µs", "μs", "microsecond", "微秒"), ("time", 1e-6)),
    **dict.fromkeys(("ms", "millisecond", "毫秒"), ("time", 1e-3)),
    **dict.fromkeys(("s", "sec", "second", "秒"), ("time", 1.0)),
    **dict.fromkeys(("min", "minute", "分钟"), ("time", 60.0)),
    **dict.fromkeys(("%", "％", "percent"), ("share", 1.0)),
    **dict.fromkeys(("x", "×", "time", "倍"), ("ratio", 1.0)),
    **{unit: ("size", 1e3**power) for power, unit in enumerate(("byte", "kb", "mb", "gb"))},
}
_UNIT = "|".join(sorted(UNITS, key=len, reverse=True))
CLAIM = re.compile(
    # Code is passed over, unless it is only a link or a measurement.
    rf"{FENCED}|`(?!https?://|[\d.,]+ ?(?:{_UNIT})s?`)[^`\n]+`|`?(?P<link>https?://[^\s`<>()\[\]\"'，。）]*[\w/])`?"
    r"|`?(?<![A-Za-z0-9_.^])(?P<number>\d{1,30}(?:,\d{3})*(?:\.(?P<decimals>\d{1,30}))?)(?P<power>e-?\d{1,2})?"
    rf"(?: ?(?P<unit>{_UNIT})s?(?![A-Za-z])`?)?",
    re.IGNORECASE,
)
OUTPUT = re.compile(r"```(?:text|output|console|plaintext)?\n")  # a fence that may hold made-up results
SHOWN = 8


class Figure(NamedTuple):
    measures: str
    value: float
    slack: float  # how far rounding may have moved it


def doubts(run: Run, text: str) -> tuple[str, ...]:
    """Return a note that lists the text's unfounded figures and links, if it has any."""
    claims = list(dict.fromkeys(claim[0] for claim in unfounded(run, text)))
    listed = ", ".join([*claims[:SHOWN], "…"] if len(claims) > SHOWN else claims)
    return (phrase("turn.unfounded_figures", figures=listed),) if claims else ()


def flagged(run: Run, text: str, mark: str) -> str:
    for claim in reversed(list(unfounded(run, text))):
        text = f"{text[: claim.end()]} {mark}{text[claim.end() :]}"
    return text


def unfounded(run: Run, text: str) -> Iterator[re.Match[str]]:
    origins = [*run.given, *(data.decode(errors="replace") for data in run.state.attachments.values())]
    found = (claim for origin in origins for claim in CLAIM.finditer(re.sub("[`~]", " ", origin)))
    known = {_figure(claim) for claim in found if claim["number"]}
    for claim in _claims(text):
        if claim["link"]:
            if not any(claim["link"] in origin for origin in origins):
                yield claim
        elif _is_figure(claim, text) and not any(_backs(origin, _figure(claim)) for origin in known):
            yield claim


def durations(text: str) -> int:
    """Count the lengths of time that the text gives."""
    return sum(_figure(claim).measures == "time" for claim in _claims(text) if claim["number"])


def _claims(text: str) -> Iterator[re.Match[str]]:
    for claim in CLAIM.finditer(text):
        if opening := OUTPUT.match(text, claim.start(), claim.end()):
            yield from (inner for inner in CLAIM.finditer(text, opening.end(), claim.end()) if inner["unit"])
        else:
            yield claim


def _is_figure(claim: re.Match[str], text: str) -> bool:
    """Whether a number is a claim. A small whole number is not, nor a section's, such as 2.1."""
    if not claim["number"] or claim["unit"]:
        return bool(claim["number"])
    opens_line = not text[: claim.start()].rpartition("\n")[2].strip("#* ")
    numbers_a_section = opens_line and re.fullmatch(r"\d\.\d", claim["number"])
    return len(claim["number"]) > 2 and not numbers_a_section


def _figure(claim: re.Match[str]) -> Figure:
    measures, size = UNITS.get((claim["unit"] or "").lower(), ("", 1.0))
    size *= float(f"1{claim['power'] or ''}")
    value = float(claim["number"].replace(",", ""))
    return Figure(measures, value * size, 0.5001 * 10.0 ** -len(claim["decimals"] or "") * size)


def _backs(origin: Figure, figure: Figure) -> bool:
    """Whether a known figure supports this one. One without a unit must be too exact to be chance."""
    exact = figure.value >= 100 * figure.slack
    comparable = figure.measures in ("", origin.measures) or (exact and not origin.measures)
    return comparable and abs(origin.value - figure.value) <= figure.slack
