"""Keeps the states of finished replies, so that a prompt which begins the same way starts from there."""

from collections.abc import Iterable
from typing import Any

from .network import Network, State

_MAX_STATES = 64
_EXPENDABLE_SHARE = 1 / 16


def shared_length(first: list[int], second: list[int]) -> int:
    differences = (at for at, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    return next(differences, min(len(first), len(second)))


class Pool:
    def __init__(self, network: Network[Any]) -> None:
        self._network = network
        self._states: list[State] = []  # the oldest comes first

    def best(self, tokens: list[int], in_use: Iterable[State]) -> tuple[State | None, int]:
        """Return the state that saves the most of these tokens, and how many. The last is never saved."""
        wanted = tokens[:-1]
        states = (*reversed(self._states), *in_use)
        offers = ((state, state.reusable(shared_length(state.tokens, wanted))) for state in states)
        return max(offers, key=lambda offer: offer[1], default=(None, 0))

    def take(self, source: State | None, length: int, spare_bytes: int) -> State:
        """Return a state of the source's first tokens, and keep at most `spare_bytes` in the pool."""
        if source and length and source in self._states:
            # A chat's next turn drops only a short tail, and then no copy is worth its memory.
            drops_little = len(source.tokens) - length <= _EXPENDABLE_SHARE * length
            if drops_little or source.nbytes > spare_bytes:
                self._states.remove(source)
                source.rewind(length)
                return source
        self.trim(spare_bytes)
        state: State = source.fork(length) if source and length else self._network.new_state()
        return state

    def put(self, state: State) -> None:
        if state.tokens:
            self._states = [held for held in self._states if held.tokens != state.tokens] + [state]

    def trim(self, max_bytes: int) -> None:
        del self._states[:-_MAX_STATES]
        held = sum(state.nbytes for state in self._states)
        while self._states and held > max_bytes:
            held -= self._states.pop(0).nbytes
