"""The parts of a text that say what it is about."""

import math
import re

# Nearly every task has these, and they would make any two tasks look alike.
_BOILERPLATE = re.compile(
    r"^[ \t]*(assert\b|>>>|```).*"
    r"|\b(please )?(write|create|implement) an? (python )?(function|program|script)( to| that| which)?\b"
    r"|请?(用 ?python ?)?(编写|写|实现)一个 ?(python ?)?(函数|程序)[，,]?",
    re.IGNORECASE | re.MULTILINE,
)
_HAN = "\u3400-\u9fff"
# Chinese has no spaces, and most of its words are two characters long.
_TERM = re.compile(rf"(?=([{_HAN}]{{2}}))|([^\W\d_{_HAN}]{{2,}})")
_COMMON = frozenset(
    re.findall(
        r"\w+",
        "all an and are as at be by check def each find for from function given if in into is it its not of "
        "on or python return returns should that the this to two use whether which with "
        "一个 函数 返回 给定 判断 是否",
    )
)
_STEM_LETTERS = 5


def subject_of(task: str) -> str:
    return " ".join(_BOILERPLATE.sub(" ", task).split()) or task


def keywords(text: str) -> frozenset[str]:
    terms = (pair or word for pair, word in _TERM.findall(text.casefold()))
    return frozenset(_stem(term) for term in terms if term not in _COMMON)


def overlap(some: frozenset[str], others: frozenset[str]) -> float:
    """Return the cosine of two sets, from 0 to 1."""
    shared = len(some & others)
    return shared / math.sqrt(len(some) * len(others)) if shared else 0.0


def same_wording(text: str) -> str:
    """Normalise a text's case, spacing and final full stop."""
    return " ".join(text.casefold().split()).rstrip(".。")


def _stem(word: str) -> str:
    return re.sub(r"(?<=\w{3})(ing|ed|es|s|e)$", "", word)[:_STEM_LETTERS]
