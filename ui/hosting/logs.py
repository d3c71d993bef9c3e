"""The log as JSON lines that hold no secret and nobody's text."""

import io
import json
import logging
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr
from datetime import UTC, datetime

from ...core.engine.store import ChatInfo
from ...core.log.events import Continued, Event, Started, Stopped

_logger = logging.getLogger(__name__)


def note(event: str, **facts: object) -> None:
    _logger.info(event, extra={"facts": facts})


def note_event(chat: ChatInfo, event: Event) -> None:
    match event:
        case Started():
            note("run accepted", chat=chat.id)
        case Continued():
            note("run working", chat=chat.id)
        case Stopped():
            note("run stopped", chat=chat.id, state=event.state, status=event.result and event.result.status)


class JsonLines(logging.Formatter):
    """Any exception's message, and any library's, may quote a request. Where it arose is told instead."""

    def format(self, record: logging.LogRecord) -> str:
        ours = record.name.startswith("greenroom.")
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "event": record.msg if ours else f"{record.name} reported at {record.filename}:{record.lineno}",
            **getattr(record, "facts", {}),
        }
        if record.exc_info and (error := record.exc_info[1]):
            frames = traceback.extract_tb(error.__traceback__)
            line["error"] = type(error).__name__
            line["traceback"] = [f"{frame.filename}:{frame.lineno} in {frame.name}" for frame in frames]
        return json.dumps(line)


class _Unheard(io.StringIO):
    def write(self, text: str) -> int:
        return len(text)


@contextmanager
def json_logs() -> Iterator[None]:
    """Log as JSON, and silence the rest of standard error, where Gradio prints a call's arguments."""
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(JsonLines())
    logging.basicConfig(handlers=[handler], force=True)
    logging.getLogger("uvicorn.error").addFilter(_to_root)
    _logger.setLevel(logging.INFO)
    threading.excepthook = lambda raised: _logger.error("A thread failed", exc_info=raised.exc_value)
    with redirect_stderr(_Unheard()):
        yield


def _to_root(record: logging.LogRecord) -> bool:
    """Pass a record on. It is a filter, since uvicorn replaces its handlers as it starts."""
    logging.getLogger().handle(record)
    return False
