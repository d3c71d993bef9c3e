"""Removes comparisons of speed from a model's prose, whether or not they are right.

A passage compares if it names a winner, puts a word for speed in a degree, or gives one of several times.
"""

import re

from ...policies.roles.unfounded_figures import durations

WINNER = re.compile(
    r"\b(?:(?:fast|slow|quick)e(?:r|st)|better|best|worse|worst|superior|inferior|out(?:perform|pac|run)\w*"
    r"|beat(?:s|en)?|wins?|winner|won|speed-?ups?|fast\b.*\bslow|slow\b.*\bfast)\b"
    r"|[更最较][快慢好差优佳]|[快慢优劣]于|胜|领先|落后",
    re.IGNORECASE | re.ASCII | re.DOTALL,
)
SPEED = re.compile(
    r"\b(?:fast|slow|quickly\b|speed|(?:in)?efficien|perform|(?:run)?tim(?:e|ing)"
    r"|took|takes? .*long|finish|scal[ei])"
    r"|快(?![速排])|慢|速度|效率|高效|性能|时间|[耗用]时|表现",
    re.IGNORECASE | re.ASCII,
)
DEGREE = re.compile(
    r"\b(?:than|more|most|less|least|(?:low|high|short|long)e(?:r|st)|as \w+ as|compared (?:to|with)"
    r"|twice|half|ahead|behind|advantage|same|similar(?:ly)?|comparable|equal(?:ly)?)\b"
    r"|[更最较][高低长短多少有]|[高低长短多少]于|(?<![对占])比(?![较如例])|倍|不如|优势|相[近当同]",
    re.IGNORECASE | re.ASCII,
)
CASE = re.compile(
    r"\b(?:best|worst)\b(?=[^.]{0,25}\bcases?\b)|最.(?=[^。]{0,8}(?:情况|复杂度))", re.IGNORECASE
)
TURN = re.compile(r"\bbut\b|但|[;；]")  # "It takes linear time but more memory"

_MARKER = r" *(?:[-*+] |\d+[.)] |\d+、)"
_BREAK = rf"\n(?:\n|#|{_MARKER}|\Z)"
PASSAGE = re.compile(
    rf"(?P<heading>^#.*\n?)|(?P<item>^{_MARKER}.*(?:\n(?!{_MARKER}) +\S.*)*\n?)"
    rf"|\S(?s:.*?)(?:(?<!\bvs)(?<!e\.g)(?<!i\.e)[.!?][*_\")]*(?=\s)|[。！？][*_”）]*|(?={_BREAK}|\Z)) *",
    re.MULTILINE,
)


def without_speed_claims(prose: str) -> str:
    """Remove each sentence, heading or list item that compares, and any list that one of them introduces."""
    several_times, in_ranking = durations(prose) > 1, False

    def kept(passage: re.Match[str]) -> str:
        nonlocal in_ranking
        if passage["item"] and in_ranking:
            return ""
        text = passage[0]
        goes = _compares(text) or (several_times and durations(text) > 0)
        in_ranking = goes and bool(passage["heading"] or text.rstrip("* \n").endswith((":", "：")))
        return "" if goes else text

    return PASSAGE.sub(kept, prose)


def _compares(text: str) -> bool:
    text = CASE.sub("", text)
    return bool(WINNER.search(text)) or any(
        SPEED.search(clause) and DEGREE.search(clause) for clause in TURN.split(text)
    )
