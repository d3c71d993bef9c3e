"""Tries a model again when its failure may pass, and leaves it alone for a while when it keeps failing."""

import random
from contextlib import suppress
from threading import Event

from msgspec.structs import replace

from ..breaker import Breaker, OpenBreakerError
from ..errors import ModelError
from ..phrases import phrase
from .base import Completion, Model, OnText, Request, Usage
from .wrapper import Wrapper

MAX_WAIT_SECONDS = 120
_POLL_SECONDS = 0.05

# Streamed as one piece when a reply starts over: what came before it is void. No completion holds it.
RESTART = "\n\n[The reply broke off and starts again.]\n\n"


class TransientError(ModelError):
    def __init__(self, message: str, retry_after: float = 0.0) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class OutageError(ModelError):
    """Trying again did not help. The fault lies with the endpoint, not with this request."""


class _Cancelled(Exception):
    """Leaves the breaker's guard without counting as a success or a failure."""


class Retrying(Wrapper):
    """Only a call whose retries have run out counts against the breaker."""

    def __init__(self, model: Model, breaker: Breaker, *, attempts: int = 4, first_wait: float = 0.5) -> None:
        super().__init__(model)
        self._breaker, self._attempts, self._first_wait = breaker, attempts, first_wait

    def complete(self, request: Request, on_text: OnText, cancel: Event) -> Completion:
        stream = _Stream(on_text)
        completion = Completion("", Usage(), "cancelled")
        while not cancel.is_set():
            try:
                with suppress(_Cancelled), self._breaker.guard(OutageError):
                    completion = self._with_retries(request, stream, cancel)
                    if completion.finish == "cancelled":
                        raise _Cancelled
                    return completion
            except OpenBreakerError as error:
                if self._breaker.state == "open":
                    raise ModelError(str(error)) from None
                # Wait for the trial's outcome, or parallel speakers would fail on a server that is back.
                cancel.wait(_POLL_SECONDS)
        return replace(completion, text=stream.shown)

    def _with_retries(self, request: Request, stream: "_Stream", cancel: Event) -> Completion:
        failures = 0
        while not cancel.is_set():
            try:
                return self._model.complete(request, stream.write, cancel)
            except TransientError as error:
                failures += 1
                stream.broken = True
                cancel.wait(self._wait_after(error, failures))
        return Completion("", Usage(0, self.count(stream.shown), estimated=True), "cancelled")

    def _wait_after(self, error: TransientError, failures: int) -> float:
        if failures >= self._attempts:
            raise OutageError(phrase("server.gave_up", error=error, count=failures)) from None
        if error.retry_after > MAX_WAIT_SECONDS:
            raise OutageError(phrase("server.long_wait", error=error, seconds=error.retry_after)) from None
        # The jitter keeps parallel speakers from all returning at once.
        return max(self._first_wait * 2.0 ** (failures - 1) * random.uniform(0.75, 1), error.retry_after)


class _Stream:
    """Leaves a broken reply on show until the next try has something to replace it with."""

    def __init__(self, on_text: OnText) -> None:
        self.shown = ""
        self.broken = False
        self._on_text = on_text

    def write(self, piece: str) -> None:
        if self.broken and self.shown:
            self.shown = ""
            self._on_text(RESTART)
        self.broken = False
        self.shown += piece
        self._on_text(piece)
