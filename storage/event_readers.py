"""The reader of each format of events."""

from collections.abc import Callable

from ..core.log.events import Event
from .event_format import FORMAT, decoded
from .format1 import Format1
from .format2 import read_format2


def event_readers() -> dict[int, Callable[[bytes], Event]]:
    """By format, for the rows of one chat in their order."""
    return {1: Format1().read, 2: read_format2, FORMAT: decoded}
