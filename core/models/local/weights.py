"""Reads a checkpoint one tensor at a time, and turns its matrices into linear layers."""

import hashlib
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from threading import Event
from uuid import uuid4

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor

from .int8 import Int8Linear, int8_layer, quantise

Linear = Callable[[Tensor], Tensor]

_INT8_FORMAT = 1  # raise it when `quantise` changes, so that files on disk are made anew


@dataclass(frozen=True)
class Precision:
    device: torch.device
    dtype: torch.dtype  # of the activations, and of the weights unless they are int8
    int8: bool = False

    @property
    def storage_dtype(self) -> torch.dtype:
        """Of embeddings, keys and values, where 16 bits lose less than 8-bit products do anyway."""
        return torch.bfloat16 if self.int8 else self.dtype


class Weights:
    def __init__(self, folder: Path, precision: Precision, cache_dir: Path) -> None:
        self.precision = precision
        files = sorted(folder.glob("model*.safetensors"))
        self._places: dict[str, tuple[Path, str]] = {}
        for file in files:
            with safe_open(file, "pt") as tensors:
                for key in tensors.keys():  # noqa: SIM118 (not a dict)
                    # A vision-language checkpoint keeps its text model one level further down.
                    self._places[key.removeprefix("model.").removeprefix("language_model.")] = file, key
        self._packed_ahead: dict[Path, Int8Linear | None] = {}
        identity = [(str(file.resolve()), file.stat().st_size, file.stat().st_mtime_ns) for file in files]
        self._int8_dir = (
            cache_dir / "int8" / hashlib.sha256(repr((_INT8_FORMAT, identity)).encode()).hexdigest()[:16]
        )

    def __contains__(self, name: str) -> bool:
        return name in self._places

    def tensor(self, name: str, dtype: torch.dtype | None = None) -> Tensor:
        return self._read(name).to(self.precision.device, dtype or self.precision.dtype, copy=True)

    def linear(self, *names: str) -> Linear:
        """Return one layer that gives the outputs of all the named ones side by side."""
        bias = None
        if f"{names[0]}.bias" in self:
            bias = torch.cat([self.tensor(f"{name}.bias") for name in names])

        def read() -> Tensor:
            return torch.cat([self._read(f"{name}.weight") for name in names])

        if self.precision.int8:
            return self.int8_linear(f"{names[0]}+{len(names)}", read, bias).forward
        weight = read().to(self.precision.device, self.precision.dtype)
        return partial(torch.nn.functional.linear, weight=weight, bias=bias)

    def int8_linear(self, name: str, read: Callable[[], Tensor], bias: Tensor | None) -> Int8Linear:
        """Load a quantised layer from disk, or quantise and save it."""
        file = self._int8_dir / f"{name}.safetensors"
        layer = self._packed_ahead.pop(file, None) or _saved_layer(file)
        if layer is None:
            levels, scales = quantise(read())
            _save_if_possible({"levels": levels, "scales": scales}, file)
            layer = int8_layer(levels, scales)
        layer.bias = bias
        return layer

    @contextmanager
    def packing_ahead(self) -> Iterator[None]:
        """Pack saved layers on another core while the block runs. Packing is most of a second start."""
        over = Event()

        def pack() -> None:
            for file in sorted(self._int8_dir.glob("*.safetensors")) if self.precision.int8 else ():
                if not over.is_set():
                    self._packed_ahead[file] = _saved_layer(file)

        with ThreadPoolExecutor(1) as pool:
            pool.submit(pack)
            try:
                yield
            finally:
                over.set()

    def _read(self, name: str) -> Tensor:
        # Mapped anew each time: pages that were read stay in memory for as long as their mapping.
        file, key = self._places[name]
        with safe_open(file, "pt") as tensors:
            tensor: Tensor = tensors.get_tensor(key)
        return tensor


def _saved_layer(file: Path) -> Int8Linear | None:
    try:
        return int8_layer(**load_file(file))
    except (OSError, SafetensorError):
        return None


def _save_if_possible(tensors: dict[str, Tensor], file: Path) -> None:
    """Save the tensors atomically. A full or read-only disk only makes the next start slower."""
    draft = file.with_suffix(f".{uuid4().hex}")
    with suppress(OSError, SafetensorError):
        file.parent.mkdir(parents=True, exist_ok=True)
        try:
            save_file(tensors, draft)
            draft.replace(file)
        finally:
            draft.unlink(missing_ok=True)
