"""A GGUF file, run in this process by llama.cpp's own server, which only this process can call."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Condition, Event

from ...errors import ModelError
from ..base import Completion, OnText, Reasoning, Request
from ..server import ServerModel
from ..wire.window import estimate_prompt
from .choice import memory_gigabytes

SLOTS = 4
# By the machine's gigabytes: the window, unless the model's own is less, and the MiB for earlier prompts.
_ROOM = {14: (32_768, 1536), 7: (16_384, 512), 0: (8192, 256)}
_POLL_SECONDS = 0.05


class LlamaCpp(ServerModel):
    def __init__(self, file: Path, window: int | None, reasoning: Reasoning) -> None:
        import xllamacpp  # type: ignore[import-untyped,unused-ignore]

        params, key = xllamacpp.CommonParams(), secrets.token_hex(16)
        params.model.path = str(file)
        params.hostnames, params.port, params.api_keys = ["127.0.0.1"], 0, [key]
        params.ui = params.endpoint_slots = params.warmup = False
        params.verbosity = 1  # errors
        most, params.cache_ram_mib = next(
            room for least, room in _ROOM.items() if memory_gigabytes() >= least
        )
        params.n_ctx, params.n_parallel, params.kv_unified = window or _window_of(file, most), SLOTS, True
        if (threads := os.environ.get("OMP_NUM_THREADS", "")).isdecimal():  # as for torch
            params.cpuparams.n_threads = params.cpuparams_batch.n_threads = int(threads)
        try:
            self._server = xllamacpp.Server(params)
        except RuntimeError as error:
            raise ModelError("llama.cpp cannot load it. It may be damaged, or too large.") from error
        super().__init__(self._server.listening_address, api_key=key, reasoning=reasoning)
        self.load(Event())
        self._taken: list[int] = []
        self._freed = Condition()

    def complete(self, request: Request, on_text: OnText, cancel: Event) -> Completion:
        with self._share(estimate_prompt(request) + request.sampling.max_tokens, cancel):
            return super().complete(request, on_text, cancel)

    @contextmanager
    def _share(self, tokens: int, cancel: Event) -> Iterator[None]:
        """
        The replies under way have one window between them, and would all fail if they overran it.
        The others wait here, since a long wait in the server's own queue looks like a dead server.
        """
        with self._freed:
            while not (self._has_room(tokens) or cancel.is_set()):
                self._freed.wait(_POLL_SECONDS)
            self._taken.append(tokens)
        try:
            yield
        finally:
            with self._freed:
                self._taken.remove(tokens)
                self._freed.notify_all()

    def _has_room(self, tokens: int) -> bool:
        return not self._taken or (len(self._taken) < SLOTS and sum(self._taken) + tokens <= self.window)


def _window_of(file: Path, most: int) -> int:
    """Read the window from the file's header, where the key comes before the long lists of the vocabulary."""
    with file.open("rb") as opened:
        header = opened.read(2**20)
    if not header.startswith(b"GGUF"):
        raise ModelError("it is not a GGUF file.")
    _, found, after = header.partition(b".context_length")
    return min(most, int.from_bytes(after[4:8], "little")) if found else most
