"""
Finding chats by their words. It scans plain text: SQLite's full-text index misses Chinese, or with
trigrams its two-character words, and would keep a deleted chat's words until it is merged.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from ..core.engine.store import ChatInfo
from ..core.errors import InputError
from ..core.phrases import phrase
from ..core.text import storable
from .database import Database, owned_by
from .migrations import fold

MAX_QUERY = 200
MAX_WORDS = 10
BEFORE, AFTER = 24, 100  # characters around the word in a snippet
FENCE_LINE = re.compile(r"^```+\w*$", re.MULTILINE)

TITLE = -1  # its position among a chat's passages
HAS_WORD = "EXISTS (SELECT 1 FROM passages WHERE chat = id AND instr(folded, ?))"
FIRST_MESSAGE = f"""SELECT json_extract(body, '$.text'), folded
    FROM passages JOIN events USING (chat, position)
    WHERE chat = ? AND position > {TITLE} AND instr(folded, ?) ORDER BY position LIMIT 1"""


class Snippet(NamedTuple):
    before: str
    word: str
    after: str


class Found(NamedTuple):
    chat: ChatInfo
    snippet: Snippet | None  # None when only the title has the words


def search(
    database: Database, query: str, owners: Sequence[str] | None = None, limit: int = -1
) -> list[Found]:
    """Find the chats that have each of the query's words, with a snippet of each."""
    words = storable(query).split()
    if len(query) > MAX_QUERY or len(words) > MAX_WORDS:
        raise InputError(phrase("chat.search_too_long", words=MAX_WORDS, characters=MAX_QUERY))
    chats = listed_chats(database, owners, limit, words)
    return [Found(chat, _snippet(database, chat, words)) for chat in chats]


def listed_chats(
    database: Database, owners: Sequence[str] | None, limit: int | None, words: Sequence[str] = ()
) -> list[ChatInfo]:
    """Return the chats that have each of the words, in the title or a message; the newest first."""
    where = " AND ".join(["listed = 1", owned_by(owners), *(HAS_WORD for _ in words)])
    values = *(owners or ()), *map(fold, words), -1 if limit is None else limit
    return database.records(ChatInfo, f"chats WHERE {where} ORDER BY updated DESC LIMIT ?", *values)


def _snippet(database: Database, chat: ChatInfo, words: Sequence[str]) -> Snippet | None:
    for word in words:
        for message, folded in database.rows(FIRST_MESSAGE, chat.id, fold(word)):
            passage = message if fold(word) in fold(message) else folded  # or it is in a check
            text = " ".join(FENCE_LINE.sub("", passage).split())
            match = re.search(re.escape(word), text, re.IGNORECASE)
            start, end = match.span() if match else (0, 0)  # "ss" is found in "ß", but has no place there
            before = text[:start] if start <= BEFORE else "…" + text[start - BEFORE : start]
            return Snippet(before, text[start:end], text[end : end + AFTER] + "…" * (len(text) > end + AFTER))
    return None
