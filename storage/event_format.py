"""Records as JSON, in today's format. Texts stand in English, and `phrases` holds their ids."""

from functools import cache, reduce
from operator import or_
from typing import Any

import msgspec
from msgspec import Struct

from ..core.coding.events import EVENTS
from ..core.log.events import PLAIN_EVENTS
from ..core.phrases import Phrase, as_phrase, english, with_texts

FORMAT = 3
AnyEvent: Any = reduce(or_, (*PLAIN_EVENTS, *EVENTS))
_decoder = cache(msgspec.json.Decoder)


class _Phrase(Struct, array_like=True):
    id: str
    values: dict[str, str]


class _Phrases(Struct):
    phrases: dict[str, _Phrase] = {}


def encoded(record: Struct) -> str:
    found: dict[str, _Phrase] = {}

    def note(text: Phrase) -> str:
        found[english(text)] = _Phrase(text.id, msgspec.to_builtins(text.values, enc_hook=note))
        return english(text)

    body = msgspec.json.encode(record, enc_hook=note).decode()
    return f'{body[:-1]},"phrases":{msgspec.json.encode(found).decode()}}}' if found else body


def decoded(body: bytes, shape: Any = AnyEvent) -> Any:
    record = _decoder(shape).decode(body)
    found = _decoder(_Phrases).decode(body).phrases if b'"phrases"' in body else {}

    @cache
    def restored(text: str) -> str:
        if (known := found.pop(text, None)) is None:  # popped, so that no file can make one hold itself
            return text
        return as_phrase(text, known.id, {name: restored(value) for name, value in known.values.items()})

    return with_texts(record, restored) if found else record
