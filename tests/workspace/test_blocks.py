"""A block of Python is the whole file, or some definitions of it."""

import pytest

from greenroom.core.workspace.edits.outcome import EditError
from greenroom.core.workspace.edits.removals import notes_on_lost_lines
from tests.workspace.replies import applied, fence, merged

FILE = '''\
#!/usr/bin/env python
"""A cart."""

import os
from math import ceil, floor

RATE = 0.2  # VAT


# Rounds up.
def price(n):
    """In pence."""
    return n + 1  \n

class Cart:
    def add(self, item):
        self.items = [item]

    def size(self):
        return len(self.items) - 1


if __name__ == "__main__":
    print(price(2))
'''


@pytest.mark.parametrize(
    ("reply", "old", "new"),
    [
        ("def price(n):\n    return n * 2", "n + 1  ", "n * 2"),
        ("def price(n):\n  return n * 2\nprint(price(1))\nassert price(1)", "n + 1  ", "n * 2"),
        ("RATE = 0.25", "0.2  # VAT", "0.25"),
        ("class Cart:\n    ...\n    def size(self):\n        return len(self.items)", ") - 1", ")"),
        ("def size(self):\n    return len(self.items)", ") - 1", ")"),
        ("import re\nRATE = re.I", "floor\n\nRATE = 0.2  # VAT", "floor\nimport re\n\nRATE = re.I"),
        ("import time\nRATE = 1  # VAT\ndef test_it():\n    time.time()", "0.2", "1"),
        ("from cart import price\ndef price(n):\n    return 2\nx = price(1)\nprint(x)", "n + 1  ", "2"),
        ("def price(n):\n    return 2\nif __name__ == '__main__':\n    unittest.main()", "n + 1  ", "2"),
        ("def price(n):\n    return n + 1\n\ndef price(n):\n    return 2", "n + 1  ", "2"),
        (
            "from math import floor, sqrt\nRATE = sqrt(2)",
            "\nRATE = 0.2  # VAT",
            "from math import sqrt\n\nRATE = sqrt(2)",
        ),
        ("def more():\n    return 1", "if __name__", "def more():\n    return 1\n\n\nif __name__"),
    ],
)
def test_what_a_reply_leaves_out_stays(reply, old, new):
    assert merged(FILE, reply) == FILE.replace(old, new)


def test_a_reply_takes_the_tabs_of_the_file_but_its_strings_do_not():
    reply = 'def f(n):\n    if n:\n        return """a\n    b"""'
    assert merged("def f(n):\n\treturn 1", reply) == 'def f(n):\n\tif n:\n\t\treturn """a\n    b"""'


SHAPES = """\
class Square:
    def __init__(self, a):
        self.a = a

    def area(self):
        return self.a * self.a


class Triangle:
    def __init__(self, b, h):
        self.b, self.h = b, h

    def area(self):
        return self.b * self.h
"""
SIZE = """\
class Box:
    @property
    def size(self):
        return 1

    @size.setter
    def size(self, value):
        self.n = 2
"""
SHOW = "@singledispatch\ndef show(x):\n    return 0\n\n\n@show.register\ndef _(x: int):\n    return 1\n"
OVERLOADS = "@overload\ndef f(x: int): ...\n@overload\ndef f(x: str): ...\ndef f(x):\n    return 1\n"
HOOKS = "def a():\n    return 1\n\n\nhook(a, 1)\n"


@pytest.mark.parametrize(
    ("original", "reply", "old", "new"),
    [
        ("@command\n@memo(1)\ndef f():\n    return 1\n", "def f():\n    return 2", "return 1", "return 2"),
        ("@command\n@memo(1)\ndef f():\n    return 1\n", "@memo(2)\ndef f():\n    return 1", "(1)", "(2)"),
        ("@dataclass\nclass A(B):\n    x: int\n", "class A:\n    y: int", "int\n", "int\n    y: int\n"),
        (
            SHOW,
            "@show.register\ndef _(x: list):\n    return 2",
            "1\n",
            "1\n\n\n@show.register\ndef _(x: list):\n    return 2\n",
        ),
        (SHOW, "@show.register\ndef _(n: int):\n    return 1", "x: int", "n: int"),
        (SIZE, "@size.setter\ndef size(self, value):\n    self.n = 3", "2", "3"),
        (SIZE, "def size(self, value):\n    self.n = 3", "2", "3"),
        (SIZE, "def size(self):\n    return 3", "1", "3"),
        (OVERLOADS, "def f(x):\n    return 2", "1", "2"),
        ("if WINDOWS:\n    def f():\n        return 1\n\ndef g(): ...\n", "def f():\n    return 2", "1", "2"),
        (
            SHAPES,
            "class Square:\n    def __init__(self, a):\n        # unchanged\n\n"
            "    def area(self):\n        return 0",
            "self.a * self.a",
            "0",
        ),
        (
            SHAPES,
            "class Square:\n    def area(self):\n        return 0\n    def __init__(self, a):  # 同上",
            "self.a * self.a",
            "0",
        ),
        ("class A:\n    n = 1\n\n    def f(self): ...\n", "    n = 2", "1", "2"),
        (
            'class A:\n    def f(self):\n        return 1, """\n    x"""\n',
            '    def f(self):\n        return 2, """\n    x"""',
            "1",
            "2",
        ),
        ("HOST = 'a'\nPORT = 1\nUSER = 'b'\n", "PORT = 2", "1", "2"),
        ("class A:\n    pass\n", "class A:\n    n = 1", "pass", "n = 1"),
        ("# To do.\n", "def f(): ...", "\n", "\n\ndef f(): ...\n"),
        ('print("helo")\n', 'print("hello")', "helo", "hello"),
    ],
)
def test_only_what_a_reply_addresses_changes(original, reply, old, new):
    assert old in original
    assert merged(original, reply) == original.replace(old, new)


def test_the_words_before_a_method_say_which_class_it_is_of():
    reply = "    def area(self):\n        return 0"
    assert merged(SHAPES, reply, intro="In `Triangle`:") == SHAPES.replace("self.b * self.h", "0")


@pytest.mark.parametrize(
    ("original", "reply", "reason"),
    [
        (SHAPES, "def area(self):\n    return 0", "which class of own.py"),
        (FILE, "def price(n):\n    return 1\n\ndef more(n):", "not valid Python"),
        (FILE, "def price(n):\n    return n *", "does not parse"),
        (SHAPES, "return self.b * self.h / 2", "not clear where"),
        (HOOKS, "def b():\n    return 2\n\nhook(b, 1)", "not clear where"),
        (HOOKS, "def a():\n    return 2", "could be all of own.py or one definition"),
        ("@staticmethod\ndef f(): ...\ndef g(): ...\n", "@cache\ndef f():\n    return 1", "decorators"),
        (FILE, "from statistics import mean as price", "# delete: price"),
        ("if A:\n    def f(): ...\nelse:\n    def f(): ...\n", "def f():\n    return 1", "in 2 places"),
        ("A = 1; B = 2\ndef f(): ...\n", "A = 3", "shares its line"),
        (
            "a = 1\nb = 2\nfor i in a:\n    b += i\nsave(b)\nlog(b)\n",
            "a = 2\nsend(a, now=True)",
            "not clear where",
        ),
    ],
)
def test_code_with_no_sure_place_is_refused(original, reply, reason):
    with pytest.raises(EditError, match=reason):
        applied(f"own.py\n{fence(reply)}", {"own.py": original})


AUTH = 'import os\n\nADMINS = ["root"]\nADMINS.append("guest")\n\n\ndef level():\n    return 1\n'


@pytest.mark.parametrize("heading", ["own.py", ""])
def test_a_block_with_every_definition_is_the_whole_file_and_the_lines_that_went_are_named(heading):
    code = 'ADMINS = ["root"]\n\n\ndef level():\n    return 2\n'
    files = applied(f"{heading}\n{fence(code)}", {"own.py": AUTH}).files
    assert files == {"own.py": code}
    assert list(notes_on_lost_lines({"own.py": AUTH}, files)) == [
        'These lines of own.py are gone: `import os` and `ADMINS.append("guest")`'
    ]


@pytest.mark.parametrize(
    "original",
    [
        "from rates import RATE\n\n\ndef f():\n    return RATE + 1\n",
        '"""Rates."""\n\n\ndef f():\n    return RATE + 1\n',
        "# Copyright.\n\n\ndef f():\n    return RATE + 1\n",
        'def f():\n    return RATE + 1\n\n\nif __name__ == "__main__":\n    f()\n',
    ],
)
def test_the_only_function_of_a_file_is_not_all_of_it_if_it_lacks_its_import_title_or_main(original):
    assert merged(original, "def f():\n    return RATE + 2", intro="own.py") == original.replace("1", "2")


def test_a_lone_function_under_no_path_leaves_the_script_after_it_and_says_so():
    edited = applied(fence("def a():\n    return 2"), {"own.py": HOOKS})
    assert edited.files == {"own.py": HOOKS.replace("return 1", "return 2")}
    assert edited.notes == ("own.py keeps what the reply did not repeat: `hook(a, 1)`",)


MANY = "".join(f"def f{number}():\n    return {number}\n\n\n" for number in range(5)) + "def g():\n    f1()\n"


@pytest.mark.parametrize(
    "reply",
    [
        MANY.replace("def f1():\n    return 1", "def one():\n    return 11"),
        "def one():\n    return 1",
        "def one():\n    return 11\n\n\ndef g():\n    one()",
    ],
)
def test_an_old_name_that_stays_beside_its_replacement_is_named(reply):
    assert applied(fence(reply), {"own.py": MANY}).notes == ("own.py still has `f1` beside the new `one`.",)


def test_a_new_function_goes_after_the_others_and_not_among_the_settings():
    rank = "def rank():\n    return 2\n"
    assert merged(AUTH, f'ADMINS = ["root"]\n\n\n{rank}') == f"{AUTH}\n\n{rank}"


def test_a_new_function_alone_needs_no_note():
    assert applied(fence("def one():\n    return 11"), {"own.py": MANY}).notes == ()


@pytest.mark.parametrize(
    ("imports", "given", "after"),
    [
        ("import a", "import a, b", "import a\nimport b"),
        ("from os import path", "import os", "from os import path\nimport os"),
        ("from a import b as c", "from a import b", "from a import b as c\nfrom a import b"),
        ("import a.b", "import a.c", "import a.b\nimport a.c"),
        ("import a", "from __future__ import annotations", "from __future__ import annotations\nimport a"),
        ("if T:\n    import a", "if T:\n    import b", "if T:\n    import a\n\nif T:\n    import b"),
    ],
)
def test_the_imports_that_the_file_lacks_are_added(imports, given, after):
    code = f"{given}\n\ndef f0():\n    return 0"
    assert merged(f"{imports}\n\n\n{MANY}", code, intro="own.py") == f"{after}\n\n\n{MANY}"


def test_a_method_goes_to_the_class_that_coder_was_asked_about():
    edited = applied(fence("def area(self):\n    return 0"), {"own.py": SHAPES}, asked="Square.area")
    assert edited.files == {"own.py": SHAPES.replace("self.a * self.a", "0")}


def test_a_file_that_does_not_parse_is_mended_by_all_of_it():
    rest = "\n\n\ndef g():\n    return 2\n"
    assert (
        merged(f"def f()\n    return 1{rest}", f"def f():\n    return 1{rest}")
        == f"def f():\n    return 1{rest}"
    )


def test_an_explanation_that_runs_on_inside_the_fence_is_no_code():
    assert merged(MANY, "def f1():\n    return 9\n\nThis fixes it.") == MANY.replace("return 1", "return 9")


def test_a_heading_that_names_a_method_is_no_path():
    reply = "def area(self):\n    return 0"
    assert merged(SHAPES, reply, intro="`Square.c`") == SHAPES.replace("self.a * self.a", "0")


def test_code_that_is_nested_too_deeply_is_refused():
    with pytest.raises(EditError, match="too deeply"):
        merged(MANY, "def f1():\n    return " + "1 + " * 900 + "1\nprint(f1())")


def test_a_whole_file_keeps_the_blank_line_that_opens_it():
    assert merged(f"\n{AUTH}", f"\n{AUTH}".replace("1", "2"), intro="own.py") == f"\n{AUTH}".replace("1", "2")
