"""Local models on a ZeroGPU Space, which lends a GPU to a forked process for one call at a time.

Import this in the main thread and before CUDA starts: from then on `spaces` stands in for CUDA there.
"""

import time
from collections.abc import Generator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, suppress
from contextvars import copy_context
from queue import Empty, SimpleQueue
from threading import Event, Lock, Thread, current_thread, main_thread
from weakref import WeakKeyDictionary

import gradio as gr
import spaces  # type: ignore[import-untyped]
from msgspec.structs import replace

from .core.errors import ModelError
from .core.models.base import Completion, OnText, Request, Usage
from .core.models.local import LocalModel
from .core.models.wrapper import Wrapper

# A call is refused unless the visitor has all the seconds that it asks for, so it asks for few.
# ZeroGPU multiplies them by 1.5 on its present card, and an anonymous visitor has 120 a day.
SECONDS_TO_START = 5  # for the weights to reach the GPU
TOKENS_A_SECOND = 40  # one reply's pace is set by Python, and not by the card
MAX_SECONDS = 30
GLANCE = 0.05

Update = str | Completion | ModelError  # text, and last of all the outcome

_loaded: list[LocalModel] = []  # a worker inherits them, and is told only a position
_turns: WeakKeyDictionary[Event, Lock] = WeakKeyDictionary()  # by a run's stop flag


class ZeroGpuModel(Wrapper):
    def __init__(self, model: LocalModel) -> None:
        super().__init__(model)
        if current_thread() is not main_thread():
            raise ModelError(f"{model.status.name} was not loaded when this Space started.")
        model.load_in_this_thread()
        if not model.generator:
            raise ModelError(model.status.detail)
        model.generator.grammars.prepare()  # or each worker would, out of a visitor's quota
        self._position = len(_loaded)
        _loaded.append(model)

    def complete(self, request: Request, on_text: OnText, cancel: Event) -> Completion:
        """Stream a reply through a thread, so that Stop works while `spaces` queues for a GPU."""
        updates: SimpleQueue[Update] = SimpleQueue()
        # The context holds the visitor's request, which says whose quota pays.
        Thread(target=copy_context().run, args=(self._relay, request, updates, cancel), daemon=True).start()
        text = ""
        while not cancel.is_set():
            with suppress(Empty):
                update = updates.get(timeout=GLANCE)
                if isinstance(update, ModelError):
                    raise update
                if isinstance(update, Completion):
                    return update
                text += update
                on_text(update)
        return Completion(text, Usage(0, self.count(text), estimated=True), "cancelled")

    def _relay(self, request: Request, updates: SimpleQueue[Update], cancel: Event) -> None:
        # A run's parallel calls take turns: each would otherwise load a worker and hold quota of its own.
        with _turns.setdefault(cancel, Lock()):
            if cancel.is_set():
                return
            try:
                with closing(_in_worker(self._position, request)) as stream:  # closing stops the worker
                    for update in stream:
                        if cancel.is_set():
                            break
                        if update:
                            updates.put(update)
            except gr.Error as error:
                updates.put(ModelError(f"{error.title}: {error.message!s}".strip()))
            except Exception as error:
                updates.put(ModelError(f"ZeroGPU lent no GPU: {error}"))


def _seconds(_: int, request: Request) -> int:
    return min(MAX_SECONDS, SECONDS_TO_START + 1 + request.sampling.max_tokens // TOKENS_A_SECOND)


@spaces.GPU(duration=_seconds)  # type: ignore[untyped-decorator]
def _in_worker(position: int, request: Request) -> Generator[Update, None, None]:
    """Generate a reply. It yields even without text, as only then can the worker be told to stop."""
    deadline = time.monotonic() + _seconds(position, request) - SECONDS_TO_START
    pieces: SimpleQueue[str] = SimpleQueue()
    over = Event()
    with ThreadPoolExecutor(1) as pool:
        job = pool.submit(_loaded[position].complete, request, pieces.put, over)
        try:
            while wait([job], GLANCE).not_done:
                yield _joined(pieces)
                if time.monotonic() > deadline:  # ZeroGPU would soon kill the worker, reply and all
                    over.set()
        finally:
            over.set()
    yield _joined(pieces)
    try:
        completion = job.result()
    except ModelError as error:  # raised, it would arrive without its message
        yield error
    else:
        yield replace(completion, finish="length") if completion.finish == "cancelled" else completion


def _joined(pieces: SimpleQueue[str]) -> str:
    return "".join(pieces.get() for _ in range(pieces.qsize()))
