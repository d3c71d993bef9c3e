"""Stop calling a model whose endpoint is down."""

from threading import Event

from ..breaker import Breaker, OpenBreakerError
from ..errors import ModelError
from .base import Completion, Model, ModelStatus, OnText, Request, Usage
from .retry import OutageError

_POLL_SECONDS = 0.05


class _Cancelled(Exception):
    """Carries a cancelled reply past the breaker, which would take it for a success."""


class Guarded:
    """Goes around `Retrying`: only a call whose retries ran out counts against the endpoint."""

    def __init__(self, model: Model, breaker: Breaker) -> None:
        self._model, self._breaker = model, breaker

    @property
    def status(self) -> ModelStatus:
        return self._model.status

    @property
    def window(self) -> int:
        return self._model.window

    def load(self, cancel: Event) -> None:
        self._model.load(cancel)

    def count(self, text: str) -> int:
        return self._model.count(text)

    def complete(self, request: Request, on_text: OnText, cancel: Event) -> Completion:
        completion = Completion("", Usage(), "cancelled")
        while not cancel.is_set():
            try:
                with self._breaker.guard(OutageError):
                    completion = self._model.complete(request, on_text, cancel)
                    if completion.finish == "cancelled":
                        raise _Cancelled
                    return completion
            except _Cancelled:
                break
            except OpenBreakerError as error:
                if self._breaker.state == "open":
                    raise ModelError(str(error)) from None
                # Wait for the trial's outcome, or parallel speakers would fail on a server that is back.
                cancel.wait(_POLL_SECONDS)
        return completion
