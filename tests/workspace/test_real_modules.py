"""Edits to the standard library's own modules, in every form of reply. EDIT_SEEDS=2000 tries more of them."""

import ast
import difflib
import os
import random
import sysconfig
import textwrap
from collections import Counter
from functools import cache
from pathlib import Path
from typing import NamedTuple

from greenroom.core.workspace.edits.outcome import EditError
from tests.workspace.replies import applied, fence, search

SEEDS = int(os.environ.get("EDIT_SEEDS", "16"))
LARGEST = 20_000 if SEEDS < 100 else 50_000  # bytes
MARKS = ["# ... existing code ...", "...", "# 其余…", "# ..."]


class Fix(NamedTuple):
    """One line of one function changes. `lines` are the module's, with the change."""

    path: str
    before: str
    lines: list[str]
    row: int
    function: ast.FunctionDef
    owner: ast.ClassDef | None
    rng: random.Random

    def text(self, start, end):
        return "\n".join(self.lines[start:end])

    @property
    def own_text(self):
        return self.text(self.function.lineno - 1, self.function.end_lineno)

    def headed(self, code):
        return f"**{self.path}**\n{f'In `{self.owner.name}`:' if self.owner else ''}\n{fence(code)}"


@cache
def modules():
    files = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
    return [file for file in files if 2000 < file.stat().st_size < LARGEST and file.name[0] != "_"]


def some_fix(rng):
    while True:
        file = rng.choice(modules())
        before = file.read_text("utf-8")
        tree = ast.parse(before)
        scopes = [(None, tree), *((node, node) for node in tree.body if isinstance(node, ast.ClassDef))]
        spots = [
            (owner, function, node.value)
            for owner, scope in scopes
            for function in scope.body
            if isinstance(function, ast.FunctionDef)
            for node in function.body
            if isinstance(node, ast.Return | ast.Assign)
            and node.value
            and function.lineno < node.lineno == node.end_lineno
        ]
        if spots:
            owner, function, value = rng.choice(spots)
            lines, row = before.split("\n"), value.lineno - 1
            raw = lines[row].encode()
            lines[row] = (raw[: value.end_col_offset] + b" or 4711" + raw[value.end_col_offset :]).decode()
            return Fix(file.name, before, lines, row, function, owner, rng)


def whole_file(fix):
    return fence(f"# ===== file: {fix.path} =====\n" + fix.text(0, None))


def head_of_the_file(fix):
    return fix.headed(fix.text(0, fix.function.end_lineno) + "\n\n" + fix.rng.choice(MARKS))


def definition_without_decorators(fix):
    return fix.headed(fix.own_text)


def dedented_with_a_trial(fix):
    spans_lines = any(isinstance(n, ast.Constant) and n.lineno < n.end_lineno for n in ast.walk(fix.function))
    if fix.owner and spans_lines:  # dedenting would change the string
        return fix.headed(fix.own_text)
    trial = "" if fix.owner else f"\n\nassert {fix.function.name}"
    return fix.headed(textwrap.dedent(fix.own_text) + trial).partition("\n")[2]


def inside_its_class(fix):
    if not fix.owner:
        return fence(fix.own_text)
    return fence(f"class {fix.owner.name}:\n    {fix.rng.choice(MARKS)}\n\n{fix.own_text}")


def elided_body(fix):
    body = fix.function.body
    at = next(index for index, node in enumerate(body) if node.lineno == fix.row + 1)
    first, last = max(0, at - fix.rng.randrange(2)), min(len(body) - 1, at + fix.rng.randrange(2))
    mark = " " * body[0].col_offset + fix.rng.choice(MARKS)
    start = min(node.lineno for node in [body[first], *getattr(body[first], "decorator_list", [])]) - 1
    parts = [fix.text(fix.function.lineno - 1, body[0].lineno - 1), *[mark] * (first > 0)]
    if first <= bool(ast.get_docstring(fix.function)):
        parts = [fix.text(fix.function.lineno - 1, start)]
    return fix.headed(
        "\n".join([*parts, fix.text(start, body[last].end_lineno), *[mark] * (last < len(body) - 1)])
    )


def diff_with_wrong_numbers(fix):
    old, new = fix.before.split("\n")[:-1], fix.lines[:-1]
    lines = list(difflib.unified_diff(old, new, f"a/{fix.path}", f"b/{fix.path}", lineterm=""))
    lines[2] = fix.rng.choice([lines[2], "@@ ... @@", "@@ -1,3 +1,3 @@", "@@ -9000,7 +9000,9 @@"])
    return fence("\n".join(lines), "diff")


def search_and_replace(fix):
    rows = slice(fix.row - fix.rng.randrange(3), fix.row + 1 + fix.rng.randrange(3))
    return f"{fix.path}\n" + fence(
        search(*("\n".join(lines[rows]) for lines in (fix.before.split("\n"), fix.lines)))
    )


FORMS = [
    whole_file,
    head_of_the_file,
    definition_without_decorators,
    dedented_with_a_trial,
    inside_its_class,
    elided_body,
    diff_with_wrong_numbers,
    search_and_replace,
]


def outcome(fix, reply, cut_off=False):
    """The module after the reply, or None if the reply is refused."""
    try:
        edited = applied(reply, {fix.path: fix.before}, cut_off=cut_off)
    except EditError:
        return None
    return edited.files.get(fix.path, fix.before) if edited else fix.before


def test_an_edit_changes_what_it_addresses_and_not_a_byte_more_or_is_refused():
    accepted, wrong = Counter(), []
    for seed in range(SEEDS):
        fix = some_fix(random.Random(seed))
        for form in FORMS:
            after = outcome(fix, form(fix))
            accepted[form.__name__] += after is not None
            if after not in (None, fix.text(0, None)):
                wrong.append((seed, fix.path, form.__name__))
    print(dict(accepted))
    assert not wrong
    del accepted["elided_body"]  # it is refused unless the marks happen to stand for nothing
    assert min(accepted.values()) >= 0.75 * SEEDS


def test_a_whole_file_arrives_with_any_of_its_statements_gone():
    for seed in range(SEEDS):
        fix = some_fix(random.Random(seed))
        plain = (ast.Expr, ast.If, ast.For, ast.Delete, ast.Return, ast.Assign)
        statements = [node for node in fix.function.body[:-1] if isinstance(node, plain)]
        lines = list(fix.lines)
        for node in fix.rng.sample(statements, min(1, len(statements))):
            del lines[node.lineno - 1 : node.end_lineno]
        text = "\n".join(lines)
        assert outcome(fix, f"{fix.path}\n````python\n{text}````") == text, seed


def test_a_reply_that_is_cut_anywhere_harms_nothing_outside_its_function():
    for seed in range(SEEDS):
        fix = some_fix(random.Random(seed))
        reply = fix.rng.choice(FORMS[2:])(fix)
        stump = reply[: fix.rng.randrange(len(reply))]
        assert outcome(fix, stump, cut_off=True) in (None, fix.before), seed
        after = outcome(fix, stump) or fix.before
        assert after.startswith(fix.text(0, fix.function.lineno - 1)), seed
        assert after.endswith(fix.text(fix.function.end_lineno, None)), seed
