"""A page that got no reply sends its message again, though the first may have arrived."""

import hashlib
from collections.abc import Callable
from threading import Lock
from weakref import WeakValueDictionary

import msgspec

from ...storage.database import Database

_locks: WeakValueDictionary[str, Lock] = WeakValueDictionary()
_finding_lock = Lock()


def send_once(database: Database, message: object, send: Callable[[], str]) -> str:
    """Call `send` unless this message has a receipt. Return the id of the chat that got it."""
    key = hashlib.sha256(msgspec.json.encode(message)).hexdigest()
    with _finding_lock:
        lock = _locks.setdefault(key, Lock())
    with lock:
        with database.reading() as db:
            if receipt := db.execute("SELECT chat FROM receipts WHERE key = ?", [key]).fetchone():
                return str(receipt[0])
        chat = send()
        with database.transaction() as db:
            db.execute("INSERT OR IGNORE INTO receipts VALUES (?, ?)", [key, chat])
        return chat
