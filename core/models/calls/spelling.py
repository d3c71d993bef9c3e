"""Tools for a back end that knows none: a list in the prompt, and a schema for one step."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from ..base import Message, Request, Schema, Signature
from ..structured import object_schema
from .schemas import alternatives, enforceable, inlined, properties, type_names
from .writing import ANSWER, WRITTEN_CALL, as_json, in_words

MAX_THOUGHT = 200  # characters

# Answering is listed like a tool, because a small model picks from the list whatever else it is told.
_INSTRUCTIONS = f"""\
- {ANSWER}: Reply to the user. Choose this when no other tool fits, or when you have the results you need.

Reply with one JSON object: {{"thought": "...", "name": "...", "arguments": {{...}}}}
The thought is one short sentence on what to do next. The name is one of the tools. \
Leave out optional arguments that you do not need."""


def spelled_out(request: Request) -> Request:
    """Return the request with its tools in the prompt. The reply is one call, or the choice to answer."""
    if not request.tools:
        return request
    listing = "\n".join(["Tools:", *map(_entry, request.tools), _INSTRUCTIONS])
    messages = [_as_step(message) for message in in_words(request.messages)]
    if messages[0].role == "system":
        listing = f"{messages.pop(0).content}\n\n{listing}"
    return replace(
        request,
        messages=(Message("system", listing), *messages),
        schema=_step_schema(request.tools),
        opening="",
        stop=(),
        tools=(),
    )


def _step_schema(tools: Sequence[Signature]) -> Schema:
    def step(name: str, **rest: Schema) -> Schema:
        thought = {"type": "string", "maxLength": MAX_THOUGHT}
        return object_schema(thought=thought, name={"const": name}, **rest)

    calls = [
        step(tool.name, arguments=enforceable(inlined(tool.parameters) | {"type": "object"}))
        for tool in tools
    ]
    return {"anyOf": [*calls, step(ANSWER)]}


def _as_step(message: Message) -> Message:
    """Rewrite a past call in the form of a step, since a model copies what it said before."""
    if message.role != "assistant" or not (call := WRITTEN_CALL.fullmatch(message.content)):
        return message
    thought = as_json(call["thought"].strip()[:MAX_THOUGHT])
    return Message("assistant", f'{{"thought": {thought}, {call["members"]}}}')


def _entry(tool: Signature) -> str:
    return "\n".join([_line(f"- {tool.name}", tool.description), *_members(inlined(tool.parameters), "  ")])


def _members(shape: object, indent: str) -> Iterator[str]:
    if not isinstance(shape, dict):
        return
    for name, member in properties(shape).items():
        optional = "" if name in shape.get("required", ()) else ", optional"
        yield indent + _line(f"{name} ({_kind(member)}{optional})", member.get("description", ""))
        yield from _members(member, indent + "  ")
    for inner in (shape.get("items"), *alternatives(shape)):
        yield from _members(inner, indent)


def _kind(shape: Schema) -> str:
    if "enum" in shape:
        kinds = [as_json(value) for value in shape["enum"]]
    elif isinstance(items := shape.get("items"), dict):
        kinds = [f"list of {_kind(items)}"]
    else:
        kinds = [_kind(option) for option in alternatives(shape)] or type_names(shape)
    return " or ".join(dict.fromkeys(kinds)) or "any"


def _line(label: str, description: str) -> str:
    return f"{label}: {' '.join(description.split())}" if description else label
