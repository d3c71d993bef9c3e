"""An answer in JSON: the schema that asks for it, and a forgiving reading of what comes back."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

import jsonschema

from ..text import storable
from .base import Schema

# Bounds steer a constrained model. An answer past them is still understood.
ADVISORY = {"maxLength", "minLength", "maxItems", "minItems", "pattern", "additionalProperties"}


def object_schema(**properties: Schema) -> Schema:
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def parse_answer(text: str, schema: Schema) -> dict[str, Any] | None:
    """Return the first JSON object that fits the schema, forgiving fences, prose and loose values."""
    validator, shapes = jsonschema.Draft202012Validator(schema), schema["properties"]
    for found in _json_objects(text):
        given = {key.casefold(): value for key, value in found.items() if value is not None}
        answer = {key: _normalised(value, shapes.get(key, {})) for key, value in given.items()}
        if all(error.validator in ADVISORY for error in validator.iter_errors(answer)):
            return answer
    return None


def closed(text: str) -> str:
    """Close JSON that was cut short. Do not use it on a verdict, whose end may matter."""
    with suppress(ValueError):
        return json.dumps(_partial_json(text))
    return text


def readable(reply: str) -> str:
    """Return the strings of a JSON answer, whole or cut short, or any other reply as it is."""
    document = reply.lstrip().removeprefix("```json").lstrip()
    if not document.startswith("{"):
        return reply
    try:
        return "\n".join(_strings(_partial_json(document)))
    except ValueError:
        return reply


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _strings(part)


def _partial_json(text: str) -> object:
    """Parse as much as there is of JSON that may have been cut short. Raises ValueError."""
    from pydantic_core import from_json  # slow to import, and seldom needed

    return from_json(text, allow_partial="trailing-strings")


def _json_objects(text: str) -> Iterator[dict[str, Any]]:
    for opening in islice(re.finditer(r'\{\s*"', text), 20):
        with suppress(ValueError, RecursionError):
            found, _ = json.JSONDecoder(strict=False).raw_decode(text, opening.start())
            yield json.loads(storable(json.dumps(found, ensure_ascii=False)))


def _normalised(value: object, shape: Schema) -> object:
    match shape.get("type"), value:
        case "array", list(items):
            return [_normalised(item, shape.get("items", {})) for item in items]
        case "string", list(items):
            return _normalised(" ".join(map(str, items)), shape)
        case "string", int() if not isinstance(value, bool):
            return str(value)
        case "integer", str() | float() if re.fullmatch(r"\s*\d{1,9}(\.\d+)?\s*", str(value)):
            return int(float(str(value)))
        case _, str(text):
            spellings = text.strip().casefold(), text.strip().casefold().removesuffix("d")  # "Approved"
            options = (option for option in shape.get("enum", ()) if str(option).casefold() in spellings)
            return next(options, text.strip())
    return value
