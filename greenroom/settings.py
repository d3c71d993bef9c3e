"""What the operator chooses. Each setting is also a GREENROOM_* variable."""

import argparse
import os
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

import msgspec
import platformdirs
from msgspec import Meta, Struct

from .core.errors import InputError
from .core.models.base import MIN_WINDOW, PrecisionName, Reasoning
from .core.models.profile import Style


class Settings(Struct, frozen=True, forbid_unknown_fields=True):
    model: str | None = None
    model_menu: str | None = None
    base_url: str | None = None
    window: Annotated[int, Meta(ge=MIN_WINDOW)] | None = None
    precision: PrecisionName = "auto"
    reasoning: Reasoning = "auto"
    style: Style = "auto"
    max_tokens: Annotated[int, Meta(ge=1)] | None = None
    token_budget: Annotated[int, Meta(ge=1)] | None = None
    data_dir: str = platformdirs.user_data_dir("greenroom")
    no_memory: bool = False
    recall: Literal["auto", "keywords", "meaning"] = "auto"
    search: str = "off"  # or "anysearch", or the address of a SearXNG
    allow_private: bool = False
    unsandboxed: bool = False
    approve: str | tuple[str, ...] = ()  # tools that ask before each call
    mcp_config: str | None = None

    @classmethod
    def load(cls, **chosen: Any) -> "Settings":
        """Read the settings from the arguments, and the rest from the environment."""
        given = {name: text for name in cls.__struct_fields__ if (text := variable(name))}
        given |= {name: value for name, value in chosen.items() if value is not None}
        paths = {name: os.fspath(value) for name, value in given.items() if isinstance(value, Path)}
        try:
            return msgspec.convert(given | paths, cls, strict=False)
        except msgspec.ValidationError as error:
            raise InputError(f"Bad setting: {error}") from error

    @property
    def approved(self) -> list[str]:
        return self.approve.replace(",", " ").split() if isinstance(self.approve, str) else list(self.approve)

    @property
    def database(self) -> Path:
        return Path(self.data_dir).expanduser() / "greenroom.db"

    @property
    def api_key(self) -> str | None:
        """Read when needed and never held, so that printing the settings cannot show it."""
        return variable("api_key") or os.environ.get("OPENAI_API_KEY")


def variable(name: str) -> str | None:
    """Return the GREENROOM_* variable of a setting or a flag, unless it is unset or empty."""
    return os.environ.get(f"GREENROOM_{name.upper().replace('-', '_')}") or None


def flags() -> argparse.ArgumentParser:
    shared = argparse.ArgumentParser(add_help=False)
    add = shared.add_argument_group("settings (each also a GREENROOM_* variable)").add_argument
    add("--model", metavar="NAME|PATH", help="the model of every agent; also FILE.gguf or REPO:Q4_K_M")
    add("--model-menu", metavar="FILE", help="models that teams may choose from; the first is the default")
    add("--base-url", metavar="URL", help="an OpenAI-compatible server; its key is GREENROOM_API_KEY")
    add("--window", metavar="TOKENS", help="the context of a GGUF model, or of a server that does not tell")
    add("--precision", metavar="|".join(get_args(PrecisionName)), help="of a local model's weights")
    add("--reasoning", metavar="|".join(get_args(Reasoning)), help="how much the model thinks first")
    add("--style", metavar="tools|drafts", help="how agents work on code (default: what suits the model)")
    add("--max-tokens", metavar="N", help="the longest reply (default: what the model needs)")
    add("--token-budget", metavar="N", help="the tokens that a run may generate")
    add("--data-dir", metavar="DIR", help="where chats and lessons are kept")
    add("--no-memory", action="store_true", default=None, help="neither recall nor store lessons")
    add("--recall", metavar="keywords|meaning", help="how lessons are matched (on a server: keywords)")
    add("--search", metavar="anysearch|URL|off", help="who answers agents' queries; a URL is a SearXNG")
    add("--allow-private", action="store_true", default=None, help="let agents browse private addresses")
    add("--approve", metavar="TOOL,...", help="ask before each call of these tools")
    add("--mcp-config", metavar="FILE", help="MCP servers whose tools agents may use")
    add("--unsandboxed", action="store_true", default=None, help="run code even where no sandbox works")
    return shared
