import pytest

from greenroom.core.bench.stats import exact_p, wilson


@pytest.mark.parametrize(
    ("solved", "total", "interval"),
    [(50, 100, (0.4038, 0.5962)), (0, 10, (0, 0.2775)), (10, 10, (0.7225, 1)), (0, 0, (0, 1))],
)
def test_wilson_gives_the_known_intervals(solved, total, interval):
    assert wilson(solved, total) == pytest.approx(interval, abs=1e-4)


def test_an_interval_holds_its_share_and_stays_within_bounds():
    for total in range(1, 60):
        for solved in range(total + 1):
            low, high = wilson(solved, total)
            assert 0 <= low <= solved / total <= high <= 1


@pytest.mark.parametrize(
    ("wins", "losses", "p"), [(0, 0, 1), (4, 4, 1), (5, 0, 2 / 32), (9, 1, 22 / 1024), (1, 9, 22 / 1024)]
)
def test_the_sign_test_is_exact_and_two_sided(wins, losses, p):
    assert exact_p(wins, losses) == p


def test_the_sign_test_does_not_overflow():
    assert exact_p(1100, 900) == pytest.approx(8.5e-6, rel=0.05)
