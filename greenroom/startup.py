"""Imports a command's modules as cheaply as a process of our own can."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from typing import Any


def load(target: str) -> Any:
    """Return `module.name` of this package."""
    module, _, name = target.rpartition(".")
    with quick_imports("numpy", "pandas"):  # it would load them for types that we never store
        import_module("sqlite_utils")
    with quick_imports():
        return getattr(import_module(f".{module}", __package__), name)


@contextmanager
def quick_imports(*unwanted: str) -> Iterator[None]:
    """Import with the unwanted packages hidden, and with no garbage collection: imports make no garbage."""
    if not _is_own_process():
        yield
        return
    hidden: dict[str, Any] = dict.fromkeys({*unwanted} - sys.modules.keys())
    sys.modules |= hidden  # importing a name that maps to None fails at once
    sys.meta_path.insert(0, finder := _WithoutGradioStubs())
    gc.disable()
    try:
        yield
    finally:
        sys.meta_path.remove(finder)
        for name in hidden:
            del sys.modules[name]
        gc.freeze()
        gc.enable()


class _WithoutGradioStubs:
    """Gradio spends half of its import on rewriting its own .pyi files, and has no setting against that.

    This finds no module. It is only the way to replace that function between two of Gradio's imports.
    """

    def find_spec(self, *_: Any) -> None:
        if module := sys.modules.get("gradio.component_meta"):
            vars(module)["create_or_modify_pyi"] = lambda *_: None


@cache
def _is_own_process() -> bool:
    """False if the storage was imported before the first command: Greenroom is part of another program."""
    return "sqlite_utils" not in sys.modules
