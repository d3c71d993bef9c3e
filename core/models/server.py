"""A model behind any OpenAI-compatible server."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from threading import Event
from typing import NoReturn

import msgspec

from ..errors import ContextOverflowError, InputError, ModelError
from ..phrases import phrase
from .base import MIN_WINDOW, Completion, Finish, ModelStatus, OnText, Reasoning, Request, Usage
from .loops import is_looping
from .prices import Tariff
from .profile import is_small, parameters_in, reasoning_for
from .retry import TransientError
from .wire.control_tokens import defused, restored
from .wire.dialect import LEAST_EFFORTS, OPENING, Dialect
from .wire.discovery import Inquiry
from .wire.endpoint import Endpoint
from .wire.event_stream import read_events
from .wire.providers import CONTINUING, known_refusals
from .wire.refusal import Refusal
from .wire.reply import Chunk, OpeningIgnored, Reply
from .wire.transport import Cancelled, Exchange
from .wire.window import Window, estimate_prompt, estimate_tokens

SILENCE_SECONDS = 600.0  # a long prompt on a busy CPU server takes minutes
LOOP_CHECK_CHARACTERS = 64
UNNAMED = "default"


class ServerModel:
    """Makes one attempt at each call; `Retrying` adds the others."""

    def __init__(
        self,
        base_url: str,
        name: str | None = None,
        *,
        api_key: str | None = None,
        window: int | None = None,
        reasoning: Reasoning = "off",
    ) -> None:
        if window is not None and window < MIN_WINDOW:
            raise InputError(f"The window must be at least {MIN_WINDOW} tokens, not {window}.")
        self._endpoint = Endpoint(base_url, api_key)
        self._name = name
        self._window = Window(window)
        self._status = ModelStatus(name or UNNAMED, "idle", self._endpoint.shown)
        self._chat_urls = self._endpoint.chat_urls
        self._dialect = Dialect(reasoning, known_refusals(self._endpoint.host))
        self._tariff: Tariff | None = None

    @property
    def address(self) -> str:
        """The base URL, without credentials."""
        return self._endpoint.shown

    @property
    def status(self) -> ModelStatus:
        return self._status

    @property
    def window(self) -> int:
        return self._window.size

    def count(self, text: str) -> int:
        return self._window.count(text)

    def load(self, cancel: Event) -> None:
        if self._status.state == "ready":
            return
        try:
            found = Inquiry(self._endpoint, cancel).discover(self._name)
        except Cancelled:
            return
        except ModelError as error:
            self._status = ModelStatus(self._status.name, "failed", str(error))
            raise
        name = found.name or UNNAMED
        parameters = found.parameters or parameters_in(name)
        reasoning = reasoning_for(self._dialect.reasoning, parameters)
        dialect = self._dialect if found.calls_tools else self._dialect.without("tools")
        self._dialect = replace(dialect, reasoning=reasoning, continuing=CONTINUING.get(found.engine))
        self._tariff = Tariff(self.address, name, self_hosted=bool(found.engine))
        self._window.announce(found.window or self._tariff.window)
        notice = phrase("model.first_of_server", model=name, count=found.first_of)
        self._status = ModelStatus(
            name,
            "ready",
            self.address,
            notice=notice if found.first_of > 1 else "",
            small=is_small(parameters) and reasoning == "off",
            parameters=parameters,
            calls_tools=found.calls_tools,
        )

    def complete(self, request: Request, on_text: OnText, cancel: Event) -> Completion:
        self.load(cancel)
        reply = Reply(on_text)
        try:
            finish = self._ask(request, reply, cancel)
            if self._dialect.reasoning in ("auto", "off"):
                reply.take_reasoning_as_answer()
            if request.tools:
                reply.write_calls()
            if reply.from_ollama and reply.usage:
                self._check_for_silent_cut(request, reply.usage.prompt_tokens, cancel)
        except Cancelled:
            finish = "cancelled"
        reply.finish()
        if reply.from_ollama and reply.text.startswith("<think>"):  # gpt-oss takes "none" for "medium"
            self._dialect = replace(self._dialect, least_effort=LEAST_EFFORTS[-1])
        usage = reply.usage or Usage(estimate_prompt(request), estimate_tokens(reply.text), estimated=True)
        dollars = self._tariff.dollars(usage) if self._tariff else 0.0
        return Completion(restored(reply.text), usage, finish, dollars)

    def _ask(self, request: Request, reply: Reply, cancel: Event) -> Finish:
        """Send the request, dropping a field or trying another address after each refusal."""
        dialect, urls = self._dialect, self._chat_urls
        not_found = None
        while True:
            body, reply.opening = dialect.body(request, self._status.name), dialect.opening(request)
            with Exchange(self._endpoint, urls[0], cancel, SILENCE_SECONDS, defused(body)) as response:
                if response.status == 200:
                    self._dialect, self._chat_urls = dialect.without(*self._dialect.refused), urls[:1]
                    with suppress(OpeningIgnored):
                        return self._read(request, response, reply)
                    dialect = dialect.without(OPENING)
                    continue
                refusal = Refusal(response.status, response.headers, response.text())
            if refusal.is_cut_off:
                reply.usage = Usage(estimate_prompt(request), request.sampling.max_tokens, estimated=True)
                return "length"
            if refusal.is_bad_request and (next_try := dialect.after(body, refusal.message)):
                dialect = next_try
            elif refusal.status == 404:
                not_found = not_found or refusal  # the first is from the likelier address
                if not (urls := urls[1:]):
                    self._fail(request, not_found)
            else:
                self._fail(request, refusal)

    def _read(self, request: Request, response: Exchange, reply: Reply) -> Finish:
        content_type = response.headers.get("content-type", "")
        if "html" in content_type:
            raise ModelError(phrase("server.web_page", address=self.address))
        whole = "json" in content_type  # the server ignored `stream`
        try:
            if self._gather(request, [response.text()] if whole else read_events(response.chunks()), reply):
                return "loop"
        except TransientError:
            if not reply.finish_reason:  # after that, only the usage is lost
                raise
        match reply.finish_reason.casefold():
            case "stop" | "tool_calls" | "function_call" | "eos" | "eos_token" | "stop_sequence" | "end_turn":
                return "stop"
            case "length" | "max_tokens" | "model_length":
                return "length"
            case "content_filter":
                raise ModelError(phrase("server.filtered", address=self.address))
            case "" if whole and reply.generated:
                return "stop"
            case "":
                raise TransientError(phrase("server.cut_off", address=self.address))
        reason = self._endpoint.hide_secrets(reply.finish_reason)[:60]
        raise TransientError(phrase("server.ended_early", address=self.address, reason=reason))

    def _gather(self, request: Request, events: Iterable[str], reply: Reply) -> bool:
        """Add the events to the reply. Return True if it was ended for repeating itself."""
        checked = 0
        for data in filter(str.strip, events):
            if data.strip() == "[DONE]":
                break
            try:
                chunk = msgspec.json.decode(data, type=Chunk)
            except msgspec.DecodeError as error:
                raise TransientError(phrase("server.unreadable", address=self.address, error=error)) from None
            if chunk.error:
                if not (refusal := Refusal(200, {}, data)).is_cut_off:
                    self._fail(request, refusal)
                reply.finish_reason = "length"
            reply.add(chunk)
            if not reply.finish_reason and len(reply.generated) >= checked + LOOP_CHECK_CHARACTERS:
                checked = len(reply.generated)
                if is_looping(reply.generated):
                    return True
        return False

    def _fail(self, request: Request, refusal: Refusal) -> NoReturn:
        if refusal.is_overflow:
            self._overflow(request, refusal.window, refusal.prompt_tokens)
        raise refusal.error(self._endpoint)

    def _check_for_silent_cut(self, request: Request, tokens_read: int, cancel: Event) -> None:
        """Raise an overflow if Ollama has cut the prompt, which it does without saying so."""
        size, estimate = None, estimate_prompt(request)
        with suppress(TransientError):
            size = Inquiry(self._endpoint, cancel).ollama_window(self._status.name)
        self._window.announce(size)
        if size and max(estimate, tokens_read) >= size:
            self._overflow(request, size, tokens_read)
        if not size and MIN_WINDOW <= tokens_read < estimate / 4:  # more than the estimate ever errs
            self._overflow(request, tokens_read, None)

    def _overflow(self, request: Request, size: int | None, prompt_tokens: int | None) -> NoReturn:
        self._window.correct(request, size, prompt_tokens)
        id = "server.overflow" if size else "server.overflow_unknown"
        raise ContextOverflowError(phrase(id, size=size or 0, address=self.address))
