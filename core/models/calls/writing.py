"""Tools and calls in the forms that most chat models were trained on."""

import json
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from ...text import FENCED
from ..base import Message, Signature

ANSWER = "answer"  # the name by which a step calls no tool
WRITTEN_CALL = re.compile(r"(?P<thought>(?s:.*))<tool_call>\n\{(?P<members>.*)\}\n</tool_call>")

_TEMPLATE_TOKENS = 200  # what the wordiest template, Qwen3.5's, says around the tools


def declarations(tools: Sequence[Signature]) -> list[dict[str, Any]]:
    return [
        {
            "type": "function",
            "function": {
                "name": tool.name,
                "description": tool.description,
                "parameters": {"type": "object", "properties": {}} | tool.parameters,
            },
        }
        for tool in tools
    ]


def tool_tokens(tools: Sequence[Signature], count: Callable[[str], int]) -> int:
    """Return the room to leave for these tools in a prompt, whatever the back end."""
    return count(as_json(declarations(tools))) + _TEMPLATE_TOKENS if tools else 0


def in_words(messages: Iterable[Message]) -> tuple[Message, ...]:
    """Write each call and result as text, for a back end without `tool` messages."""
    written, calls = [], {}
    for message in messages:
        if message.calls:
            thoughts = [message.content, *[""] * (len(message.calls) - 1)]
            for thought, call in zip(thoughts, message.calls, strict=True):
                text = thought + call_after(thought, call.name, call.arguments)
                calls[call.id] = Message("assistant", text)
        elif message.role == "tool":
            result = f"<tool_response>\n{message.content}\n</tool_response>"
            written += [calls[message.call_id], Message("user", result)]
        else:
            written.append(message)
    return merged(written)


def merged(messages: Iterable[Message]) -> tuple[Message, ...]:
    """Join consecutive text messages of one role, which strict servers refuse."""
    joined: list[Message] = []
    for message in messages:
        if joined and joined[-1].role == message.role != "tool" and not message.calls:
            message = Message(message.role, f"{joined.pop().content}\n\n{message.content}")
        joined.append(message)
    return tuple(joined)


def call_after(text: str, tool: str, arguments: str) -> str:
    """Return what to append to the text to call the tool. The arguments are JSON, perhaps cut off."""
    # Inside an open fence the call would be an example, and a tag in it would be taken for its end.
    closing = "".join(f"\n{found['fence']}" for found in re.finditer(FENCED, text) if not found["closed"])
    arguments = re.sub(r"<(?=/?(?:think|tool_call)>)", r"\\u003c", arguments)
    call = f'<tool_call>\n{{"name": {as_json(tool)}, "arguments": {arguments}}}\n</tool_call>'
    return f"{closing}\n{call}" if text else call


def as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
