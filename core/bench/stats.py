"""How much a count of solved tasks can be trusted."""

from math import comb, sqrt
from statistics import NormalDist, fmean, stdev

Z = NormalDist().inv_cdf(0.975)


def wilson(solved: int, total: int) -> tuple[float, float]:
    """Return the 95% score interval of a share, as fractions. With no tasks it is everything from 0 to 1."""
    if total == 0:
        return 0.0, 1.0
    centre = (solved + Z**2 / 2) / (total + Z**2)
    margin = Z * sqrt(solved * (total - solved) / total + Z**2 / 4) / (total + Z**2)
    return (centre - margin if solved else 0.0), (centre + margin if solved < total else 1.0)


def exact_p(wins: int, losses: int) -> float:
    """Two-sided sign test: how often equal teams would split the tasks they differ on this unevenly."""
    differing = wins + losses
    tail = sum(comb(differing, count) for count in range(min(wins, losses) + 1))
    return min(1.0, 2 * tail / (1 << differing))


def mean_interval(values: list[int]) -> tuple[float, float]:
    """Return the 95% interval of a mean that cannot be negative, by the normal approximation."""
    mean = fmean(values or [0])
    margin = Z * stdev(values) / sqrt(len(values)) if len(values) > 1 else 0.0
    return max(0.0, mean - margin), mean + margin
