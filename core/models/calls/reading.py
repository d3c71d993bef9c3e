"""Finds the calls in a reply: in `<tool_call>` tags, as `<function=...>`, or as plain JSON."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from ...text import FENCED
from ..base import Schema, Signature
from .schemas import inlined, properties
from .values import Unreadable, checked, json_at, literal, typed
from .writing import ANSWER

# Where a call may begin. Code matches too, so that an example in it is passed over.
_LANDMARK = re.compile(
    rf"{FENCED}|``[^\n]+?``|`[^`\n]+`"
    r"|(?:<tool_call>\s*)?<function=(?P<function>[^>\n]*)>?"
    r"|(?P<tag><tool_call>\s*(?:```(?:json)?\s*)?)"
    r'|(?P<json>(?:\[\s*)?\{\s*")',
    re.MULTILINE,
)
_PARAMETER = re.compile(
    r"\s*<parameter=([^>\n]+)>\n?(.*?)"
    r"(?:\n?</parameter>(?=\s*(?:<parameter=|</function>|</tool_call>))|\n(?=<parameter=|</function>))",
    re.DOTALL,
)
_FUNCTION_END = re.compile(r"\s*</(?:function|tool_call)>")
_JSON_FENCE = re.compile(r"[`~]+(?:json|tool_call)?\s*(?=[\[{])", re.IGNORECASE)
_FIRST_MEMBER = re.compile(r'\[?\s*\{\s*"(?:(?P<thought>thought)"|name"\s*:\s*"(?P<name>[^"]*)")')
_CALL = re.compile(r"<tool_call>((?:(?!</?tool_call>).)*)</tool_call>\s*", re.DOTALL)
_CALLS = re.compile(f"(?:{_CALL.pattern})+", re.DOTALL)
_ARGUMENT_KEYS = ("arguments", "parameters", "args")

Known = Mapping[str, Schema]  # each tool's parameters


class Action(Struct, frozen=True):
    """A call, a fault or an answer. With none of the three, the model chose to answer and has yet to."""

    thought: str = ""
    tool: str | None = None
    arguments: dict[str, Any] = {}
    fault: str = ""  # why no call could be read, in words for the model
    answer: str = ""


def read_reply(text: str, tools: Sequence[Signature]) -> Action:
    """Read the reply's first call or its answer. Words after a call are dropped as made up."""
    text, position = checked(text).strip(), 0
    known = {tool.name: tool.parameters for tool in tools}
    while found := _LANDMARK.search(text, position):
        try:
            action, position = _read_at(found, known)
        except Unreadable as fault:
            action = Action(fault=str(fault))
        if action:
            return replace(action, thought=action.thought or text[: found.start()].strip())
    return Action(answer=text)


def later_calls(text: str, tools: Sequence[Signature]) -> list[Action]:
    """Return the calls that directly follow the first. One after more words may rest on a guess."""
    run = _CALLS.search(text)
    if not run or replace(read_reply(text, tools), thought="") != read_reply(run[0], tools):
        return []
    known, calls = {tool.name: tool.parameters for tool in tools}, []
    for block in _CALL.finditer(run[0]):
        try:
            if isinstance(listed := literal(block[1].strip()), list):
                calls += [_from_json(_first(each), known) for each in listed]
            else:
                calls.append(read_reply(block[0], tools))
        except Unreadable as fault:
            calls.append(Action(fault=str(fault)))
    return calls[1:]


def _read_at(found: re.Match[str], known: Known) -> tuple[Action | None, int]:
    """Return the action that begins at this landmark, if any, and where to look on."""
    text, start, end = found.string, found.start(), found.end()
    if found["json"]:
        return _bare(text, start, known)
    if found["function"] is not None:
        return _function(found, known), end
    if found["tag"]:
        return _tagged(found, known), end
    is_example = start > 0 and end < len(text)  # it has prose on both sides
    if found["fence"] and not is_example and (opening := _JSON_FENCE.match(text, start)):
        return _bare(text, opening.end(), known)[0], end
    return None, end


def _function(found: re.Match[str], known: Known) -> Action:
    """Read Qwen3.5's form, whose values are raw text."""
    name, position, arguments = found["function"].strip(), found.end(), {}
    shapes = properties(inlined(known.get(name, {})))
    while parameter := _PARAMETER.match(found.string, position):
        key, position = parameter[1].strip(), parameter.end()
        arguments[key] = typed(parameter[2], shapes.get(key, {}))
    if not _FUNCTION_END.match(found.string, position):
        raise Unreadable("The call is cut off, or one of its parameters is not closed.")
    return _call(name, arguments)


def _tagged(found: re.Match[str], known: Known) -> Action:
    """Read one JSON call (Qwen2.5, Qwen3), or a list of them that is empty when no tool fits (SmolLM2)."""
    body, _, after = found.string[found.end() :].partition("</tool_call>")
    if isinstance(value := literal(body), str):
        value, _ = json_at(found.string, found.end())
    if value == []:
        return Action(answer=f"{found.string[: found.start()]}{after}".strip())
    return _from_json(_first(value), known)


def _bare(text: str, start: int, known: Known) -> tuple[Action | None, int]:
    """Read JSON without markup. It is part of an answer, unless it is a step or calls a known tool."""
    try:
        value, end = json_at(text, start)
    except Unreadable:
        if (first := _FIRST_MEMBER.match(text, start)) and (first["thought"] or first["name"] in known):
            raise
        return None, start + 1
    call = _first(value)
    is_step = "thought" in call and call.keys() <= {"thought", "name", ANSWER, *_ARGUMENT_KEYS}
    is_call = call.get("name") in [*known, ANSWER] and (len(call) == 1 or call.keys() & _ARGUMENT_KEYS)
    return _from_json(call, known) if is_step or is_call else None, end


def _first(value: Any) -> dict[str, Any]:
    match value:
        case [{"function": dict(call)}, *_] | {"function": dict(call)} | [dict(call), *_] | dict(call):
            return call
    return {}


def _from_json(call: dict[str, Any], known: Known) -> Action:
    thought = checked(said).strip() if isinstance(said := call.get("thought"), str) else ""
    name = call.get("name", ANSWER if ANSWER in call else None)
    arguments = next((call[key] for key in _ARGUMENT_KEYS if key in call), None)
    if name == ANSWER and (ANSWER not in known or arguments is None):
        # An unconstrained model may put its answer into the step.
        given = [call.get(ANSWER), *(arguments.values() if isinstance(arguments, dict) else [arguments])]
        texts = [checked(text).strip() for text in given if isinstance(text, str)]
        return Action(thought, answer=texts[0] if len(texts) == 1 else "")
    return replace(_call(name, arguments), thought=thought)


def _call(name: object, arguments: object) -> Action:
    if not isinstance(name, str) or not name.strip():
        raise Unreadable("The call names no tool.")
    if isinstance(arguments, str):  # encoded twice
        arguments = literal(arguments or "{}")
    if not isinstance(arguments, dict | None):
        raise Unreadable("The arguments must be one JSON object.")
    return Action(tool=checked(name).strip(), arguments=checked(arguments or {}))
