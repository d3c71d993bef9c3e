"""AutoGen's JSON, read field by field, so that an error has a path and nothing is passed over unseen."""

from collections.abc import Iterable
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from ..errors import InputError
from ..phrases import phrase
from ..text import gist

Name = Annotated[str, Meta(min_length=1, max_length=60)]
Prose = Annotated[str, Meta(max_length=20_000)]
Count = Annotated[int, Meta(ge=1, le=10**15)]
Object = dict[str, Any]
Objects = Annotated[list[Object], Meta(max_length=400)]


class Fields:
    """One JSON object. A null counts as absent."""

    def __init__(self, values: Object, path: str) -> None:
        self.path = path
        self._unread = {key: value for key, value in values.items() if value is not None}

    def take(self, key: str, shape: Any, default: Any = None) -> Any:
        return self.need(key, shape) if key in self._unread else default

    def need(self, key: str, shape: Any) -> Any:
        if key not in self._unread:
            raise self.fault(key, "This field is missing")
        try:
            return msgspec.convert(self._unread.pop(key), shape)
        except msgspec.ValidationError as error:
            message, _, inner = str(error).partition(" - at `$")
            raise self.fault(key + inner.rstrip("`"), message) from error

    def component(self, key: str) -> "Component":
        return Component(self.need(key, Object), f"{self.path}.{key}")

    def optional(self, key: str) -> "Component | None":
        return self.component(key) if key in self._unread else None

    def components(self, key: str) -> list["Component"]:
        """Read a list of components. One alone counts too, as AutoGen 0.5.7 writes a workbench."""
        if isinstance(self._unread.get(key), dict):
            return [self.component(key)]
        listed = self.take(key, Objects, [])
        return [Component(item, f"{self.path}.{key}[{index}]") for index, item in enumerate(listed)]

    def ignore(self, *keys: str) -> bool:
        """Whether any of them was there."""
        return any([self._unread.pop(key, None) for key in keys])  # noqa: C419 (every key must go)

    def left_out(self, owner: str) -> list[str]:
        """Return a note that names the unread fields. It gives no value, since any may be a secret."""
        keys = [
            key for key, value in self._unread.items() if value is not False and value not in ("", [], {})
        ]
        return [phrase("autogen.settings_left_out", owner=owner, settings=listing(keys))] if keys else []

    def fault(self, key: str, message: str) -> InputError:
        return InputError(f"{message} - at `{self.path}{'.' if key else ''}{key}`")


class Component(Fields):
    """The fields of its `config`. `kind` is the name of AutoGen's class, or the whole path of another."""

    def __init__(self, values: Object, path: str) -> None:
        self.envelope = Fields(values, path)
        provider: str = self.envelope.need("provider", str)
        is_autogens = provider.startswith(("autogen_agentchat.", "autogen_core.", "autogen_ext."))
        self.kind = gist(provider.rpartition(".")[2] if is_autogens else repr(provider), 100)
        super().__init__(self.envelope.need("config", Object), f"{path}.config")

    def refusal(self, accepted: Iterable[str]) -> InputError:
        message = f"Greenroom cannot run {self.kind}. Here it takes: {', '.join(accepted)}"
        return self.envelope.fault("provider", message)


def listing(names: Iterable[str]) -> str:
    return gist(", ".join(names), 400)
