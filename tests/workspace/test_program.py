import ast
import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from greenroom.core.workspace.edits.new_program import extract_code
from greenroom.core.workspace.python.imports import mend_imports
from greenroom.core.workspace.python.program import defined_functions, fingerprint

ADD = "def add(a, b):\n    return a + b"
WRONG = "def add(a, b):\n    return a - b"
FENCE_IN_STRING = 'def add(a, b):\n    """Use:\n```python\nadd(1, 2)\n```\n    """\n    return a + b'
seeded = settings(max_examples=150, derandomize=True, database=None, deadline=None)


def fenced(*blocks, tag="python"):
    return "\nAnd then:\n".join(f"```{tag}\n{block}\n```" for block in blocks)


@pytest.mark.parametrize(
    "reply",
    [
        fenced(ADD, tag="py"),
        fenced(ADD, tag="Python3"),
        fenced(ADD, tag='python title="add.py"'),
        f"Here you go: ```python\n{ADD}```",
        f"1. Write it:\n\n{textwrap.indent(fenced(ADD), '   ')}\n2. Done",
        f"```python\n{ADD}\n\nThis function adds two numbers.",
        f"```python\n{ADD}\n```python\nprint(add(1, 2))\n```",
        f"{ADD}\n```\nThat adds them.",
        f"Here's the function:\n\n{ADD}\n\nadd(1, 2) gives 3, as you'd expect.\nOutput: 3",
        f"函数如下：\n{ADD}\n这个函数返回两数之和。",
        f"{ADD}\n\nAPPROVE",
        f"{ADD}\n\nRun it with:\n```bash\npython add.py\n```",
        f"{fenced('pip install x', tag='bash')}\n{fenced(ADD)}\n{fenced('3', tag='')}",
        fenced(ADD, "print(add(1, 2))"),
        fenced(ADD, "from solution import add\nresult = add(1, 2)"),
        fenced(ADD, ">>> add(1, 2)\n3"),
        fenced(ADD, "def test_add():\n    assert add(1, 2) == 4"),
        fenced(WRONG, ADD),
        fenced("def add(a, b):\n    <your code>", ADD),
        fenced(ADD, "def other(:"),
    ],
)
@pytest.mark.parametrize("wanted", [(), ("add",)])
def test_the_function_is_found(reply, wanted):
    assert extract_code(reply, wanted) == ADD


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "APPROVE",
        "Verdict: approved",
        "I would import math here, and def initely check x = 1.",
        "It fails on:\nassert add(1, 2) == 3",
        "```python\n```",
        fenced("def add(a, b)\n  a + b\nend", tag="ruby"),
        fenced("[1, 2, 3]", tag=""),
        fenced("pip install numpy", tag=""),
    ],
)
def test_a_reply_without_python_has_no_program(reply):
    assert extract_code(reply) is None


@pytest.mark.parametrize("code", ["def add(a, b)\n    return a + b", "def add(a, b):\n    return (a +"])
def test_broken_code_is_returned_as_it_is(code):
    assert extract_code(fenced(code), ["add"]) == code
    assert extract_code(f"```python\n{code}", ["add"]) == code


def test_imports_constants_and_helpers_in_separate_blocks_are_joined():
    blocks = [
        "import math",
        "BASE = 2",
        "def helper(x):\n    return math.log(x, BASE)",
        "def f(x):\n    return helper(x)",
    ]
    assert extract_code(fenced(*blocks, "print(f(8))"), ["f"]) == "\n\n\n".join(blocks)


def test_a_new_version_keeps_the_old_helper():
    old = "def helper(x):\n    return x\n\ndef f(x):\n    return helper(x) - 1"
    assert defined_functions(extract_code(fenced(old, "def f(x):\n    return helper(x)"), ["f"])) == [
        "helper",
        "f",
    ]


@pytest.mark.parametrize(
    "demo",
    [
        "assert add(1, 2) == 4",
        "# Example\nprint(add(1, 2))  # 3",
        "a = 1\nb = 2\nresult = add(a, b)\nprint(result)",
        "for a, b in [(1, 2)]:\n    assert add(a, b) == 0\nprint('All passed')",
        "cases = [(1, 2)]\nfor case in cases:\n    print(add(*case))",
        "add(1)",
    ],
)
def test_the_models_own_demo_is_dropped(demo):
    assert extract_code(fenced(f"{ADD}\n\n{demo}"), ["add"]) == ADD


@pytest.mark.parametrize(
    "tail",
    [
        "memo = {}",
        "memo = {}\nfor i in range(3):\n    memo[i] = f(i)",
        "size = 3\nmemo = [0] * size",
        "import sys\nsys.setrecursionlimit(5000)",
        "f.calls = 0",
        "import functools\nf = functools.cache(f)",
        "if __name__ == '__main__':\n    print(f(1))",
    ],
)
def test_what_the_function_needs_outlives_the_demo(tail):
    code = f"def f(n):\n    return memo[n]\n\n{tail}"
    assert extract_code(fenced(f"{code}\nassert f(1) == 9"), ["f"]) == code


def test_a_scripts_body_is_kept():
    script = f"{ADD}\n\nn = int(input())\nprint(add(n, 1))"
    assert extract_code(fenced(script)) == script
    assert extract_code("for i in range(3):\n    print(i)") == "for i in range(3):\n    print(i)"
    guarded = f'{ADD}\n\n\nif __name__ == "__main__":\n    n = int(input())\n    print(add(n, 1))'
    assert extract_code(fenced(script), ["add"]) == guarded


@seeded
@given(
    code=st.sampled_from(
        [ADD, FENCE_IN_STRING, 'def add(a, b):\n\treturn "```" + a', f"import re\n\n@cache\n{ADD}"]
    ),
    mark=st.sampled_from(["```", "````", "~~~"]),
    tag=st.sampled_from(["", "py", "python", " Python"]),
    margin=st.sampled_from(["", "  ", "    ", "\t"]),
    newline=st.sampled_from(["\n", "\r\n"]),
    before=st.sampled_from(["", "Sure! Use `add`:\n", "好的：\n\n", "```json\n{}\n```\n"]),
    after=st.sampled_from([None, "", "\nIt's done.", "\nTry:\n```python\nprint(add(1, 2))\n```"]),
)
def test_any_way_of_fencing_gives_the_same_program(code, mark, tag, margin, newline, before, after):
    block = f"{mark}{tag}\n{code}" + ("" if after is None else f"\n{mark}")
    reply = before + textwrap.indent(block, margin) + (after or "")
    assert extract_code(reply.replace("\n", newline), ["add"]) == code


PIECES = [
    "```",
    "```python",
    "~~~",
    "\n",
    "\n\n",
    "    ",
    ADD,
    "def f(",
    '"""',
    "x = 1",
    ";",
    "print(f(1))",
    "\0",
    "\\",
]


@seeded
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=14).map("".join))
def test_any_reply_gives_code_or_none(reply):
    code = extract_code(reply, ["add"])
    assert code is None or (code.strip() and fingerprint(mend_imports(code)[0]))


def test_missing_imports_go_after_the_docstring_and_future_imports():
    head = '"""Doc."""\nfrom __future__ import annotations\n'
    code, added = mend_imports(head + "def f(xs):\n    return math.sqrt(reduce(max, Counter(xs)))")
    assert added == ("import math", "from collections import Counter", "from functools import reduce")
    assert code.startswith(head + "import math\n")
    assert ast.parse(code)
    assert mend_imports(code) == (code, ())


@pytest.mark.parametrize(
    ("code", "added"),
    [
        ("def f(xs: List[int]): pass", ("from typing import List",)),
        ("def f(): return datetime.now()", ("from datetime import datetime",)),
        ("def f(): return datetime.date(1, 1, 1)", ("import datetime",)),
        ("def f(string): return string.lower()\ndef g(): return string.digits", ("import string",)),
        ("def f(queue): return lambda: queue.pop()", ()),
        ("def f(s): return string.lower()", ()),
        ("def gcd(a, b): return gcd(b, a)", ()),
        ("from numpy import *\nsqrt(2)", ()),
        ("def f(:", ()),
    ],
)
def test_only_unbound_standard_names_are_imported(code, added):
    assert mend_imports(code)[1] == added


def test_fingerprints_ignore_layout_and_comments_but_not_docstrings():
    assert fingerprint(ADD) == fingerprint("# sum\ndef add(a,b):\n\n  return a+b  # done\n")
    assert fingerprint(ADD) != fingerprint(WRONG)
    assert fingerprint(ADD) != fingerprint('def add(a, b):\n    "Adds."\n    return a + b')


def test_defined_functions_are_public_and_top_level():
    code = "def _a(): pass\nclass B:\n    def c(self): pass\nasync def d(): pass"
    assert defined_functions(code) == ["B", "d"]
