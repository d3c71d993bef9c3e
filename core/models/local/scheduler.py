"""Runs all open replies together, one forward pass at a time, in one thread."""

import atexit
import threading
from dataclasses import dataclass
from threading import Event, Lock, Thread
from typing import Any

import torch
from torch import Tensor

from . import lookup
from .network import Feed, Network, State
from .pool import Pool, shared_length
from .reply import Reply

_MAX_RUNNING = 48
_WORTH_WAITING_FOR = 8  # tokens of prompt that another reply is about to compute
_SHORT_FEED = 8
_THREAD_NAME = "model scheduler"

_exiting = Event()


@atexit.register
def _stop_between_passes() -> None:
    """Python aborts if it exits while a thread is inside torch, even one that is only tidying up."""
    _exiting.set()
    for thread in threading.enumerate():
        if thread.name == _THREAD_NAME:
            thread.join()


@dataclass(frozen=True)
class Limits:
    window: int  # tokens of one prompt and its reply
    state_bytes: int  # of all states, in use and pooled
    step_tokens: int  # of one pass, which every other reply has to wait for
    speculate: bool = True
    least_chance: float = 0.1  # below this, a guess is not worth its row even in an empty pass


@dataclass(eq=False)
class Job:
    reply: Reply
    state: State | None = None

    @property
    def reach(self) -> int:
        """The most tokens that its state can hold before the reply's next token is picked."""
        return len(self.reply.tokens) + lookup.MAX_GUESSES

    @property
    def pending(self) -> list[int]:
        """The tokens that the network has not seen yet."""
        return self.reply.tokens[len(self.state.tokens) if self.state else 0 :]


class Scheduler:
    def __init__(self, network: Network[Any], limits: Limits) -> None:
        self._network = network
        self._limits = limits
        self._pool = Pool(network)
        self._jobs: list[Job] = []  # the oldest comes first
        self._arrivals: list[Reply] = []
        self._lock = Lock()
        self._running = False

    def submit(self, reply: Reply) -> None:
        with self._lock:
            self._arrivals.append(reply)
            if not self._running:
                self._running = True
                Thread(target=self._run, name=_THREAD_NAME, daemon=True).start()

    def _run(self) -> None:
        with torch.inference_mode():
            while self._collect():
                try:
                    self._step()
                except Exception as error:  # such as no memory: the states are then half written
                    for job in self._jobs:
                        job.reply.updates.put(error)
                    self._jobs = []

    def _collect(self) -> bool:
        """Let finished replies go and new ones in. Returns whether there is work."""
        for job in [job for job in self._jobs if job.reply.finish or job.reply.abandoned]:
            self._release(job)
            self._jobs.remove(job)
        with self._lock:
            self._jobs += map(Job, self._arrivals)
            self._arrivals = []
            self._running = bool(self._jobs) and not _exiting.is_set()
            return self._running

    def _step(self) -> None:
        plan = self._plan(self._admit())
        logits = self._network.forward([feed for _, feed in plan])
        for (job, feed), rows in zip(plan, logits.split([feed.outputs for _, feed in plan]), strict=True):
            if feed.outputs:
                self._advance(job.reply, feed, rows)

    def _admit(self) -> list[Job]:
        """Share out memory, oldest first. A reply that no longer fits waits, and later catches up."""
        admitted: list[Job] = []
        spare = self._limits.state_bytes
        for job in self._jobs:
            need = self._network.bytes_for(job.reach)
            if not admitted or (need <= spare and len(admitted) < _MAX_RUNNING):
                admitted.append(job)
                spare -= need
            else:
                self._release(job)
        for job in admitted:
            if job.state is None:
                self._start(job, [other for other in admitted if other.state], spare)
        self._pool.trim(spare)
        return [job for job in admitted if job.state]

    def _start(self, job: Job, running: list[Job], spare_bytes: int) -> None:
        """Give the job the best state there is, unless a better one is being computed right now."""
        tokens = job.reply.tokens
        source, length = self._pool.best(tokens, [other.state for other in running if other.state])
        for other in running if self._network.can_rewind else ():
            shared = shared_length(other.reply.tokens, tokens[:-1])
            computed = len(other.reply.tokens) - len(other.pending)
            worth = 1 if shared == len(tokens) - 1 else _WORTH_WAITING_FOR
            if shared >= max(length, computed) + worth:
                return
        job.state = self._pool.take(source, length, spare_bytes)
        if not job.reply.cached:
            job.reply.cached = min(length, len(job.reply.prompt.tokens))

    def _release(self, job: Job) -> None:
        if job.state:
            self._pool.put(job.state)
            job.state = None

    def _plan(self, jobs: list[Job]) -> list[tuple[Job, Feed[Any]]]:
        """Every reply under way gets its next token. Prompts fill the rest, the shortest first."""
        plan: list[tuple[Job, Feed[Any]]] = []
        budget = self._limits.step_tokens
        # A wrong guess is cheap in an almost empty pass, and costs a whole token in a full one.
        rows = sum(min(len(job.pending), _SHORT_FEED) for job in jobs)
        min_chance = min(0.85, self._limits.least_chance + 0.08 * rows)
        for job in sorted(jobs, key=lambda job: len(job.pending)):
            pending, reply = job.pending, job.reply
            tokens = pending if len(pending) == 1 else pending[: max(budget, 0)]
            outputs = int(len(tokens) == len(pending))
            if outputs and self._limits.speculate and self._network.can_rewind:
                room = max(0, min(reply.room - reply.generated - 1, budget - len(tokens)))
                guesses = lookup.guess(reply.tokens, min_chance)[:room]
                tokens, outputs = tokens + guesses, 1 + len(guesses)
            if tokens and job.state:
                plan.append((job, Feed(job.state, tokens, outputs, reply.prompt.landmarks, job.reach)))
                budget -= len(tokens)
        return plan

    def _advance(self, reply: Reply, feed: Feed[Any], rows: Tensor) -> None:
        """Take a token from each row for as long as the guesses before that row were right."""
        seen = feed.state.tokens
        valid = len(seen) - feed.outputs + 1
        try:
            for row in rows:
                reply.advance(row)
                if (
                    reply.finish
                    or len(reply.tokens) != valid + 1
                    or seen[valid : valid + 1] != reply.tokens[valid:]
                ):
                    break
                valid += 1
        except Exception as error:  # one reply's grammar must not end the others
            reply.abandoned = True
            reply.updates.put(error)
        feed.state.rewind(valid)
