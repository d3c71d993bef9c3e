"""The local model as the engine sees it: loaded once in the background, then shared by all threads."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from threading import Event, Lock, Thread
from typing import TYPE_CHECKING, Literal

from msgspec.structs import replace

from ...errors import ModelError, cause_of
from ...phrases import phrase, sentences
from ...text import storable
from ..base import Completion, ModelStatus, OnText, PrecisionName, Reasoning, Request, Usage
from ..calls import spelled_out
from ..profile import is_small, reasoning_for
from .choice import INSTALL_GGUF, defaults, gpu_advice, has_llama_cpp, is_gguf
from .llama_cpp import LlamaCpp

if TYPE_CHECKING:
    from .generator import Generator

_WINDOW_BEFORE_LOADING = 8192
_POLL_SECONDS = 0.05


@contextmanager
def _delaying_exit() -> Iterator[None]:
    """Make Python's exit wait for the block, since it may abort while a thread is inside native code."""
    done = Event()
    Thread(target=done.wait, daemon=False).start()
    try:
        yield
    finally:
        done.set()


class LocalModel:
    def __init__(
        self,
        name: str | None = None,
        *,
        precision: PrecisionName = "auto",
        cache_dir: Path,
        window: int | None = None,
        reasoning: Reasoning = "off",
    ) -> None:
        self._stand_in: str | None
        self._name, self._stand_in = (name, None) if name else defaults(precision)
        self._precision, self._cache_dir = precision, cache_dir
        self._window, self._reasoning = window, reasoning
        self._status = ModelStatus(self._name, "idle")
        self.generator: Generator | None = None  # one of these two is set once the model is loaded
        self._llama_cpp: LlamaCpp | None = None
        self._lock = Lock()

    @property
    def status(self) -> ModelStatus:
        return self._status

    @property
    def window(self) -> int:
        if self._llama_cpp:
            return self._llama_cpp.window
        return self.generator.limits.window if self.generator else _WINDOW_BEFORE_LOADING

    def count(self, text: str) -> int:
        if counter := self.generator.prompter if self.generator else self._llama_cpp:
            return counter.count(text)
        return len(storable(text).encode()) // 2 + 1

    def load(self, cancel: Event) -> None:
        with self._lock:
            if self._status.state in ("idle", "failed"):
                self._status = ModelStatus(self._name, "loading")
                Thread(target=self.load_in_this_thread, name="model loader", daemon=True).start()
        while (status := self._status).state != "ready" and not cancel.is_set():
            if status.state == "failed":
                raise ModelError(status.detail)
            cancel.wait(_POLL_SECONDS)

    def complete(self, request: Request, on_text: OnText, cancel: Event) -> Completion:
        self.load(cancel)
        if not (engine := self.generator or self._llama_cpp) or cancel.is_set():
            return Completion("", Usage(), "cancelled")
        return engine.complete(spelled_out(request), on_text, cancel)

    def load_in_this_thread(self) -> None:
        """Load the model, and put the outcome in the status."""
        # OpenMP's threads spin for milliseconds at each barrier, which is ruinous once another
        # process wants a core. It reads this setting when torch is first imported.
        os.environ.setdefault("GOMP_SPINCOUNT", "100000")
        try:
            if is_gguf(self._name) and not has_llama_cpp():
                raise ModelError(f"a GGUF model needs llama.cpp. In Greenroom's folder, run: {INSTALL_GGUF}")
            if not (is_gguf(self._name) or find_spec("torch")):
                raise ModelError(
                    "torch is not installed. Use a server with --base-url, or run: pip install ."
                )
            path = self._fetch()
            with _delaying_exit():
                detail = self._load_gguf(path) if is_gguf(self._name) else self._load_safetensors(path)
            parameters = self._status.parameters
            small = is_small(parameters) and reasoning_for(self._reasoning, parameters) == "off"
            self._status = replace(self._status, small=small)
            self._report("ready", detail)
        except Exception as error:  # whatever a hub or a model's files cause, callers must hear of it
            self._report(
                "failed", phrase("model.could_not_load_model", model=self._status.name, cause=cause_of(error))
            )

    def _load_gguf(self, file: Path) -> str:
        """Load the model, and return how it runs."""
        self._report("loading", phrase("model.starting_llama"))
        self._llama_cpp = LlamaCpp(file, self._window, self._reasoning)
        told = self._llama_cpp.status
        self._status = replace(self._status, parameters=told.parameters, calls_tools=told.calls_tools)
        self._notify(gpu_advice())
        return "llama.cpp"

    def _load_safetensors(self, folder: Path) -> str:
        self._report("loading", phrase("model.starting_torch"))
        from .loading import count_parameters, load_generator

        generator, detail, notice = load_generator(
            folder,
            self._precision,
            self._cache_dir,
            lambda done: self._report("loading", phrase("model.preparing_weights"), done),
        )
        self._status = replace(self._status, parameters=count_parameters(folder))
        generator.prompter.reasoning = reasoning_for(self._reasoning, self._status.parameters)
        self.generator = generator
        self._notify(notice)
        return detail

    def _fetch(self) -> Path:
        from .download import fetch

        def report(done: int, total: int) -> None:
            self._report(
                "downloading", phrase("model.downloaded", done=done / 1e9, total=total / 1e9), done / total
            )

        try:
            return fetch(self._name, report)
        except ModelError as error:
            if not self._stand_in:
                raise
            cause = phrase("model.stand_in_cause", cause=str(error))
        self._status = ModelStatus(self._stand_in, "loading")
        self._notify(sentences(phrase("model.stand_in", wanted=self._name, model=self._stand_in), cause))
        return fetch(self._stand_in, report)

    def _report(
        self,
        state: Literal["downloading", "loading", "ready", "failed"],
        detail: str,
        progress: float | None = None,
    ) -> None:
        self._status = replace(self._status, state=state, detail=detail, progress=progress)

    def _notify(self, notice: str) -> None:
        self._status = replace(self._status, notice=sentences(self._status.notice, notice))
