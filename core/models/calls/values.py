"""A call's arguments, from what a model wrote to values that can be stored."""

import ast
import json
import sys
from contextlib import suppress
from typing import Any

from ...text import storable
from ..base import Schema
from .schemas import type_names

MAX_DEPTH = 32


class Unreadable(Exception):
    """A call was attempted. The message tells the model what is wrong with it."""


def json_at(text: str, start: int) -> tuple[Any, int]:
    """Return the JSON value at `start`, and where it ends. Its strings may hold raw line breaks."""
    try:
        return json.JSONDecoder(strict=False).raw_decode(text, start)
    except (ValueError, RecursionError):
        raise Unreadable("The call is cut off or is not valid JSON.") from None


def literal(text: str) -> Any:
    """Parse the whole text as JSON or as a Python literal, or else return it as it is."""
    bare = text.strip()
    with suppress(Unreadable):
        value, end = json_at(bare, 0)
        if end == len(bare):
            return value
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError, OverflowError):
        return ast.literal_eval(bare)
    return text


def typed(text: str, shape: Schema) -> Any:
    """Parse a value that was written as raw text, unless the schema asks for a string."""
    names = type_names(shape)
    if "null" in names and text.strip() in ("None", "null"):
        return None
    return text if "string" in names else literal(text)


def checked(value: Any, depth: int = 0) -> Any:
    if depth > MAX_DEPTH:
        raise Unreadable(f"The arguments are nested more than {MAX_DEPTH} levels deep.")
    match value:
        case str():
            return storable(value)
        case int() | float() if not abs(value) <= sys.float_info.max:
            raise Unreadable("A number in the arguments is too large, or is not a number.")
        case int() | float() | None:
            return value
        case list() | tuple():
            return [checked(item, depth + 1) for item in value]
        case dict() if all(isinstance(key, str) for key in value):
            return {checked(key): checked(item, depth + 1) for key, item in value.items()}
    raise Unreadable("The arguments hold a value that JSON does not have.")
