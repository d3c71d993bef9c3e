from collections import UserDict

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from greenroom.core.workspace.edits.new_program import new_program
from greenroom.core.workspace.edits.outcome import EditError
from greenroom.core.workspace.edits.removals import removals
from greenroom.core.workspace.edits.written_tests import written_tests
from tests.workspace.replies import applied, fence, search

FEE = "def fee(amount):\n    if amount > 100:\n        return 0\n    return 5\n"
FIXED = FEE.replace(">", ">=")
HUNK = " def fee(amount):\n-    if amount > 100:\n+    if amount >= 100:\n         return 0"
SEARCH = search("    if amount > 100:", "    if amount >= 100:")
TEST = "from fees import fee\n\n\ndef test_fee():\n    assert fee(100) == 0\n"
TEXTS = {"main.py": "def main():\n    return 1\n", "src/shop/fees.py": FEE, "test_fees.py": TEST}


@pytest.mark.parametrize(
    "reply",
    [
        *(
            f"{heading}\n{fence(FIXED)}"
            for heading in [
                "src/shop/fees.py",
                "### src/shop/fees.py",
                "**src/shop/fees.py** (updated)",
                "1. `./src/shop/fees.py`:",
                "File: src/shop/fees.py",
                "**File:** `src\\shop\\fees.py`",
                "文件：src/shop/fees.py",
                "## 📄 src/shop/fees.py\nOne character was missing.",
                "Here is the fixed `src/shop/fees.py`:",
            ]
        ),
        fence(f"# src/shop/fees.py\n{FIXED}"),
        fence(f"# ===== file: src/shop/fees.py =====\n{FIXED}"),
        f"# ===== file: src/shop/fees.py =====\n{FIXED}",
        fence(FIXED, "python:src/shop/fees.py"),
        fence(FIXED, 'python title="src/shop/fees.py"'),
        f"src/shop/fees.py\n```python\n{FIXED}",
        f"src/shop/fees.py\r\n{fence(FIXED)}".replace("\n", "\r\n"),
        f"src/shop/fees.py\n{fence(FIXED)}\nIt was:\n{fence(FEE)}",
        f"src/shop/fees.py\n{fence(FIXED)}\nThe line is now:\n{fence('if amount >= 100:')}",
        fence(f"--- a/src/shop/fees.py\n+++ b/src/shop/fees.py\n@@ -40,2 +40,9 @@\n{HUNK}", "diff"),
        fence(
            "diff --git a/src/shop/fees.py b/src/shop/fees.py\nindex 1..2 100644\n"
            f"--- a/src/shop/fees.py\n+++ b/src/shop/fees.py\n@@ ... @@\n{HUNK}",
            "",
        ),
        f"So:\n--- src/shop/fees.py\t2024-01-01\n+++ fees_new.py\n@@\n{HUNK}\nThat is all.",
        f"src/shop/fees.py\n{fence(HUNK.lstrip(), 'diff')}",
        f"*** Begin Patch\n*** Update File: src/shop/fees.py\n@@ def fee(amount):\n{HUNK}\n*** End Patch",
        f"src/shop/fees.py\n{fence(SEARCH)}",
        f"src/shop/fees.py\n{SEARCH}",
        fence(f"src/shop/fees.py\n{SEARCH}", ""),
        "src/shop/fees.py\n" + search("if amount > 100:\n    return 0", "if amount >= 100:\n    return 0"),
        "src/shop/fees.py\n" + search("amount > 100", "amount >= 100"),
    ],
)
def test_every_form_of_reply_makes_the_same_version(reply):
    assert applied(reply, TEXTS, ["main.py"]).files == {"src/shop/fees.py": FIXED}


@pytest.mark.parametrize(
    "reply",
    [fence(FIXED), FIXED, f"Try this:\n\n{FIXED}\nIt works.", fence(HUNK, "diff"), SEARCH]
    + [f"{words}\n{fence(FIXED)}" for words in ("This passes test_fees.py:", "Save it as fixed.py:")],
)
def test_code_under_no_path_goes_to_the_shown_file_that_has_it(reply):
    assert applied(reply, TEXTS).files == {"src/shop/fees.py": FIXED}


@pytest.mark.parametrize(
    "reply",
    [
        "Which fee do you mean?",
        fence("from fees import fee\nprint(fee(3))"),
        "Call it from `app.py`:\n" + fence("total = fee(3)\nprint(total)"),
        "### fees.py\n" + fence("python fees.py", "bash"),
        "Running main.py prints:\n" + fence("5", ""),
        fence(">>> fee(3)\n5"),
        fence("def test_more():\n    assert fee(1) == 5"),
    ],
)
def test_prose_examples_commands_and_output_are_no_edit(reply):
    assert applied(reply, TEXTS) is None


def test_a_reply_that_only_quotes_changes_nothing():
    assert applied(f"{fence(FEE)}\ntest_fees.py\n{fence(TEST)}", TEXTS) == ({}, (), (), ())


def test_files_with_the_same_function_each_get_their_own():
    texts = {"reader.py": FEE, "writer.py": FEE}
    reply = fence(f"# reader.py\n{FIXED}\n# writer.py\n{FEE.replace('5', '6')}")
    assert applied(reply, texts).files == {"reader.py": FIXED, "writer.py": FEE.replace("5", "6")}
    for unnamed in (fence(FIXED), SEARCH):
        with pytest.raises(EditError, match="on the line above"):
            applied(unnamed, texts)


@pytest.mark.parametrize(
    ("reply", "path", "text"),
    [
        (f"lib/rates.py\n{fence('RATE = 2')}", "lib/rates.py", "RATE = 2\n"),
        ("Create `rates.py`:\n" + fence("def rate(): ..."), "rates.py", "def rate(): ...\n"),
        ("lib/__init__.py\n```python\n```", "lib/__init__.py", ""),
        (f"`我的 notes.md`\n{fence('# Hi', 'md')}", "我的 notes.md", "# Hi\n"),
        (f".gitignore\n{fence('*.pyc', '')}", ".gitignore", "*.pyc\n"),
        (fence('// a.json\n{"a": 1}', "json"), "a.json", '{"a": 1}\n'),
        (fence("--- /dev/null\n+++ b/a.txt\n@@ -0,0 +1 @@\n+hi", "diff"), "a.txt", "hi\n"),
        ("a.txt\n<<<<<<< SEARCH\n=======\nhi\n>>>>>>> REPLACE", "a.txt", "hi\n"),
    ],
)
def test_a_reply_may_make_a_new_file(reply, path, text):
    assert applied(reply, TEXTS).files == {path: text}


@pytest.mark.parametrize(
    "path",
    ["/etc/a.py", "../a.py", "src/../../a.py", ".git/hooks/a.py", "C:\\a.py", "x/util.py/a.py"],
)
def test_a_path_that_is_outside_or_inside_a_file_is_refused(path):
    for reply in (f"{path}\n{fence(FIXED)}", fence(f"--- /dev/null\n+++ {path}\n@@\n+x = 1", "diff")):
        with pytest.raises(EditError, match="path"):
            applied(reply, {"x/util.py": FEE, "y/util.py": FEE})


NESTED = {"docs/NOTES.md": "# Notes\n\nKeep this.\nAnd this.\n", "tools/run.py": "def main():\n    go()\n"}
NOTES = "# Notes\n\nRun pytest.\nBe kind.\n"


def test_a_diff_that_creates_deletes_or_renames_means_its_path_to_the_letter():
    added = "".join(f"+{line}\n" for line in NOTES.splitlines())
    for header in ("--- /dev/null\n+++ b/NOTES.md\n@@", "*** Begin Patch\n*** Add File: NOTES.md"):
        assert applied(fence(f"{header}\n{added}", "diff"), NESTED).files == {"NOTES.md": NOTES}
    for diff in ("--- a/NOTES.md\n+++ /dev/null", "diff --git a/NOTES.md b/a.md\nrename to a.md"):
        with pytest.raises(EditError, match=r"no file NOTES\.md"):
            applied(fence(diff, "diff"), NESTED)


def test_the_models_own_tests_are_left_out_with_a_note():
    edited = applied(fence(f"{FIXED}\n\ndef test_more():\n    assert fee(1)"), TEXTS)
    assert edited[:3] == (
        {"src/shop/fees.py": FIXED},
        (),
        ("The reply's own tests and examples were left out of src/shop/fees.py.",),
    )


@pytest.mark.parametrize(
    ("edit", "reason"),
    [
        (
            search("    if amount > 10:\n        return 0", ""),
            r"(?s)not in src/shop/fees\.py.*if amount > 100:",
        ),
        (search("return", "yield"), "occur 2 times"),
        (search("    return 5", "    return ("), "not valid Python"),
        (
            search(FEE, "def fee(amount):\n    # ... existing code ...\n    return 6"),
            "seems to stand for code",
        ),
        (SEARCH.rpartition("\n")[0], "no >>>>>>> REPLACE"),
        ("@@ -2,0 +3 @@\n+    pass", "place is unknown"),
        ("# delete: nothing", "no file or definition `nothing`"),
    ],
)
def test_one_edit_that_cannot_apply_refuses_them_all(edit, reason):
    with pytest.raises(EditError, match=reason):
        applied(fence("def main():\n    return 2") + f"\nsrc/shop/fees.py\n{fence(edit)}", TEXTS)


def test_of_several_matches_only_a_true_line_number_picks_one():
    texts, hunk = {"a.txt": "x\ny\nx\ny\n"}, "@@ -{0},2 +{0},2 @@\n x\n-y\n+z"
    assert applied(fence(hunk.format(3), "diff"), texts).files == {"a.txt": "x\ny\nx\nz\n"}
    for number in (1, 2):
        with pytest.raises(EditError, match="occur 2 times"):
            applied(fence(hunk.format(number), "diff"), texts)


@pytest.mark.parametrize(
    ("reply", "cut_off"),
    [
        (fence(FIXED) + "\nAnd in main", True),
        (SEARCH, True),
        ("```diff\n" + HUNK.partition("\n+")[0], False),
    ],
)
def test_a_reply_that_was_cut_off_makes_no_version(reply, cut_off):
    with pytest.raises(EditError, match="cut off"):
        applied(reply, TEXTS, cut_off=cut_off)


def test_prose_that_was_cut_off_is_still_prose():
    assert applied("The fee is charged when", TEXTS, cut_off=True) is None


CART = """\
LIMIT = 1


class Cart:
    # Sums.
    def total(self):
        return 1

    def size(self):
        return 2
"""


@pytest.mark.parametrize(
    ("reply", "after", "gone"),
    [
        (fence("# delete: LIMIT"), CART.replace("LIMIT = 1\n\n\n", ""), ["cart.py: LIMIT"]),
        (fence("# delete: Cart"), "LIMIT = 1\n", ["cart.py: Cart"]),
        (
            fence("# delete: total"),
            CART.replace("    # Sums.\n    def total(self):\n        return 1\n\n", ""),
            ["cart.py: Cart.total"],
        ),
        (
            fence("# delete: Cart.size\ndef count(self):\n    return 2"),
            CART.replace("size", "count"),
            ["cart.py: Cart.size"],
        ),
        (
            search("    def size(self):", "    def count(self):"),
            CART.replace("size", "count"),
            ["cart.py: Cart.size"],
        ),
        (fence("# delete: cart.py"), None, ["cart.py"]),
        (fence("--- a/cart.py\n+++ /dev/null", "diff"), None, ["cart.py"]),
    ],
)
def test_a_deletion_is_explicit_and_is_named(reply, after, gone):
    files = applied(reply, {"cart.py": CART}).files
    assert (files, removals({"cart.py": CART}, files)) == ({"cart.py": after}, gone)


@pytest.mark.parametrize("path", ["docs/Release notes.md", "app/(store)/[item]/+page.js", "a b/c.txt"])
def test_a_path_is_taken_whole(path):
    heading = path if "/" in path.split(" ")[0] else f"`{path}`"
    assert applied(f"{heading}\n{fence('x', '')}", TEXTS).files == {path: "x\n"}


@pytest.mark.parametrize(
    "reply",
    [
        f"fees.py\n{fence(FIXED)}",
        f"fees.py\n{SEARCH}",
        f"src/shop/local.py\n{SEARCH}",
        f"In `main.py`:\n{fence(FIXED)}",
        f"Release notes.md\n{fence('# Notes', 'md')}",
        "Create rates.py:\n" + fence("def rate():\n    return 1"),
    ],
)
def test_a_block_never_lands_in_another_file_than_it_names(reply):
    with pytest.raises(EditError, match="path"):
        applied(reply, TEXTS)


def test_a_block_with_the_definitions_of_two_files_is_refused():
    with pytest.raises(EditError, match="could be for any of"):
        applied(fence(f"{FIXED}\n\ndef main():\n    return 2"), TEXTS, asked="main")


def test_a_definition_that_is_deleted_and_written_anew_loses_its_decorator():
    other = "def other():\n    return 1\n"
    edited = applied(fence(f"# delete: fee\n{FEE}"), {"a.py": f"{other}\n\n@cache\n{FEE}"})
    assert edited.files == {"a.py": f"{other}\n\n{FEE}"}


def test_the_name_of_a_method_does_not_draw_an_example_or_a_new_class_to_its_file():
    texts = {"main.py": TEXTS["main.py"], "cart.py": CART}
    assert applied(fence("total = main()\nprint(total)"), texts) is None
    assert list(applied(fence("class Bag:\n    def size(self):\n        return 1"), texts).files) == [
        "main.py"
    ]


def test_a_new_file_may_have_the_name_of_one_in_a_folder():
    assert list(applied(f"./fees.py\n{fence(FIXED)}", TEXTS).files) == ["fees.py"]
    assert list(applied(f"NOTES.md\n{fence(NOTES, 'md')}", NESTED).files) == ["NOTES.md"]


def test_with_named_only_a_block_under_no_path_is_prose():
    assert applied(fence(FIXED), TEXTS, named_only=True) is None
    for reply in (f"src/shop/fees.py\n{fence(FIXED)}", SEARCH, fence(HUNK, "diff"), "# delete: fee"):
        assert list(applied(reply, TEXTS, named_only=True).files) == ["src/shop/fees.py"]


def test_a_line_of_equals_signs_in_a_search_is_text_on_either_side():
    texts = {"a.rst": "History\n=======\n\nDimes.\n"}
    assert applied(search("Dimes.", "Now\n======="), texts).files["a.rst"].endswith("\nNow\n=======\n")
    assert applied(search("History\n=======", "Past\n===="), texts).files["a.rst"] == "Past\n====\n\nDimes.\n"


def test_a_function_moves_to_a_new_module():
    reply = f"rates.py\n{fence(FEE)}\nshop.py\n" + fence("# delete: fee\nfrom rates import fee")
    files = applied(reply, {"shop.py": f"{FEE}\n\ndef f():\n    return fee(1)\n"}).files
    assert files == {"rates.py": FEE, "shop.py": "from rates import fee\n\n\ndef f():\n    return fee(1)\n"}


def test_removals_are_named_in_other_languages_too():
    before = {"a.js": "function a() {\n}\n\nfunction b() {\n}\n", "a.json": '{"a": {"b": 1}}'}
    files = applied(fence("// delete: a", "js"), before, ["a.js"]).files
    assert files == {"a.js": "function b() {\n}\n"}
    assert removals(before, files | {"a.json": '{"a": {}}'}) == ["a.js: a", "a.json: a.b"]


def test_a_character_that_the_file_cannot_hold_is_refused():
    with pytest.raises(EditError, match="cannot hold"):
        applied(fence("def fee(amount):\n    return r'你'"), {"a.py": f"# coding: latin-1\n{FEE}"})


def test_only_the_files_that_a_reply_is_about_are_read():
    class Lazy(UserDict):
        def __getitem__(self, path):
            assert path in TEXTS
            return super().__getitem__(path)

    texts = Lazy({f"lib/m{number}.py": "" for number in range(10_000)} | TEXTS)
    assert list(applied(f"src/shop/fees.py\n{fence(FIXED)}", texts, ["main.py"]).files) == [
        "src/shop/fees.py"
    ]


OPS = {
    "src/pkg/__init__.py": "",
    "src/pkg/ops.py": "def set(x):\n    return x\n\n\ndef add(x):\n    return x\n",
}


@pytest.mark.parametrize(
    ("head", "call", "imported"),
    [
        ("from pkg.ops import set as set_", "set_", "from pkg.ops import set as set_"),
        ("from your_module import set as set_", "set_", "from pkg.ops import set as set_"),
        ("from operator import add", "add", "from operator import add"),
        ("def add(x):\n    return 0", "add", "from pkg.ops import add"),
        (
            "from __future__ import annotations",
            "add",
            "from __future__ import annotations\nfrom pkg.ops import add",
        ),
    ],
)
def test_written_tests_import_the_users_code_under_their_own_names(head, call, imported):
    test = f"def test_it():\n    assert {call}(1)\n"
    assert written_tests(fence(f"{head}\n\n{test}"), OPS)[0] == f"{imported}\n\n\n{test}"


def test_written_tests_that_were_cut_off_are_refused():
    with pytest.raises(EditError, match="cut off"):
        written_tests(fence(TEST), OPS, cut_off=True)


SCRAPS = [
    *[
        "```",
        "```python",
        "```js",
        "```diff",
        "",
        "main.py",
        "a.js",
        "a.md",
        "a.json",
        "# delete: fee",
        "...",
        "    # ...",
    ],
    *[
        *FEE.split("\n"),
        *HUNK.split("\n"),
        *SEARCH.split("\n"),
        "--- a/main.py",
        "+++ /dev/null",
        "@@",
        "class A:",
    ],
    *[
        "function f() {",
        "}",
        "{",
        '  "a": 1',
        '"""',
        "# Hi",
        "    pass",
        "import os",
        "x = 1; y = 2",
        "\0",
        "@x",
    ],
]


@settings(max_examples=300, derandomize=True, database=None, deadline=None)
@given(st.lists(st.sampled_from(SCRAPS), max_size=12).map("\n".join))
def test_any_reply_gives_a_version_a_reason_or_nothing(reply):
    texts = TEXTS | {"a.js": "function f() {\n  g();\n}\n", "a.md": "# Hi\n", "a.json": '{\n  "a": 2\n}\n'}
    for read in (lambda: applied(reply, texts), lambda: new_program(reply, (), cut_off=False)):
        try:
            edited = read()
        except EditError as error:
            assert str(error)
        else:
            assert edited is None or all(isinstance(text, str | None) for text in edited.files.values())
