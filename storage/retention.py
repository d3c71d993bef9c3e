"""Deleting what visitors have not used for a long time. What the command line made is never touched."""

import time
from contextlib import AbstractContextManager, nullcontext, suppress

from ..core.engine.service import Service
from ..core.engine.store import LOCAL
from ..core.errors import InputError
from .benchmarks import delete_benchmark
from .database import Database
from .repeating import repeating

HOUR, DAY = 3600, 24 * 3600

# A benchmark's lessons are under the owner OWNER/BENCHMARK/ARM. They and its chats go only with it.
UNUSED = f"owner != '{LOCAL}' AND owner NOT LIKE '%/%' AND used < ?"
IN_NO_BENCHMARK = "(listed OR id NOT IN (SELECT json_extract(body, '$.chat') FROM cells))"


def expiring(service: Service, database: Database, days: int) -> AbstractContextManager[None]:
    """Expire at once and then every hour. With 0 days, never."""
    if not days:
        return nullcontext()
    return repeating(
        lambda: expire(service, database, time.time() - days * DAY), HOUR, "Old chats could not be deleted"
    )


def expire(service: Service, database: Database, before: float) -> None:
    """Delete what was last used before that Unix time. Whatever is running is left for the next call."""
    benchmarks = database.rows(f"SELECT id FROM benchmarks WHERE {UNUSED}", before)
    chats = database.rows(f"SELECT id FROM chats WHERE {UNUSED} AND {IN_NO_BENCHMARK}", before)
    for (benchmark,) in benchmarks:
        with suppress(InputError):
            delete_benchmark(service, database, benchmark)
    for (chat,) in chats:
        if chat not in service.running():
            with suppress(InputError):
                service.delete(chat)
    others = sum(
        database.write(f"DELETE FROM {table} WHERE {UNUSED}", before) for table in ("lessons", "teams")
    )
    database.snapshots.sweep()  # an upload whose task was refused
    if benchmarks or chats or others:
        database.scrub()
