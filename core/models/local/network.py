"""What the scheduler needs of a neural network."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Generic, Protocol, Self, TypeVar

from torch import Tensor


class State(Protocol):
    """All that a network remembers of one run of tokens."""

    tokens: list[int]

    @property
    def nbytes(self) -> int: ...

    def reusable(self, length: int) -> int:
        """The longest prefix, of at most this length, that the state can go back to."""

    def rewind(self, length: int) -> None:
        """Go back to a reusable prefix."""

    def fork(self, length: int) -> Self:
        """An independent copy of a reusable prefix."""


S = TypeVar("S", bound=State)


@dataclass(frozen=True)
class Feed(Generic[S]):
    """One sequence's share of a forward pass."""

    state: S
    tokens: list[int]
    outputs: int  # logits are wanted for this many of the last tokens; the state can rewind to each
    landmarks: Collection[int] = ()  # lengths that a later prompt is likely to branch off at
    reserve: int = 0  # the length that the state is about to reach, so that it need grow only once


class Network(Protocol[S]):
    vocab_size: int
    can_rewind: bool  # whether guessed tokens can be taken back

    def new_state(self) -> S: ...

    def bytes_for(self, length: int) -> int:
        """The most that a state of this many tokens takes."""

    def forward(self, feeds: Sequence[Feed[S]]) -> Tensor:
        """Advance each state by its tokens. Returns the wanted logits in order, as float32 on the CPU."""
