"""Receipts of messages. A page that got no reply sends again, though the first may have arrived."""

import hashlib
from collections.abc import Callable
from threading import Lock

import msgspec

from .database import Database

_locks = [Lock() for _ in range(256)]  # a message always takes the same one


def send_once(database: Database, message: object, send: Callable[[], str]) -> str:
    """Call `send` unless this message has a receipt. Return the id of the chat that got it."""
    key = hashlib.sha256(msgspec.json.encode(message)).hexdigest()
    with _locks[hash(key) % len(_locks)]:
        for (chat,) in database.rows("SELECT chat FROM receipts WHERE key = ?", key):
            return str(chat)
        database.write("INSERT OR IGNORE INTO receipts VALUES (?, ?)", key, sent := send())
        return sent
