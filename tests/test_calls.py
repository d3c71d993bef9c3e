import json
import random

import msgspec
import pytest

from greenroom.core.models.base import Message, Request, Signature
from greenroom.core.models.calls import Action, read_reply, spelled_out
from greenroom.core.models.calls.writing import as_json, call_after

QUERY = {"type": "string", "description": "What to\n  look for."}
SEARCH = Signature(
    "search",
    "Search the web.",
    {"type": "object", "properties": {"query": QUERY, "limit": {"type": "integer"}}, "required": ["query"]},
)
MIXED = {
    "code": {"type": "string"},
    "digits": {"$ref": "#/$defs/Text"},
    "level": {"enum": ["1", "2"]},
    "count": {"type": "integer"},
    "flag": {"type": "boolean"},
    "note": {"anyOf": [{"type": "string"}, {"type": "null"}]},
    "rows": {"type": "array", "items": {"type": "object", "properties": {"id": {"type": "integer"}}}},
}
RUN = Signature("run", "", {"properties": MIXED, "$defs": {"Text": {"type": "string"}}})
TOOLS = (SEARCH, RUN, Signature("clock", "The time.", {}))

CALL = '{"name": "search", "arguments": {"query": "tea"}}'
FUNCTION = "<function=search>\n<parameter=query>\ntea\n</parameter>\n</function>"
FORMS = [
    f"<tool_call>\n{CALL}\n</tool_call>",
    f"<tool_call>{CALL}",
    f"<tool_call>\n```json\n{CALL}\n```\n</tool_call>",
    f'<tool_call>[{CALL}, {{"name": "clock"}}]</tool_call>',
    "<tool_call>{'name': 'search', 'arguments': {'query': 'tea'}}</tool_call>",
    '<tool_call>{"name": "search", "arguments": "{\\"query\\": \\"tea\\"}"}</tool_call>',
    f"<tool_call>\n{FUNCTION}\n</tool_call>",
    FUNCTION,
    FUNCTION.replace("</parameter>\n", ""),
    CALL,
    CALL.replace("arguments", "parameters"),
    f'{{"type": "function", "function": {CALL}}}',
    f"```json\n{CALL}\n```",
]


def write_call(thought, tool, arguments):
    return thought + call_after(thought, tool, as_json(arguments))


def read(text):
    return read_reply(text, TOOLS)


@pytest.mark.parametrize("form", FORMS)
def test_a_call_is_read_and_what_follows_it_is_cut(form):
    assert read(form) == Action("", "search", {"query": "tea"})
    invented = f"\nIt is hot.\n{write_call('', 'clock', {})}\nHot."
    assert read(form + invented) == Action("", "search", {"query": "tea"})
    assert read(f"Look it up.\n{form}") == Action("Look it up.", "search", {"query": "tea"})


def test_raw_values_are_typed_from_the_schema_and_keep_their_indentation():
    code = '    if x:\n        print("</parameter>")\n'
    raw = {
        "code": code,
        "digits": "12",
        "level": "1",
        "count": "3",
        "flag": "True",
        "note": "None",
        "rows": "[]",
    }
    body = "".join(f"<parameter={key}>\n{value}\n</parameter>\n" for key, value in raw.items())
    action = read(f"<tool_call>\n<function=run>\n{body}</function>\n</tool_call>")
    assert action.arguments == raw | {"count": 3, "flag": True, "note": None, "rows": []}


@pytest.mark.parametrize(
    ("text", "action"),
    [
        (
            '{"thought": "Look.", "name": "search", "arguments": {"query": "a"}}',
            Action("Look.", "search", {"query": "a"}),
        ),
        ('{"thought": "Done.", "name": "answer"}', Action("Done.")),
        ('{"thought": "Done.", "name": "answer", "arguments": {"text": "42"}}', Action("Done.", answer="42")),
        ('{"thought": "Hm.", "name": "guess", "arguments": {}}', Action("Hm.", "guess")),
        ('<tool_call>{"name": "guess"}</tool_call>', Action("", "guess")),
        ("<tool_call>[]</tool_call> None fits.", Action(answer="None fits.")),
    ],
)
def test_steps_answers_and_unknown_tools(text, action):
    assert read(text) == action


def test_a_tool_may_be_named_answer():
    tools = [Signature("answer", "", {})]
    assert read_reply('{"thought": "", "name": "answer", "arguments": {}}', tools) == Action("", "answer")
    assert read_reply('{"thought": "", "name": "answer"}', tools) == Action()


@pytest.mark.parametrize(
    "text",
    [
        "",
        f"Qwen writes:\n```xml\n<tool_call>\n{CALL}\n</tool_call>\n```",
        f"Qwen writes:\n~~~\n{FUNCTION}",
        f"Use `<tool_call>` and ``<function=search>`` or `{CALL}`.",
        f"A call looks like\n```json\n{CALL}\n```\nand returns a list.",
        f"```python\ncall = {CALL}\n```",
        f'{{"example": {CALL}}}',
        '{"name": "Ann", "age": 3}',
        '{"name": "search", "kind": "a feature"}',
        '{"name": "Ann", "ag',
        "Cause: a full disk\nAction: delete the logs",
        "Add them up.\nFinal answer: 4",
    ],
)
def test_an_ordinary_answer_is_left_whole(text):
    assert read(text) == Action(answer=text)


@pytest.mark.parametrize(
    "text",
    [
        '{"thought": "I should search."}',
        '<tool_call>{"arguments": {}}</tool_call>',
        '<tool_call>{"name": "run", "arguments": [1]}</tool_call>',
        "<tool_call>{'name': 'run', 'arguments': {'rows': {1}}}</tool_call>",
        *(
            f'<tool_call>{{"name": "run", "arguments": {{"count": {value}}}}}</tool_call>'
            for value in ("NaN", "-Infinity", "1e999", "9" * 400, "9" * 5000, "[" * 99 + "]" * 99, "[" * 9999)
        ),
    ],
    ids=lambda text: text[:70],
)
def test_what_cannot_be_run_is_a_fault(text):
    action = read(text)
    assert action.fault
    assert (action.tool, action.answer) == (None, "")


@pytest.mark.parametrize(
    ("start", "rest"),
    [
        ("<tool_call>", CALL),
        ("<tool_call>", FUNCTION),
        ('{"thought"', f': "Look.", {CALL[1:]}'),
    ],
)
def test_a_call_cut_anywhere_is_a_fault(start, rest):
    assert [cut for cut in range(len(rest)) if not read(start + rest[:cut]).fault] == []


PIECES = [
    *"{}[]\"':,`\n\\ 你\ud800\x00",
    *("```", "~~~", "<tool_call>", "</tool_call>", "<function=run>", "</function>", "<parameter=count>"),
    *("</parameter>", "search", '"name": ', '"thought": '),
    *("\\ud800", "NaN", "9" * 30, "</think>", '"answer"', CALL),
]


def noise(rng, most):
    return "".join(rng.choices(PIECES, k=rng.randrange(most)))


@pytest.mark.filterwarnings("ignore:.*invalid escape sequence")
def test_any_reply_gives_an_action_that_can_be_stored():
    rng = random.Random(0)
    for _ in range(4000):
        form = rng.choice(["", *FORMS])
        at = rng.randrange(len(form) + 1)
        action = read(noise(rng, 3) + form[:at] + noise(rng, 5) + form[at + rng.randrange(4) :])
        assert msgspec.json.decode(msgspec.json.encode(action), type=Action) == action
        assert sum(map(bool, (action.tool, action.fault, action.answer))) <= 1


def test_a_written_call_is_read_back_and_stored():
    rng = random.Random(0)
    for _ in range(500):
        text = noise(rng, 12).replace("\ud800", "")
        values = [text, rng.random(), rng.randrange(-(10**40), 10**40), None, True, [text, {text: []}]]
        arguments = {f"{text}{n}": value for n, value in enumerate(rng.sample(values, rng.randrange(4)))}
        action = Action(rng.choice(["", "Try `x`.\nThen 你好."]), rng.choice(["run", "a.b"]), arguments)
        assert read(write_call(action.thought, action.tool, arguments)) == action
        assert msgspec.json.decode(msgspec.json.encode(action), type=Action) == action


def test_spelled_out_tools_end_the_system_prompt():
    request = spelled_out(
        Request((Message("system", "Be brief."), Message("user", "Hi")), opening="x", tools=TOOLS)
    )
    system, user = request.messages
    assert (request.tools, request.opening, user.content) == ((), "", "Hi")
    assert system.content.startswith(
        "Be brief.\n\nTools:\n- search: Search the web.\n"
        "  query (string): What to look for.\n  limit (integer, optional)\n- run\n"
    )
    assert '  level ("1" or "2", optional)\n' in system.content
    assert "  rows (list of object, optional)\n    id (integer, optional)\n" in system.content


def test_past_calls_are_spelled_as_steps_and_other_messages_are_not():
    call = write_call("Look. " * 50, "search", {"query": "茶\n"})
    said = [
        ("user", call),
        ("assistant", call),
        ("user", "Hot."),
        ("assistant", "It is hot."),
        ("user", "Why?"),
    ]
    _, first, step, *rest = spelled_out(Request(tuple(Message(*m) for m in said), tools=TOOLS)).messages
    assert [message.content for message in (first, *rest)] == [call, "Hot.", "It is hot.", "Why?"]
    thought = ("Look. " * 50)[:200]
    assert json.loads(step.content) == {"thought": thought, "name": "search", "arguments": {"query": "茶\n"}}


def test_a_request_without_tools_is_left_alone():
    request = Request((Message("user", "Hi"),), opening="def")
    assert spelled_out(request) is request
