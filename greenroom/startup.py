"""Imports a command's modules as cheaply as a short-lived process can."""

import gc
import sys
from importlib import import_module
from typing import Any


def load(target: str) -> Any:
    """Return `module.name` of this package. Call it before any other thread has started."""
    module, _, function = target.partition(".")
    if "sqlite_utils" in sys.modules:  # Greenroom is running inside another program
        return getattr(import_module(f".{module}", __package__), function)
    gc.disable()  # imports make many objects and no garbage
    try:
        _import_without("sqlite_utils", "numpy", "pandas")
        return getattr(import_module(f".{module}", __package__), function)
    finally:
        gc.freeze()
        gc.enable()


def _import_without(name: str, *optional: str) -> None:
    """sqlite-utils spends half a second importing numpy and pandas, for types that we never store."""
    hidden: dict[str, Any] = dict.fromkeys(set(optional) - sys.modules.keys())
    sys.modules |= hidden  # importing a name that maps to None fails at once
    try:
        import_module(name)
    finally:
        for each in hidden:
            del sys.modules[each]
