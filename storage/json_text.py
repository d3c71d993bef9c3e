"""JSON for people to read."""

from collections.abc import Iterator

import msgspec
from pydantic_core import from_json

from ..core.phrases import english


def indented(value: object) -> str:
    return msgspec.json.format(msgspec.json.encode(value, enc_hook=english)).decode()


def readable(reply: str) -> str:
    """The strings in a structured answer, whole or cut short. Any other reply is returned as it is."""
    document = reply.lstrip().removeprefix("```json").lstrip()
    if not document.startswith("{"):
        return reply
    try:
        return "\n".join(_strings(from_json(document, allow_partial="trailing-strings")))
    except ValueError:
        return reply


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _strings(part)
