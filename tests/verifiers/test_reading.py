import ast
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from greenroom.core.errors import InputError
from greenroom.core.verifiers.base import Check
from greenroom.core.verifiers.python.called_names import called_names
from greenroom.core.verifiers.python.reading.checks import find_checks, parse_checks, show

ONE, TWO = "assert f(1) == 2", "assert f(2) == 3"
seeded = settings(max_examples=100, derandomize=True, database=None, deadline=None)

SETTINGS = [
    "{}",
    "Write f.\n    {}\nThanks",
    "Write f. {}",
    "Write f so that {}.",
    "It's easy: {}. Make it fast",
    "Make {} pass",
    "Write f so that {} and keep it short",
    "Write f so that {} and explain",
    "Write f ({}) for me",
    "Write f: {}, please",
    "Write f, e.g. {} in Python",
    "Write f so that {} in 3 lines",
    "with tests:\n  {}",
    "Write\ndef f(x)\n  {}",
    "It must pass `{}`, and it's urgent.",
    "- {}\n- be quick",
    "1. `{}`",
    "**{}**",
    "```python\n{}  # the usual case\n```",
    "写一个函数，满足{}。谢谢",
    "要求：{}即可",
    "def f(x):\n    assert x > 0\n    return x\n\n{}",
    'def f(x):\n    """Like this:\n    {}\n    """\n    assert g(x) == 1',
    "if __name__ == '__main__':\n    {}",
]


def sources(text):
    return [check.source for check in find_checks(text)]


@pytest.mark.parametrize("setting", SETTINGS)
@pytest.mark.parametrize("check", [ONE, "assert f('a. b') == True", "assert f([1,\n  2]) == [\n 'x',\n]"])
def test_an_assert_is_found_however_it_is_typed(setting, check):
    assert sources(setting.format(check)) == [check]


@pytest.mark.parametrize("joint", [" ", ", ", "; ", " and ", ". Also ", "，", "\r\n"])
def test_two_asserts_are_two_checks(joint):
    assert sources(f"Write f. {ONE}{joint}{TWO}") == [ONE, TWO]


@pytest.mark.parametrize(
    "task",
    [
        "Use assert statements to validate the input.",
        "assert nothing about the order",
        "assert input is valid",
        "It should assert len(items) > 0 first, and `assert isinstance(n, int)`.",
        "I assert that this (the parser) is slow.",
        "What does assert() do?",
        "Port this:\n```c\nassert(f(1) == 2 && g());\n```",
        "Fix:\ndef f(\n    x,\n):\n    assert g(x) == 1\n\n    assert x\n    return x",
        '  File "a.py", line 3, in f\n    assert g(1) == 2\nAssertionError',
        "# assert f(1) == 2",
        "import math\nx = 3",
        ">>> f(1)",
        ">>> Thanks\n>>> see you on Monday",
        "In Java, x >>> 2 shifts.",
    ],
)
def test_prose_and_pasted_code_are_not_checks(task):
    assert find_checks(task) == ()


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("assert f(1) = 2", "not valid Python"),
        ("assert f(1) == [1, 2", "never closed"),
        ("assert f(1) equals 2", "not valid Python"),
        ("Make sure: assert f(1) == 2 and f(2) = 3", "not valid Python"),
        ("assert f(“a”) == 1", "curly quotes"),
        ("assert f(1) == “a”", "curly quotes"),
        ("要求 assert f（1，2） == 3", "full-width"),
        (">>> f(1, 2", "never closed"),
    ],
)
def test_a_broken_check_is_refused_by_line_and_cause(line, cause):
    with pytest.raises(InputError, match=f"line 2.*{cause}"):
        find_checks(f"Write f.\n{line}")


def test_only_the_setup_that_checks_need_is_kept():
    setup = ["import math", "n = 2", "s = Stack(n)", "s.push(1)"]
    task = "\n".join(["import os", "unused = 1", *setup, "print(s)", "assert s.pop() == math.e"])
    assert find_checks(task) == (*(Check(line, "setup") for line in setup), Check("assert s.pop() == math.e"))


def test_backticks_in_a_string_open_no_fence():
    assert sources(f"assert f(0) == '```c'\n{ONE}") == ["assert f(0) == '```c'", ONE]


def test_setup_may_trail_a_sentence():
    assert sources("Write f. x = f(1)\nassert x == 2") == ["x = f(1)", "assert x == 2"]
    line = "s = Stack(); s.push(1); assert s.pop() == 1"
    assert sources(f"Example: {line}") == [line]


def test_asserts_without_a_comparison_are_told_apart():
    assert sources("assert f(7) assert not f(8)") == ["assert f(7)", "assert not f(8)"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("assert f(1), 2", "not compared"),
        (f"{ONE}\nis_even(2)", "checks nothing"),
        (f"def test_f(x):\n    assert f(x)\n{ONE}", "Attach it"),
    ],
)
def test_a_check_that_would_be_ignored_is_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        parse_checks(text)


def test_pasted_code_never_replaces_the_teams():
    assert sources(f"Fix:\nf = lambda x: x\n{ONE}") == [ONE]
    assert parse_checks(f"def f(x):\n    return 2\n{ONE}") == (Check(ONE),)


def test_a_loop_of_asserts_is_one_check():
    loop = "for i in range(3):\n    assert f(i) == i"
    assert sources(f"Write f.\n{loop}\nThanks") == [loop]


@pytest.mark.parametrize(
    ("task", "want"),
    [
        ('def f(x):\n    """Doc.\n    >>> f(1)\n    2\n    """\n    return x', "2"),
        ('def f(x):\n    """Doc.\n    >>> f(1)\n    2"""', "2"),
        ('def f(x):\n    pass\n\n"""\nExamples:\n    >>> f(1)\n    2\n"""', "2"),
        ("```\n>>> f(1)\n2\n```", "2"),
        ("Example: >>> f(1)\n2", "2"),
        (">>> f(1)\n2\nPlease make it fast.", "2"),
        (">>> f(1)\n[1,\n 2]\nThanks", "[1,\n 2]"),
        (">>> f(1)\n'a'\n请用递归实现", "'a'"),
        (">>> f(1)\n1\n2\nFizz\nDo not use a loop.", "1\n2\nFizz"),
        (">>> f(1)\n  *\n ***", "  *\n ***"),
        (">>> f(1)\nTraceback (most recent call last):\n  ...\nValueError: no\nKeep it short.", None),
    ],
)
def test_an_examples_output_ends_where_it_should(task, want):
    want = want or "Traceback (most recent call last):\n  ...\nValueError: no"
    assert find_checks(task) == (Check("f(1)", "example", want),)


def test_examples_without_output_are_setup_asserts_or_none():
    kinds = [
        c.kind for c in find_checks(">>> s = S()\n>>> s.add(1)\n>>> f(s) == 1\n>>> f([])\n\n>>> f(s)\n1")
    ]
    assert kinds == ["setup", "example", "assert", "example", "example"]


def test_the_box_takes_comparisons_helpers_and_test_functions():
    assert parse_checks("f(1) == 2; f(2) == 3\n# done\n") == (Check(ONE), Check(TWO))
    text = f"def check(g):\n    assert g(1) == 2\ncheck(f)\ndef test_f():\n    {TWO}"
    assert [check.kind for check in parse_checks(text)] == ["setup", "assert", "assert"]
    assert parse_checks(" \n") == ()


@pytest.mark.parametrize(
    "text", ["f(1)", "it should work", "x = 1", f"{ONE}\nhello", "print(f(1))", "f(1) = 2"]
)
def test_the_box_refuses_what_checks_nothing(text):
    with pytest.raises(InputError, match=r"checks nothing|not valid Python"):
        parse_checks(text)


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("set(f([1])) == set((1,))", ["f"]),
        ("math.isclose(f(1), 2)", ["f"]),
        ("f('aa') == Counter('aa')", ["f"]),
        ("sum(10, 15) == 6", ["sum"]),
        ("list(filter([1])) == [1]", ["filter"]),
        ("xs = [1]\nmax(xs) == 1", ["max"]),
        ("x = f(1)\nlen(x) == 1", ["f"]),
        ("factorial(3) == 6", ["factorial"]),
        ("c = Counter()\nc.bump() == 1", ["Counter"]),
        ("tree = Node(1)\nheight(tree) == 1", ["height", "Node"]),
        ("from mine import f\nf(Color.RED) == 1", ["f", "Color"]),
        ("assert all(g(1) == f(1) for g in [abs])", ["f"]),
        ("def check(g):\n    assert g(1) == 2\ncheck(f)", ["f"]),
        ("total == 3", []),
    ],
)
def test_called_names_are_what_the_program_must_define(text, names):
    assert called_names(parse_checks(text)) == names


values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text("ab .,'\"#()[`\n你assert", max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.tuples(inner, inner),
    max_leaves=4,
)


@seeded
@given(values, values, st.sampled_from(SETTINGS))
def test_any_assert_survives_any_setting(argument, result, setting):
    check = f"assert f({argument!r}) == {result!r}"
    assert sources(setting.format(check)) == [check]


@seeded
@given(st.lists(st.tuples(values, values, st.booleans()), min_size=1, max_size=3))
def test_shown_checks_read_back_the_same(cases):
    checks = tuple(
        Check(f"f({a!r})", "example", repr(b)) if example else Check(f"assert f({a!r}) == {b!r}")
        for a, b, example in cases
    )
    text = "\n".join(map(show, checks))
    assert parse_checks(text) == find_checks(text) == checks


PIECES = [
    ONE,
    "assert ",
    ">>> ",
    "... ",
    "\n",
    "    ",
    "f(",
    ")",
    '"""',
    "```",
    "def f():",
    "x = 1",
    "@",
    "#",
    "\0",
]


@pytest.mark.slow
@seeded
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=12).map("".join))
def test_any_text_gives_valid_checks_or_a_clear_refusal(text):
    for read in (find_checks, parse_checks):
        with suppress(InputError):
            checks = read(text)
            assert all(ast.parse(check.source) for check in checks)
            assert all(name.isidentifier() for name in called_names(checks))
