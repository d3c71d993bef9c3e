import json
from pathlib import Path

import jsonschema
import pytest

from benchmarks.tool_calls import judge, matches, read_tasks
from greenroom.core.models.base import Signature
from greenroom.core.models.calls import read_reply, spelled_out
from greenroom.core.models.local import LocalModel
from greenroom.core.models.local.grammar import Grammars

from .tiny import ask, complete_together

pytestmark = pytest.mark.slow

DATA = Path(__file__).parents[3] / "shared/data/tool-calls"
NODE = {"type": "object", "properties": {"next": {"$ref": "#/$defs/Node"}, "n": {"type": "integer"}}}


def taking(shape, **rest):
    return {"type": "object", "properties": {"x": shape}, "required": ["x"], **rest}


@pytest.fixture
def allows(load):
    """Whether the grammar of a step lets the model write this text."""
    prompter = load("llama").prompter
    grammars = Grammars(prompter, prompter.vocab_size)

    def check(tools, step):
        matcher = grammars.compile(spelled_out(ask("Hi", tools=tuple(tools))).schema)._matcher
        return matcher.consume_tokens(prompter.backend.encode(json.dumps(step)).ids) and matcher.is_stopped()

    return check


@pytest.fixture
def tasks():
    if not DATA.exists():
        pytest.skip(f"{DATA} is missing")
    return read_tasks(DATA)


def test_even_a_random_model_makes_only_valid_calls(folder_of, tmp_path):
    tools = (
        Signature("paint", "", taking({"enum": ["red", "blue"]})),
        Signature("wait", "", taking({"type": "boolean"})),
    )
    model = LocalModel(str(folder_of("llama")), precision="fp32", cache_dir=tmp_path)
    requests = [ask("Go.", tools=tools, temperature=1.5, seed=n, max_tokens=1000) for n in range(6)]
    actions = [read_reply(completion.text, tools) for completion in complete_together(model, requests)]
    assert not any(action.fault or action.answer for action in actions)
    calls = [action for action in actions if action.tool]
    assert calls
    for call in calls:
        jsonschema.validate(call.arguments, next(tool.parameters for tool in tools if tool.name == call.tool))


@pytest.mark.parametrize(
    ("parameters", "good", "bad"),
    [
        ({}, {"any": 1}, 3),
        ({"properties": {"x": {}}}, {}, {"invented": 1}),
        ({"properties": {}, "required": ["x"]}, {"x": 1}, {}),
        (
            taking({"type": "array", "items": {"type": "integer"}, "uniqueItems": True}),
            {"x": [1]},
            {"x": [""]},
        ),
        (taking({"type": "string", "pattern": "^(?!a)", "maxLength": 2}), {"x": "b"}, {"x": "bbb"}),
        (taking({"type": "string", "format": "path"}), {"x": "b"}, {"x": 1}),
        (taking({"type": "nonsense"}), {"x": 1}, {}),
        (taking({"type": "integer", "not": {"const": 0}, "maximum": 5}), {"x": 1}, {"x": 6}),
        (taking({"type": "number", "maximum": float("inf")}), {"x": 1}, {"x": ""}),
        (taking({"oneOf": [{"type": "integer"}, {"type": "number"}]}), {"x": 1.5}, {"x": ""}),
        (taking({"$ref": "https://example.invalid/schema"}), {"x": 1}, {}),
        (
            taking({"$ref": "#/$defs/Node"}, **{"$defs": {"Node": NODE}}),
            {"x": {"next": {}}},
            {"x": {"next": 1}},
        ),
        ({"$ref": "#/$defs/Node", "$defs": {"Node": NODE}}, {"next": {"n": 1}}, {"n": ""}),
        ({"properties": {"title": {"type": "string"}}}, {"title": "a"}, {"title": 1}),
    ],
)
def test_any_schema_is_enforced_as_far_as_it_can_be(parameters, good, bad, allows):
    tools = [Signature("f", "", parameters)]
    assert allows(tools, {"thought": "", "name": "f", "arguments": good})
    assert not allows(tools, {"thought": "", "name": "f", "arguments": bad})


def test_a_step_has_a_short_thought_and_a_known_name(allows):
    tools = [Signature("f", "", {})]
    assert allows(tools, {"thought": "x" * 200, "name": "answer"})
    assert not allows(tools, {"thought": "x" * 201, "name": "answer"})
    assert not allows(tools, {"thought": "", "name": "g", "arguments": {}})


def test_every_schema_of_the_benchmark_compiles(tasks, allows):
    assert len(tasks) == 125
    assert all(allows(task.request.tools, {"thought": "", "name": "answer"}) for task in tasks)


def test_the_benchmark_counts_a_broken_call_as_wrong_even_where_no_tool_fits(tasks):
    assert judge(tasks[-1], "No tool fits.")["right"]
    assert not judge(tasks[-1], '<tool_call>{"name')["right"]


@pytest.mark.parametrize(
    ("arguments", "right"),
    [
        ({"city": "new york", "at": [{"x": 1.0}]}, True),
        ({"city": "NYC", "at": [{"x": 1}], "unit": "km"}, True),
        ({"city": "NYC", "at": [{"x": 1}], "unit": "mi"}, False),
        ({"city": "NYC", "at": [{"x": 1}], "more": 1}, False),
        ({"city": "NYC", "at": []}, False),
        ({"at": [{"x": 1}]}, False),
    ],
)
def test_the_benchmark_scores_by_the_allowed_values(arguments, right):
    allowed = {"city": ["New York", "NYC"], "at": [[{"x": [1]}]], "unit": ["km", ""]}
    assert matches(arguments, allowed) == right
