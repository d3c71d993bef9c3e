"""A loaded model: takes requests from any thread and streams their replies."""

from queue import Empty
from threading import Event
from typing import Any

from ...errors import ContextOverflowError, ModelError
from ..base import Completion, Finish, OnText, Request, Usage
from .grammar import Grammars
from .network import Network
from .prompter import Prompter
from .reply import Reply
from .scheduler import Limits, Scheduler

_POLL_SECONDS = 0.1


class Generator:
    def __init__(self, network: Network[Any], prompter: Prompter, limits: Limits) -> None:
        self.network = network
        self.prompter = prompter
        self.limits = limits
        self.grammars = Grammars(prompter, network.vocab_size)
        self._scheduler = Scheduler(network, limits)

    def complete(self, request: Request, on_text: OnText, cancel: Event) -> Completion:
        prompt = self.prompter.prompt(request)
        window = self.limits.window
        if len(prompt.tokens) >= window:
            raise ContextOverflowError(
                f"The prompt has {len(prompt.tokens):,} tokens, and the model's window is {window:,}."
            )
        grammar = None if request.schema is None else self.grammars.compile(request.schema)
        reply = Reply(request, prompt, self.prompter, grammar, window)
        if not reply.finish:  # a schema may leave only one answer
            self._scheduler.submit(reply)
        try:
            text, finish = _stream(reply, on_text, cancel)
        finally:
            reply.abandoned = True
        return Completion(text, Usage(len(prompt.tokens), reply.generated, reply.cached), finish)


def _stream(reply: Reply, on_text: OnText, cancel: Event) -> tuple[str, Finish]:
    """Pass on the reply's text in the caller's thread, so that a slow listener holds up no one."""
    text = reply.prompt.opening
    if text:
        on_text(text)
    while not cancel.is_set():
        try:
            update = reply.updates.get(timeout=_POLL_SECONDS)
        except Empty:
            continue
        if update is None:
            return text, reply.finish or "stop"
        if isinstance(update, Exception):
            raise ModelError(f"The model failed while generating: {update}") from update
        text += update
        on_text(update)
    return text, "cancelled"
