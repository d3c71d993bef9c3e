"""What Greenroom tells its users: an id with values, so that any language can look it up.

The English texts are in the TOML files here, one for each part. Values are formatted as `str.format` does.
Logs store ids, and ui/languages has the translations.
"""

from collections.abc import Callable, Iterable
from pathlib import Path
from string import Formatter
from typing import TypeVar, cast

from msgspec import Struct
from msgspec.structs import asdict, replace

from ..text import read_table

Value = TypeVar("Value")


class Phrase(str):
    """An English text that remembers its id and values, so that the page can translate it."""

    id: str
    values: dict[str, str]  # as they are to be shown; some are phrases in turn

    def __str__(self) -> "Phrase":
        return self  # so `str(error)` is a phrase if the error was made from one


ENGLISH = {id: text for file in Path(__file__).parent.glob("*.toml") for id, text in read_table(file).items()}


def phrase(id: str, /, **values: object) -> str:
    text, shown = "", {}
    for words, name, spec, conversion in Formatter().parse(ENGLISH[id]):
        text += words
        if name:
            value = repr(values[name]) if conversion else values[name]
            shown[name] = format(value, spec) if spec else str(value)
            text += shown[name]
    return as_phrase(text, id, shown)


def as_phrase(text: str, id: str, values: dict[str, str]) -> Phrase:
    made = Phrase(text)
    made.id, made.values = id, values
    return made


def word(value: str) -> str:
    """Return a status, an option or the like as a phrase. One that is not Greenroom's stays as it is."""
    return phrase(f"word.{value}") if f"word.{value}" in ENGLISH else value


def joined(id: str, parts: Iterable[str | None]) -> str:
    first, *rest = list(filter(None, parts)) or [""]
    return phrase(id, first=first, rest=joined(id, rest)) if rest else first


def sentences(*parts: str) -> str:
    return joined("join.sentences", parts)


def english(text: str) -> str:
    """Return a phrase as a plain string. This is also the `enc_hook` with which msgspec writes one."""
    return str.__str__(text)


def with_texts(value: Value, change: Callable[[str], str]) -> Value:
    """Return a copy of a record in which every text has gone through `change`."""
    match value:
        case str():
            return cast(Value, change(value))
        case Struct():
            return replace(value, **with_texts(asdict(value), change))
        case dict():
            return cast(Value, {key: with_texts(each, change) for key, each in value.items()})
        case tuple() | list():
            return cast(Value, type(value)(with_texts(each, change) for each in value))
    return value
