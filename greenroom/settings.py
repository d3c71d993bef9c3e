"""What the operator chooses. Each setting is also a GREENROOM_* variable."""

import os
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
import platformdirs
from msgspec import Meta, Struct

from .core.errors import InputError


class Settings(Struct, frozen=True, forbid_unknown_fields=True):
    model: str | None = None
    base_url: str | None = None
    window: Annotated[int, Meta(ge=256)] | None = None
    precision: Literal["auto", "int8", "bf16", "fp16", "fp32"] = "auto"
    data_dir: str = platformdirs.user_data_dir("greenroom")
    no_memory: bool = False
    search: str = "off"  # or "anysearch", or the address of a SearXNG
    allow_private: bool = False
    unsandboxed: bool = False

    @classmethod
    def load(cls, **chosen: Any) -> "Settings":
        """Arguments win over the environment."""
        variables = {
            name: os.environ.get(f"GREENROOM_{name.upper()}") or None for name in cls.__struct_fields__
        }
        given = {
            name: value
            for source in (variables, chosen)
            for name, value in source.items()
            if value is not None
        }
        paths = {name: os.fspath(value) for name, value in given.items() if isinstance(value, Path)}
        try:
            return msgspec.convert(given | paths, cls, strict=False)
        except msgspec.ValidationError as error:
            raise InputError(f"Bad setting: {error}") from error

    @property
    def database(self) -> Path:
        return Path(self.data_dir).expanduser() / "greenroom.db"

    @property
    def api_key(self) -> str | None:
        """Read when needed and never held, so that printing the settings cannot show it."""
        return os.environ.get("GREENROOM_API_KEY") or os.environ.get("OPENAI_API_KEY")
