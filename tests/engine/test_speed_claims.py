"""Which is faster is said by the table, and not by the model."""

import pytest

from greenroom.core.coding.report_words import WORDS
from greenroom.core.coding.roles.speed_claims import without_speed_claims
from greenroom.core.coding.roles.timing_summary import summary

pytestmark = pytest.mark.slow


def table(*rows, after=""):
    lines = [f"| {10**power} | {a} | {b} |" for power, (a, b) in enumerate(rows, 1)]
    return "\n".join(["| n | a | b |", "| --- | --- | --- |", *lines, after])


@pytest.mark.parametrize(
    ("printed", "said"),
    [
        (table(("3.00 ms", "1.00 ms")), "At n = 10, b was fastest. a took 3.0 times as long."),
        (table(("1.00 ms", "1.10 ms")), "At n = 10, a and b were too close to call."),
        (table(("0.0001 ms", "0.0004 ms")), "At n = 10, a and b were too close to call."),
        (
            table(("1.00 ms", "2.00 ms"), ("> 1 s", "9.00 ms"), ("> 1 s", "> 1 s")),
            "At n = 100, b was fastest. The order depends on n: a led at n = 10. "
            "a took over 1 s at n = 100, 1000. b took over 1 s at n = 1000.",
        ),
        (
            table(("1.00 ms", "2.00 ms"), ("RecursionError", "9.00 ms")),
            "At n = 10, a was fastest. b took 2.0 times as long. a failed with RecursionError at n = 100.",
        ),
        (
            table(("TypeError", "2.00 ms")),
            "There is no size at which two calls can be compared. a failed with TypeError at n = 10.",
        ),
        (
            table(("1.00 ms", "1.00 ms"), after="Their results differ at n = 10."),
            "At n = 10, a and b were too close to call. "
            "Their results differ at n = 10, so they may not do the same job.",
        ),
    ],
)
def test_the_summary_says_what_the_table_shows_and_no_more(printed, said):
    assert summary(printed, WORDS["en"]) == said
    assert "At n" not in summary(printed, WORDS["zh"])


@pytest.mark.parametrize(
    "claim",
    [
        "Merge Sort is faster than quicksort.",
        "The former (vs. the latter) outperforms it\non large lists.",
        "In terms of speed, `merge_sort` is ahead.",
        "Quicksort is less efficient.",
        "Quicksort took twice as long.",
        "**Merge sort is the clear winner.**",
        "Merge sort is fast, and quicksort is slow.",
        "Merge sort needs 1.5 ms. Quicksort needs 2.5 ms.",
        "归并排序比快速排序快。",
        "前者的耗时明显低于后者。",
        "归并排序的性能更好。",
    ],
)
def test_a_comparison_of_speed_goes(claim):
    assert without_speed_claims(f"Both sort. {claim} Use one.") == "Both sort. Use one."


@pytest.mark.parametrize(
    "prose",
    [
        "# Performance Comparison of Quick Sort and Merge Sort",
        "Quicksort takes O(n log n) time in the best and average cases, and O(n^2) in the worst case.",
        "Merge sort runs in O(n log n) time but uses more memory than quicksort.",
        "# 快速排序与归并排序的性能对比\n\n本报告比较两者的性能。快速排序最坏情况下的时间复杂度为 O(n²)。",
    ],
)
def test_what_ranks_nobody_by_speed_stays(prose):
    assert without_speed_claims(prose) == prose


def test_a_list_loses_the_items_that_rank_and_a_ranking_goes_whole():
    prose = "- A: faster. Yes.\n- B: stable\n\nFrom fastest to slowest:\n1. A\n2. B\n\nDone."
    assert without_speed_claims(prose).split() == ["-", "B:", "stable", "Done."]
