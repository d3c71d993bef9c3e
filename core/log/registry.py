"""What the names in a team file stand for. The built-in parts register as any plugin does."""

from collections.abc import Callable, Iterable
from typing import Any, Generic, NamedTuple, TypeVar

from ..errors import InputError
from ..phrases import phrase, word
from ..text import gist
from ..tools.base import Tool
from .domain import Domain, RunT
from .events import Step, Turn
from .functions import Functions
from .prompts import Prompts

Plugin = Callable[["Registry"], None]
Part = TypeVar("Part")


class Traits(NamedTuple):
    """What a role or a policy declares about itself, so that the engine need not know it by name."""

    # Of a role:
    writes: bool = False  # it makes the work
    judges: bool = False  # it gives verdicts, and approval needs each of them
    comments: bool = False  # it comments or steers, so its message is never the team's answer
    concludes: bool = False  # its message is the team's answer, whichever agent takes the turn
    tests: bool = False  # it writes tests, so it goes first where no check shows the task yet
    # Of a policy:
    scripted: bool = False  # it follows a plan of its own, so the user is answered outside the order
    team_size: int | None = None  # the number of agents that it needs


class Parts(dict[str, Part]):
    """The parts of one kind, by name, in any case."""

    def __init__(self, kind: str) -> None:
        self.kind = kind
        self.menu: dict[str, str] = {}  # what the team editor says of each
        self._traits: dict[str, Traits] = {}

    def add(self, name: str, part: Part, about: str | None = "", **traits: Any) -> None:
        """Register a part with its `Traits`. With `about=None` the editor does not offer it."""
        if (name := name.casefold()) in self:
            raise InputError(f"The {self.kind} {name!r} is registered twice.")
        self[name], self._traits[name] = part, Traits(**traits)
        if about is not None:
            self.menu[name] = about or name

    def traits(self, name: str) -> Traits:
        """Return a part's traits. An unknown part has none, so a chat still opens without its plugin."""
        return self._traits.get(name.casefold(), Traits())

    def __missing__(self, name: str) -> Part:
        if name.casefold() not in self:
            raise InputError(self.no_such(name))
        return self[name.casefold()]

    def no_such(self, name: str) -> str:
        known = ", ".join(self.menu)
        return phrase("team.no_such_part", kind=word(self.kind), name=gist(name, 60), known=known)


class Registry(Generic[RunT]):
    def __init__(self, plugins: Iterable[Plugin] = (), functions: Iterable[Callable[..., Any]] = ()) -> None:
        self.domain: Domain[RunT] = Domain()
        # A policy opens the next turns, or ends the run. A role carries a turn on until it has a message.
        self.policies: Parts[Callable[[RunT], Step]] = Parts("policy")
        self.roles: Parts[Callable[[RunT, Turn], Step]] = Parts("role")
        self.verifiers: Parts[Any] = Parts("verifier")  # for the domain to call
        self.tools: list[Tool] = []
        self.notices: list[Callable[[], str]] = []  # each gives a warning for every run, or ""
        self.prompts = Prompts()
        self.functions = Functions(functions)
        for plugin in plugins:
            plugin(self)
