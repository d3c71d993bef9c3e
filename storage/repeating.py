"""Upkeep of the database, repeated in the background."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Event, Thread

from ..core.errors import GreenroomError


@contextmanager
def repeating(job: Callable[[], None], seconds: float, failure: str) -> Iterator[None]:
    """Run `job` now and then every so many seconds. If it fails, log `failure` and go on."""
    stop = Event()

    def repeat() -> None:
        while not stop.is_set():
            try:
                job()
            except (GreenroomError, OSError):
                logging.getLogger(__name__).exception(failure)
            stop.wait(seconds)

    thread = Thread(target=repeat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()
