"""The `list` command. It reads the database alone, so it starts without the engine."""

from argparse import Namespace
from contextlib import closing
from datetime import datetime

from .core.json_files import indented
from .printing import say
from .settings import Settings
from .storage.database import Database
from .storage.search import search

LISTED = "id", "title", "status", "updated", "imported"


def list_chats(options: Namespace, settings: Settings) -> int:
    with closing(Database(settings.database)) as database:
        found = search(database, options.find)
    if options.json:
        print(indented([{key: getattr(chat, key) for key in LISTED} for chat, _ in found]))
        return 0
    for chat, snippet in found:
        updated, origin = datetime.fromtimestamp(chat.updated), "(imported) " if chat.imported else ""
        say(f"{chat.id}  {updated:%Y-%m-%d %H:%M}  {chat.status:<10}  {origin}{chat.title}")
        if snippet:
            say(f"    {''.join(snippet)}")
    return 0
