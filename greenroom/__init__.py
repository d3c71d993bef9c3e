"""Greenroom: a group chat of coding agents that runs the code and tells the truth about it."""

from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

# A checkout keeps core/, storage/ and ui/ beside this package; a wheel has them inside it.
if not (Path(__file__).parent / "core").is_dir():
    __path__.append(str(Path(__file__).parent.parent))

if TYPE_CHECKING:
    from .exports import *  # noqa: F403
else:

    def __getattr__(name: str) -> Any:
        """Import the public names on first use, so that the command line starts without them."""
        # `from greenroom import cli` asks here first, and then imports the module.
        if name != "__all__" and (name.startswith("_") or find_spec(f".{name}", __name__)):
            raise AttributeError(name)
        exports = import_module(".exports", __name__)
        if name == "__all__":
            return [each for each in vars(exports) if not each.startswith("_")]
        return getattr(exports, name)

    def __dir__() -> list[str]:
        return [*globals(), *__getattr__("__all__")]
