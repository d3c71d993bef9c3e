"""A program's own functions. A team is stored as JSON, so it refers to them by name."""

from collections.abc import Callable, Iterable
from typing import Any, Literal, Protocol

from msgspec import Struct

from ..credential_files import mask_file
from ..errors import GreenroomError, InputError
from ..filters import mask_credentials, mask_keys
from ..text import storable

BUILT_IN: dict[str, Callable[..., Any]] = {"credentials": mask_file, "keys": mask_keys}


class Filter(Protocol):
    def __call__(self, text: str, path: str = "", /) -> str:
        """Return the text as a model may see it. `path` is given where it is the text of a file."""


class Message(Struct, frozen=True, omit_defaults=True):
    """A public message, as programs see it."""

    source: str
    content: str
    verdict: Literal["approve", "revise"] | None = None
    notes: tuple[str, ...] = ()


class Functions:
    def __init__(self, functions: Iterable[Callable[..., Any]] = ()) -> None:
        own: dict[str, Callable[..., Any]] = {}
        for function in functions:
            name = getattr(function, "__name__", "")
            if not name.isidentifier() or name in (*BUILT_IN, *own):
                raise InputError(f"Teams refer to functions by name, so {function!r} needs one of its own.")
            own[name] = function
        self._by_name = BUILT_IN | own

    def __contains__(self, name: object) -> bool:
        return name in self._by_name

    def call(self, name: str, argument: object) -> object:
        if name not in self:
            raise GreenroomError(f"The team uses the function {name!r}, which this program does not have.")
        try:
            return self._by_name[name](argument)
        except Exception as error:
            raise GreenroomError(f"The function {name} raised {mask_credentials(repr(error))}.") from error

    def filter(self, names: Iterable[str]) -> Filter:
        def apply(text: str, path: str = "") -> str:
            for name in names:
                filtered = mask_file(text, path) if name == "credentials" else self.call(name, text)
                if not isinstance(filtered, str):
                    raise GreenroomError(f"The filter {name} returned {type(filtered).__name__}, not text.")
                text = storable(filtered)
            return text

        return apply
