"""Guesses the next tokens by finding where the last few occurred before.

A guess is kept only if it is the very token that the sampler then picks, so guessing changes how
many passes a reply takes and never what it says.
"""

_MATCH_LENGTHS = (32, 24, 16, 12, 8, 6, 4, 3, 2, 1)
MAX_GUESSES = 11
_EVEN_ODDS_MATCH = 2.0  # after a match of this many tokens, about half the guesses are right


def guess(tokens: list[int], min_chance: float) -> list[int]:
    """Return what followed the longest earlier match, while its chance stays above `min_chance`."""
    text = "".join(map(chr, tokens))  # str.rfind is a fast search for a run of integers
    for matched in _MATCH_LENGTHS:
        found = text.rfind(text[-matched:], 0, -1)
        if found >= 0:
            break
    else:
        return []
    guesses, chance = [], 1.0
    for token in tokens[found + matched :][:MAX_GUESSES]:
        chance *= matched / (matched + _EVEN_ODDS_MATCH)
        if chance < min_chance:
            break
        guesses.append(token)
        matched += 1
    return guesses
