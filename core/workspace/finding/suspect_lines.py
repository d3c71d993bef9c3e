"""The lines of the likeliest places at which one slip would explain the failing tests."""

import re
from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from .failures import Failure
from .outline import Place
from .signals import Coverage, line_suspicion

PLACES = 8
LONGEST = 200  # characters

_NO_LOGIC = re.compile(
    r"""\s*($|#|//|/?\*|@|["']{3}|(pass|try|else|finally|raise|throw|import|from|def|class)\b|\W*$|"[^"]*",?$)"""
)
_FUNCTION = re.compile(r"\s*(async )?def ")
_CONDITION = re.compile(r"\W*(if|elif|else if|while|for)\b")
_OPERATOR = re.compile(r"\b(?:and|or|not|in|is|\d+)\b| [-+*/%<>=!&|]{1,3} ")


def suspect_lines(
    texts: Mapping[str, str],
    places: Sequence[Place],
    failures: Sequence[Failure],
    covered: Coverage,
    limit: int,
) -> list[Place]:
    """Each as its place, with the line in `focus`. The likeliest first."""
    suspicion = line_suspicion(failures, covered)
    traced = {line for failure in failures for line in failure.trace}

    scores = {}
    for rank, place in enumerate(places[:PLACES]):
        lines, rows = texts[place.path].split("\n"), range(place.start, place.end + 1)
        own = {row: suspicion.get((place.path, row), (0, 0))[0] for row in rows}
        highest = max(own.values())
        if suspicion and not highest and any(_FUNCTION.match(lines[row - 1]) for row in rows):
            continue  # no failing test ran it. Lines outside a function may have run before the tracing
        for row in rows:
            line = lines[row - 1]
            is_quoted = "\n".join(lines[place.start - 1 : row - 1]).count('"""') % 2
            if is_quoted or _NO_LOGIC.match(line) or len(line) > LONGEST or (highest and not own[row]):
                continue
            # A wrong condition runs in the passing tests too. What gives it away is the way that it goes.
            is_condition = bool(_CONDITION.match(line))
            after = [own[at] for at in rows[row - place.start :] if own[at]][: 1 + is_condition] or [0]
            score = (0.3 + max(after) / highest if highest else 0.5) * (1 + is_condition)
            score *= (1 + 0.5 * min(2, len(_OPERATOR.findall(line)))) * (1 + ((place.path, row) in traced))
            share = suspicion[place.path, row][1] if highest else 1
            scores[replace(place, focus=row)] = score * share / (1 + rank)
    return sorted(scores, key=scores.__getitem__, reverse=True)[:limit]
