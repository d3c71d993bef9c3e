"""Keyword search in the user's documents. Nothing leaves the machine."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping

from ..memory.words import keywords
from .base import Output, Source
from .text import EXCERPT_CHARACTERS, MAX_HITS, listing, source

_WEAKEST_SHARE = 0.25  # of the best passage's score
_ROOM = EXCERPT_CHARACTERS - 1
# As much as fits in an excerpt, ending at the best break on offer.
_PASSAGE = re.compile(
    rf"\S(?:.{{0,{_ROOM}}}\Z"
    rf"|.{{100,{_ROOM}}}(?=\n\n)"
    rf"|.{{100,{_ROOM - 1}}}(?:[.!?](?=\s)|[。！？\n])"
    rf"|.{{100,{_ROOM}}}(?=\s)"
    rf"|.{{{_ROOM}}})",
    re.DOTALL,
)


def best_passages(texts: Mapping[str, str], query: str) -> Output:
    passages = [passage for name, text in sorted(texts.items()) for passage in _passages(name, text)]
    return listing(_ranked(query, passages))


def _passages(name: str, text: str) -> Iterator[Source]:
    heading = re.match(r"\s*#+ +(.+)", text) if name.endswith(".md") else None
    return (source(heading[1] if heading else name, name, passage) for passage in _PASSAGE.findall(text))


def _ranked(query: str, passages: list[Source]) -> list[Source]:
    """Return the best passages. A rare term counts for more, and one only in the title for half."""
    wanted, phrase = _terms(query), " ".join(query.casefold().split())
    titled = {title: wanted & _terms(title) for title in {passage.title for passage in passages}}
    # The whole query is a term too, which finds what `keywords` leaves out, such as "C++" or "堆".
    found = [
        wanted & _terms(passage.excerpt)
        | ({phrase} if phrase and phrase in passage.excerpt.casefold() else set())
        for passage in passages
    ]
    counts = Counter(term for terms in found for term in terms)

    def weight(terms: frozenset[str]) -> float:
        return math.fsum(math.log(1 + len(passages) / max(counts[term], 1)) for term in terms)

    scores = [
        weight(terms) + weight(titled[passage.title] - terms) / 2
        for passage, terms in zip(passages, found, strict=True)
    ]
    best = sorted(range(len(passages)), key=lambda index: -scores[index])[:MAX_HITS]
    return [passages[index] for index in best if scores[index] > scores[best[0]] * _WEAKEST_SHARE]


def _terms(text: str) -> frozenset[str]:
    return keywords(text) | frozenset(re.findall(r"\d+", text))
