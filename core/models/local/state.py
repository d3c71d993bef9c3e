"""The decoder's memory of one sequence: keys and values, and snapshots of any recurrent layers."""

from collections.abc import Collection
from dataclasses import dataclass, field

from torch import Tensor

PAGE = 64  # room for keys and values is made this many tokens at a time
MAX_SNAPSHOTS = 8

Snapshot = dict[int, tuple[Tensor, Tensor]]  # for each recurrent layer: its last inputs and its matrix


def paged(length: int) -> int:
    return -(-length // PAGE) * PAGE


@dataclass(eq=False)
class DecoderState:
    """Keys and values can be cut anywhere. A recurrent layer can only return to a snapshot."""

    keys_values: dict[int, Tensor]  # for each attention layer: [2 * heads, room, head size]
    snapshots: dict[int, Snapshot]  # by length; never changed once filled, so forks share them
    tokens: list[int] = field(default_factory=list)
    landmarks: set[int] = field(default_factory=set)

    @property
    def nbytes(self) -> int:
        recurrent = (part for layers in self.snapshots.values() for pair in layers.values() for part in pair)
        return sum(tensor.nbytes for tensor in (*self.keys_values.values(), *recurrent))

    def reusable(self, length: int) -> int:
        return max(at for at in self.snapshots if at <= length) if self.snapshots else length

    def rewind(self, length: int) -> None:
        del self.tokens[length:]
        self.snapshots = {
            at: layers
            for at, layers in self.snapshots.items()
            if at in (0, length) or (at < length and at in self.landmarks)
        }

    def fork(self, length: int) -> "DecoderState":
        copies = {layer: held[:, : paged(length)].clone() for layer, held in self.keys_values.items()}
        twin = DecoderState(copies, self.snapshots, self.tokens[:length], set(self.landmarks))
        twin.rewind(length)
        return twin

    def extend(self, tokens: list[int], outputs: int, landmarks: Collection[int]) -> None:
        """Make room for the tokens, and open the snapshots that the recurrent layers are to fill."""
        start = len(self.tokens)
        self.tokens += tokens
        end = len(self.tokens)
        for layer, held in self.keys_values.items():
            heads, room, size = held.shape
            if room != paged(end):
                kept = min(room, paged(end))
                self.keys_values[layer] = held.new_zeros(heads, paged(end), size)
                self.keys_values[layer][:, :kept] = held[:, :kept]
        if self.snapshots:
            passed = {at for at in landmarks if start < at <= end}
            known = sorted(passed | {at for at in self.landmarks if at <= start})
            # The first landmark ends the system prompt, which other chats share.
            self.landmarks = {*known[:1], *known[3 - MAX_SNAPSHOTS :]}
            older = {at: self.snapshots[at] for at in {0, start, *self.landmarks} & self.snapshots.keys()}
            self.snapshots = older | {at: {} for at in (*passed, *range(end - outputs + 1, end), end)}
