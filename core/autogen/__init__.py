"""Teams from AutoGen's `dump_component()`. The file is only read: nothing that it names is loaded or run."""

from .teams import import_team

__all__ = ["import_team"]
