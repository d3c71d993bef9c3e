"""The JSON files that users bring, and those that they take away."""

import json
import re
from typing import Any

import msgspec

from .errors import InputError
from .phrases import english, phrase
from .shape_errors import in_plain_words

_STRING = r'"(?:[^"\\]++|\\.)*+"?'
_COMMENT = r"//[^\r\n]*+|/\*.*?(?:\*/|\Z)"
_STRING_OR_EXTRA = re.compile(rf"({_STRING})|{_COMMENT}|,(?=(?:\s|{_COMMENT})*+[}}\]])", re.DOTALL)


def read_json(name: str, data: bytes) -> Any:
    """Parse a file that may have comments and trailing commas. Raises an InputError that names it."""
    try:
        document = json.loads(strict_json(data.decode(json.detect_encoding(data))))
        msgspec.json.encode(document)  # half a surrogate pair can be read, but not stored
    except UnicodeError as error:
        raise InputError(phrase("import.not_unicode", name=name)) from error
    except (ValueError, RecursionError) as error:
        raise InputError(phrase("import.not_json", name=name, error=in_plain_words(error))) from error
    return document


def indented(value: object) -> str:
    """Write JSON for people to read."""
    return msgspec.json.format(msgspec.json.encode(value, enc_hook=english)).decode()


def strict_json(text: str) -> str:
    """Replace comments and trailing commas with spaces, so that an error keeps its line and column."""
    return _STRING_OR_EXTRA.sub(lambda found: found[1] or re.sub(".", " ", found[0]), text)
