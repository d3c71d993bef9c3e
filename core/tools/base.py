"""What a tool is, what it is given, and what it gives back."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from threading import Event
from typing import Any

from msgspec import Struct

from ..errors import GreenroomError
from ..models.base import Signature

TEXT_CHARACTERS = 8000  # of one result


class ToolError(GreenroomError):
    """A tool could not do its work. The message goes to the model, the chat and the log."""


class ToolSpec(Struct, frozen=True, omit_defaults=True):
    """All that a policy may know of a tool. A run keeps these in its log."""

    signature: Signature
    approval: bool = False  # the user must allow each call
    repeatable: bool = False  # safe to call again when nobody knows whether a call went through
    alternative: str | None = None  # tried with the same arguments once this tool is found broken
    sends_to: str = ""  # who outside this machine gets to see the arguments
    comes_with: tuple[str, ...] = ()  # an agent that has all of these tools gets this one too

    @property
    def name(self) -> str:
        return self.signature.name


def tools_for(own: Sequence[str], specs: Mapping[str, ToolSpec]) -> list[ToolSpec]:
    """Return the tools of an agent that names `own`."""
    more = (name for name, spec in specs.items() if spec.comes_with and {*spec.comes_with} <= {*own})
    return [specs[name] for name in dict.fromkeys((*own, *more)) if name in specs]


class Source(Struct, frozen=True):
    """Something that was really retrieved."""

    title: str
    address: str  # a URL, or the name of an attachment
    excerpt: str


class Output(Struct, frozen=True, omit_defaults=True):
    text: str
    failed: bool = False  # the tool could not do its work; "No such file" is an answer, and no failure
    files: dict[str, bytes] = {}  # new or changed in the workspace
    sources: tuple[Source, ...] = ()
    denied: bool = False  # the user did not allow the call
    detail: Any = None  # for the domain, which gets it as `ToolDone.detail`


@dataclass(frozen=True)
class Context:
    """The workspace lives in the chat's log, so a tool reads it here and changes it through `Output`."""

    workspace: Mapping[str, bytes] = field(default_factory=dict)  # with the attachments
    cancel: Event = field(default_factory=Event)
    project: Mapping[str, str] = field(default_factory=dict)  # text files by path, read as they are asked for
    run: Any = None  # the `Run`, for a domain's tools to read
    agent: str = ""  # the name of the one who calls
    room: int = TEXT_CHARACTERS  # how many characters of a result the model can be shown whole


@dataclass(frozen=True)
class Tool:
    spec: ToolSpec
    run: Callable[[dict[str, Any], Context], Output]  # from valid arguments; may raise
    timeout: float = 30.0


def specs_of(tools: Iterable[Tool]) -> dict[str, ToolSpec]:
    return {tool.spec.name: tool.spec for tool in tools}
