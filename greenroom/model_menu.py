"""The operator's file of models that teams may choose from."""

import os
import tomllib
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from .core.errors import InputError
from .core.models.base import MIN_WINDOW, PrecisionName, Reasoning
from .core.models.local import is_gguf
from .files import read_bytes

Text = Annotated[str, Meta(min_length=1)]


class Entry(Struct, frozen=True, forbid_unknown_fields=True):
    name: Text  # what teams call it
    id: Text | None = None  # what the hub or the server calls it, or its folder, if not the name
    base_url: Text | None = None  # without one, the model is local
    key_variable: Text | None = None
    window: Annotated[int, Meta(ge=MIN_WINDOW)] | None = None
    precision: PrecisionName | None = None
    reasoning: Reasoning | None = None

    def __post_init__(self) -> None:
        if self.base_url and self.precision:
            raise ValueError("`precision` needs a model without a `base_url`")
        if not self.base_url and self.key_variable:
            raise ValueError("`key_variable` needs a model with a `base_url`")
        if not self.base_url and self.window and not is_gguf(self.id or self.name):
            raise ValueError("`window` needs a model with a `base_url`")
        if self.key_variable and not self.api_key:
            # Not repeated, in case the key itself was written there.
            raise ValueError("`key_variable` names no variable that is set")

    @property
    def api_key(self) -> str | None:
        """The entry's own key, or none: one server's key never goes to another."""
        return os.environ.get(self.key_variable) if self.key_variable else None


class _File(Struct, forbid_unknown_fields=True):
    model: Annotated[list[Entry], Meta(min_length=1)]

    def __post_init__(self) -> None:
        names = [entry.name for entry in self.model]
        if twice := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"two models are named {twice[0]!r}")


def read_menu(path: str) -> dict[str, Entry]:
    """Read the menu's entries by name, in the file's order."""
    try:
        document = tomllib.loads(read_bytes(Path(path).expanduser()).decode("utf-8-sig"))
        return {entry.name: entry for entry in msgspec.convert(document, _File).model}
    except UnicodeDecodeError as error:
        raise InputError(f"The model menu {path} is not UTF-8. Save it as UTF-8.") from error
    except (tomllib.TOMLDecodeError, msgspec.ValidationError) as error:
        raise InputError(f"Bad model menu {path}: {error}") from error
