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
    with quick_imports():
        return getattr(import_module(f".{module}", __package__), name)


@contextmanager
def quick_imports() -> Iterator[None]:
    """Keep the garbage collector off what is imported here: imports make many objects and no garbage."""
    if not _prepare_process():
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


@cache
def _prepare_process() -> bool:
    """
    Import sqlite-utils without numpy and pandas, on which it spends half a second for types that we never
    store. Return False, and do nothing, if it is loaded already: Greenroom is then part of another program.
    """
    if "sqlite_utils" in sys.modules:
        return False
    hidden: dict[str, Any] = dict.fromkeys({"numpy", "pandas"} - sys.modules.keys())
    sys.modules |= hidden  # importing a name that maps to None fails at once
    try:
        import_module("sqlite_utils")
    finally:
        for name in hidden:
            del sys.modules[name]
    return True
