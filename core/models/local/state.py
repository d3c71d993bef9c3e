"""The decoder's memory of one sequence: keys and values, and snapshots of any recurrent layers."""

import mmap
from contextlib import suppress
from dataclasses import dataclass, field

import torch
from torch import Tensor

from .network import Feed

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
        copies = {
            layer: _with_room(held[:, :length], paged(length)) for layer, held in self.keys_values.items()
        }
        twin = DecoderState(copies, self.snapshots, self.tokens[:length], set(self.landmarks))
        twin.rewind(length)
        return twin

    def extend(self, feed: Feed["DecoderState"]) -> None:
        """Make room for the tokens, and open the snapshots that the recurrent layers are to fill."""
        start = len(self.tokens)
        self.tokens += feed.tokens
        end = len(self.tokens)
        room = paged(max(end, feed.reserve))
        for layer, held in self.keys_values.items():
            if held.shape[1] != room:
                self.keys_values[layer] = _with_room(held[:, :start], room)
        if self.snapshots:
            passed = {at for at in feed.landmarks if start < at <= end}
            known = sorted(passed | {at for at in self.landmarks if at <= start})
            # The first landmark ends the system prompt, which other chats share.
            self.landmarks = {*known[:1], *known[3 - MAX_SNAPSHOTS :]}
            older = {at: self.snapshots[at] for at in {0, start, *self.landmarks} & self.snapshots.keys()}
            self.snapshots = older | {at: {} for at in (*passed, *range(end - feed.outputs + 1, end), end)}


def _with_room(held: Tensor, room: int) -> Tensor:
    """Copy keys and values, padded with zeros to `room` tokens."""
    heads, length, size = held.shape
    if held.is_cpu:
        # Straight from the system, and back to it when dropped. On the heap, blocks of ever
        # changing sizes leave holes that more than double the memory in use.
        pages = mmap.mmap(-1, heads * room * size * held.element_size(), access=mmap.ACCESS_COPY)
        with suppress(AttributeError, OSError):  # where there are large pages, they save most faults
            pages.madvise(mmap.MADV_HUGEPAGE)
        copy = torch.frombuffer(pages, dtype=held.dtype).view(heads, room, size)
    else:
        copy = held.new_zeros(heads, room, size)
    copy[:, :length] = held
    return copy
