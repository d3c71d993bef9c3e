"""What a `...` stands for is never guessed, and a comment without one is a comment."""

import pytest

from greenroom.core.workspace.edits.apply import apply_edit
from greenroom.core.workspace.edits.kinds import Replace, WriteFile
from greenroom.core.workspace.edits.outcome import EditError
from tests.workspace.replies import applied, fence, merged, search

SHIP = 'def ship(order):\n    if order.get("pickup"):\n        return 0\n    return order["kg"] * 2\n'
RATES = 'RATES = {\n    "de": 19,\n    "es": 12,\n}\n\n\ndef vat(c):\n    return RATES[c]\n'
MARKS = [
    "# ... existing code ...",
    "...",
    "…",
    "# ...",
    "# the rest...",
    "# … wie bisher …",
    '"""... the checks"""',
]


@pytest.mark.parametrize("mark", MARKS)
def test_an_elision_inside_a_definition_is_refused_in_a_reply_and_in_a_whole_file(mark):
    code = f'def ship(order):\n    {mark}\n    return order["kg"] * 3\n'
    for edit in (
        lambda: merged(SHIP, code),
        lambda: apply_edit(WriteFile("own.py", code), {"own.py": SHIP}),
        lambda: applied(search(SHIP, code), {"own.py": SHIP}),
    ):
        with pytest.raises(EditError, match=r"own\.py"):
            edit()


@pytest.mark.parametrize(
    ("path", "original", "reply"),
    [
        ("a.py", RATES, 'RATES = {\n    # ... others\n    "es": 21,\n}'),
        ("a.py", "T = [1, 2, 3]\n\ndef f(): ...\n", "T = [1, ..., 4]"),
        ("a.py", SHIP, "def post(order):\n    # ... existing code ...\n    return 3"),
        ("a.js", "function f() {\n  a();\n  b();\n}\n", "function f() {\n  /* ... */\n  c();\n}"),
        ("a.yml", "a: 1\nb: 2\nc: 3\n", "a: 1\n# ...\nc: 3\nd: 4"),
    ],
)
def test_an_elision_is_refused_in_any_language(path, original, reply):
    with pytest.raises(EditError, match="seems to stand for code"):
        merged(original, reply, path)


@pytest.mark.parametrize("body", ["...", "# unchanged", "pass  # as before", '"""Doc."""\n    ...'])
def test_a_definition_with_no_body_is_left_as_it_is(body):
    code = f"RATES = {{}}\n\n\ndef vat(c):\n    {body}"
    edited = applied(f"a.py\n{fence(code)}", {"a.py": RATES})
    assert edited.files == {"a.py": "RATES = {}\n\n\ndef vat(c):\n    return RATES[c]\n"}
    assert edited.notes == ("The reply gave `vat` no body, so it keeps its own in a.py.",)


def test_an_elision_between_definitions_only_says_that_the_rest_stays():
    original = f"{SHIP}\n\nregister(ship)\n"
    reply = SHIP.replace("2", "3") + "\n# ... the rest ..."
    assert merged(original, reply, intro="own.py") == original.replace("2", "3")


@pytest.mark.parametrize(
    "reply",
    [
        "def ship(order):\n    # Leave the input unchanged\n    return 1\n",
        "def ship(order):\n    # the rest is the same as before\n    return 1\n",
        "def ship(order: tuple[int, ...]):\n    return grid[..., 0], Field(...)\n",
        'def ship(order):\n    return """\n    ...\n    """\n',
        f"{SHIP}\n\nclass Carrier(Base):\n    def send(self): ...\n",
        SHIP.replace("    return order", "    # 1 + 2 + ... + n\n    return order"),
    ],
)
def test_a_comment_a_type_or_a_string_arrives_as_it_is_written(reply):
    assert merged(SHIP, reply) == reply


PICKUP = '    if order.get("pickup"):\n        return 0\n'


@pytest.mark.parametrize("path", ["own.py", "own.txt"])
@pytest.mark.parametrize(
    "line", ["# 1 + ... + n", "# Wait for it...", "# ... and no pickup", "pass  # a, b, …"]
)
def test_a_comment_from_the_edit_tool_arrives_beside_deleted_lines(path, line):
    edit = Replace(path, PICKUP, f"    {line}\n")
    assert apply_edit(edit, {path: SHIP}).files == {path: SHIP.replace(edit.old, edit.new)}


@pytest.mark.parametrize("mark", ["...", "# ...", "# ... existing code ..."])
def test_the_edit_tool_may_not_put_a_bare_elision_in_place_of_lines(mark):
    with pytest.raises(EditError, match="seems to stand for code"):
        apply_edit(Replace("own.py", PICKUP, f"    {mark}\n"), {"own.py": SHIP})
