"""Ranking labelled examples by how much they resemble a text, in any language."""

from collections import Counter
from functools import lru_cache
from math import hypot, log
from typing import NamedTuple


class Example(NamedTuple):
    text: str
    kind: str


def most_similar(examples: tuple[Example, ...], text: str) -> list[Example]:
    """Return the examples, the most similar first. Pieces of text count for more the rarer they are."""
    weights, ours = _weights(examples), _pieces(text)

    def similarity(example: Example) -> float:
        theirs = _pieces(example.text)
        length = hypot(*(weights[piece] for piece in theirs))
        return sum(weights[piece] ** 2 for piece in sorted(ours & theirs)) / (length or 1)

    return sorted(examples, key=similarity, reverse=True)


@lru_cache(8)
def _weights(examples: tuple[Example, ...]) -> dict[bytes, float]:
    counts = Counter(piece for example in examples for piece in _pieces(example.text))
    return {piece: log(len(examples) / count) for piece, count in counts.items()}


def _pieces(text: str) -> set[bytes]:
    """Return runs of bytes, so that one measure suits both languages: three are a syllable or a character."""
    data = f" {text.casefold()} ".encode(errors="replace")
    return {data[at : at + size] for size in (3, 4) for at in range(len(data) - size + 1)}
