"""Which of the likely places each draft is about."""

from itertools import product

from ...workspace.finding.outline import Place


def place_for_draft(places: tuple[Place, ...], number: int) -> tuple[Place, int]:
    """The place for draft `number`, and how often it was tried before.

    Most places are tried once soon, and the likeliest several times.
    """
    tries = sorted(product(range(len(places)), range(number)), key=lambda at: (at[0] + 1) * (at[1] + 1) ** 2)
    rank, times_tried = tries[number - 1]
    return places[rank], times_tried
