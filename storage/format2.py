"""Reads the events of format 2, in which a run's files and an ask's code each had two shapes."""

from typing import Any

import msgspec

from ..core.log.events import Event
from .event_format import decoded


def read_format2(body: bytes) -> Event:
    """Raises msgspec.DecodeError."""
    row = msgspec.json.decode(body, type=dict[str, Any])
    match row:
        case {"type": "started", "detail": list(attached)}:
            row["detail"] = {"attached": attached}
        case {"type": "asked", "asks": list(asks)}:
            row["asks"] = list(map(_with_subject, asks))
    event: Event = decoded(msgspec.json.encode(row))
    return event


def _with_subject(ask: object) -> object:
    match ask:
        case {"detail": dict(version), **rest}:
            return rest | {"detail": {"version": version}}
        case {"detail": [place, *_], **rest}:
            return rest | {"detail": {"place": place}}
    return ask
