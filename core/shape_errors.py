"""What a JSON reader or validator objects to, in words for someone who has only the file."""

import json
import re

from .phrases import joined, phrase

_KINDS = {
    "object": "shape.object",
    "array": "shape.list",
    "str": "shape.text",
    "int": "shape.whole_number",
    "float": "shape.number",
    "bool": "shape.yes_or_no",
    "null": "shape.nothing",
}


def in_plain_words(error: BaseException) -> str:
    """Reword an error of json or msgspec. Any other message stays as it is."""
    if isinstance(error, json.JSONDecodeError):
        return phrase("shape.breaks_off", line=error.lineno, column=error.colno)
    if isinstance(error, RecursionError):
        return phrase("shape.too_deep")
    problem, _, path = str(error).partition(" - at `$")
    place = path.strip(".`") or phrase("shape.whole")
    if kinds := re.fullmatch(r"Expected `([\w |]+)`, got `(\w+)`", problem):
        wanted = joined("join.or", (_kind(kind) for kind in kinds[1].split(" | ") if kind != "null"))
        return phrase("shape.wrong_kind", place=place, wanted=wanted or _kind("null"), found=_kind(kinds[2]))
    if field := re.fullmatch(r"Object missing required field `(.*)`", problem):
        return phrase("shape.lacks", place=place, field=field[1])
    if field := re.fullmatch(r"Object contains unknown field `(.*)`", problem):
        return phrase("shape.unknown", place=place, field=field[1])
    if value := re.fullmatch(r"Invalid (?:enum )?value (.*)", problem):
        return phrase("shape.bad_value", place=place, value=value[1])
    return str(error)


def _kind(name: str) -> str:
    return phrase(_KINDS[name]) if name in _KINDS else name
