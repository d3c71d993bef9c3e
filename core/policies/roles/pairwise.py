"""Which of two answers a model prefers. It is asked in both orders, since many favour a place."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from ...log.events import Ask
from ...log.prompts import Prompts
from ...models.base import Message
from ...models.structured import object_schema, parse_answer
from ...text import fenced, paragraphs

TEXT = {"type": "string"}
SCHEMA = object_schema(reason=TEXT | {"maxLength": 200}, better=TEXT | {"enum": ["A", "B", "cannot tell"]})
LETTER = re.compile(r"\W*(?:answer|回答|答案)?\W*([AB])\W*", re.IGNORECASE)


def in_both_orders(ask: Ask, prompt: Prompts, first: str, second: str) -> list[Ask]:
    """Return an ask for each order. The answers are steps, so that a small window clips both alike."""

    def ordered(name: str, a: str, b: str) -> Ask:
        one = prompt("pairwise.answer", letter="A", text=fenced(a, "text"))
        other = prompt("pairwise.answer", letter="B", text=fenced(b, "text"))
        steps = Message("user", one), Message("user", paragraphs(other, prompt("pairwise.which")))
        return replace(ask, key=f"{ask.key}/{name}", brief=prompt("pairwise.two"), steps=steps, schema=SCHEMA)

    return [ordered("straight", first, second), ordered("swapped", second, first)]


def preferred(replies: Sequence[str]) -> int | None:
    """Return 0 for the first answer or 1 for the second, if the replies to both orders name it."""
    return {"AB": 0, "BA": 1}.get("".join(map(_letter, replies)))


def _letter(reply: str) -> str:
    """Read the chosen letter. A server that ignores the schema may say "Answer A", or give no JSON."""
    found = parse_answer(reply, object_schema(better=TEXT))
    named = LETTER.fullmatch(found["better"] if found else reply)
    return named[1].upper() if named else ""
