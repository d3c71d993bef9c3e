"""The file tools on a project."""

import random
import re

import pytest

from greenroom.core.tools import project_files
from greenroom.core.tools.base import Context

CODE = Context(
    project={
        "shop/cart.py": "def total(prices):\n    return sum(prices)\n",
        "shop/tax.py": "def total_tax(x):\n    return x[0]\n",
        "tests/test_cart.py": "assert total([1]) == 1\n",
    }
)


@pytest.mark.parametrize("room", [1000, 8000])
def test_reading_on_from_where_it_says_skips_no_line(call, room):
    chance = random.Random(room)
    lines = [f"{n} " + "x" * chance.randrange(200) for n in range(400)]
    context, seen, start = Context(project={"a.py": "\n".join(lines)}, room=room), [], ["1"]
    while start:
        *shown, footer = call("read_file", context, path="a.py", start=int(start[0])).text.split("\n")
        seen, start = seen + shown, re.findall(r"start=(\d+)", footer)
    assert seen == lines


@pytest.mark.parametrize(
    ("arguments", "text"),
    [
        ({"path": "./shop/cart.py", "start": 1, "end": 1}, "def total(prices):\n[Lines 1-1 of 2.]"),
        ({"path": "shop/cart.py:2"}, "    return sum(prices)\n[Lines 2-2 of 2.]"),
        ({"path": "shop/cart.py", "start": 9}, "That range is empty. The file has 2 lines."),
        ({"path": "cart.py"}, "No such file: cart.py. There is: shop/cart.py."),
    ],
)
def test_a_range_or_a_wrong_path_gets_an_answer(call, arguments, text):
    output = call("read_file", CODE, **arguments)
    assert (output.text, output.failed) == (text, False)


def test_a_line_that_does_not_fit_is_said_to_be_cut(call):
    text = call("read_file", Context(project={"a.js": "x" * 9000 + "\ny"}), path="a.js").text
    assert text.endswith("[Line 1 of 2 is cut here. It has 9000 characters.]")


@pytest.mark.parametrize(
    ("arguments", "places"),
    [
        ({"query": "total("}, ["shop/cart.py:1", "tests/test_cart.py:1"]),
        ({"query": "x[0]"}, ["shop/tax.py:2"]),
        ({"query": r"def total\w+|sum\("}, ["shop/cart.py:2", "shop/tax.py:1"]),
        ({"query": "total", "path": "tests/"}, ["tests/test_cart.py:1"]),
        ({"query": "where prices sum"}, ["shop/cart.py:2", "shop/cart.py:1"]),
    ],
)
def test_a_search_is_exact_then_a_pattern_then_by_words(call, arguments, places):
    assert re.findall(r"(?m)^\S+:\d+", call("search_files", CODE, **arguments).text) == places


def test_a_pattern_that_never_finishes_is_given_up(call, monkeypatch):
    monkeypatch.setattr(project_files, "PATTERN_SECONDS", 0.01)
    output = call("search_files", Context(project={"a": "a" * 5000 + "!"}), query=r"(a|aa)+\1$")
    assert "timed out" in output.text


def test_a_large_project_is_listed_by_folder(call):
    context = Context(project={"README": "", **{f"src/{n % 2}/{n}.py": "" for n in range(120)}})
    assert call("list_files", context).text == "src/ (120 files)\nREADME"
    assert len(call("list_files", context, folder="src/1").text.splitlines()) == 60
