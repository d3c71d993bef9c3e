"""AutoGen's JSON, read field by field, so that an error has a path and nothing is passed over unseen."""

from collections.abc import Iterable
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from ..errors import InputError
from ..phrases import phrase
from ..text import gist

Prose = Annotated[str, Meta(max_length=20_000)]
Count = Annotated[int, Meta(ge=1, le=10**15)]
Object = dict[str, Any]
Objects = Annotated[list[Object], Meta(max_length=400)]


class Fields:
    """One JSON object. A null counts as absent."""

    def __init__(self, values: Object, key: str = "$", parent: "Fields | None" = None) -> None:
        self.path: str = f"{parent.path}.{key}" if parent else key
        self.notes: list[str] = parent.notes if parent else []  # of the whole file
        self._unread = {key: value for key, value in values.items() if value is not None}

    @property
    def unread(self) -> list[str]:
        """The names of the fields that are set and were not read. Their values may be secrets."""
        return [key for key, value in self._unread.items() if value or type(value) in (int, float)]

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
        return Component(self.need(key, Object), key, self)

    def optional(self, key: str) -> "Component | None":
        return self.component(key) if key in self._unread else None

    def components(self, key: str) -> list["Component"]:
        """Read a list of components. One alone counts too, as AutoGen 0.5.7 writes a workbench."""
        if isinstance(self._unread.get(key), dict):
            return [self.component(key)]
        listed = self.take(key, Objects, [])
        return [Component(item, f"{key}[{index}]", self) for index, item in enumerate(listed)]

    def ignore(self, *keys: str) -> None:
        self._unread = {key: value for key, value in self._unread.items() if key not in keys}

    def note(self, id: str, **values: object) -> None:
        self.notes.append(phrase(id, **values))

    def note_unread(self, owner: str) -> None:
        if self.unread:
            self.note("autogen.settings_left_out", owner=owner, settings=listing(self.unread))

    def fault(self, key: str, message: str) -> InputError:
        return InputError(f"{message} - at `{self.path}{'.' if key else ''}{key}`")


class Component(Fields):
    """The fields of its `config`. `kind` is the name of AutoGen's class, or the whole path of another."""

    def __init__(self, values: Object, key: str = "$", parent: Fields | None = None) -> None:
        self.envelope = Fields(values, key, parent)
        provider: str = self.envelope.need("provider", str)
        is_autogens = provider.startswith(("autogen_agentchat.", "autogen_core.", "autogen_ext."))
        self.kind = gist(provider.rpartition(".")[2] if is_autogens else repr(provider), 100)
        super().__init__(self.envelope.need("config", Object), "config", self.envelope)

    def require_kind(self, *accepted: str) -> None:
        if self.kind not in accepted:
            message = f"Greenroom cannot run {self.kind}. Here it takes: {', '.join(accepted)}"
            raise self.envelope.fault("provider", message)


def listing(names: Iterable[str]) -> str:
    return gist(", ".join(names), 400)
