"""Reading a reply from a server that may be slow, endless or hostile."""

import time
from threading import Event

from urllib3 import BaseHTTPResponse

from ..errors import GreenroomError
from ..phrases import phrase
from .base import ToolError

MAX_BYTES = 3_000_000  # after decompression
SILENCE_SECONDS = 10.0
TOTAL_SECONDS = 20.0


class Download:
    """The time that one call may spend on the network, over all of its requests."""

    def __init__(self, cancel: Event) -> None:
        self._cancel, self._deadline = cancel, time.monotonic() + TOTAL_SECONDS

    def patience(self) -> float:
        """Return how many seconds the next step may wait."""
        if self._cancel.is_set():
            raise GreenroomError(phrase("tools.cancelled"))  # no ToolError: the server is not at fault
        left = self._deadline - time.monotonic()
        if left <= 0:
            raise ToolError(phrase("browse.too_slow", seconds=TOTAL_SECONDS))
        return min(left, SILENCE_SECONDS)

    def body(self, response: BaseHTTPResponse) -> bytes:
        data = bytearray()
        while self.patience() and (piece := response.read1(1 << 16, decode_content=True)):
            data += piece
            if len(data) > MAX_BYTES:
                raise ToolError(phrase("browse.too_large", limit=MAX_BYTES))
        return bytes(data)
