"""Everything that can happen in a chat. These records are its only state, and its stored format."""

from typing import Any, Generic, Literal, get_args

from msgspec import Struct
from typing_extensions import TypeVar

from ..models.base import Completion, Finish, Message, Request, Sampling, Schema, Signature
from ..phrases import phrase
from ..prose import mentions
from ..tools.base import Output, Source, ToolSpec
from .graphs import Subtask
from .team import Team

NO_ANSWER = phrase("speech.gave_up")  # what stands for a message when a turn has nothing to show

Verdict = Literal["approve", "revise"]
ItemState = Literal["waiting", "running", "done", "failed", "not run"]

Detail = TypeVar("Detail", default=Any)  # the domain's part of an event, which the engine only carries


class Event(Struct, frozen=True, kw_only=True, omit_defaults=True, tag=str.lower):
    at: float = 0.0  # Unix time, stamped by the log


class Started(Event, Generic[Detail], frozen=True):
    """A run begins. The user's message follows."""

    team: Team
    seed: int = 0
    remembers: bool = False
    notebook: str = ""  # keeps this run's lessons apart from its owner's others
    tools: tuple[ToolSpec, ...] = ()  # those of the team's that were available
    routes: tuple[Team, ...] = ()
    detail: Detail | None = None
    approve: tuple[str, ...] = ()  # the tools that the operator wants asked about


class Routed(Event, frozen=True):
    """Another team takes over the run."""

    team: Team
    reason: str


class ModelChosen(Event, frozen=True):
    """The user chose one model for every agent, from here on. With no name, each has its own again."""

    name: str = ""


class Reopened(Event, frozen=True):
    """The events that follow belong to an earlier run, which a question had set aside."""

    run: int  # its number in the chat, from 0


class Continued(Event, frozen=True):
    """A runner took up the run. The time since the previous event was not spent working."""

    small_model: bool = False  # it is small, and its replies can be begun for it
    window: int = 0  # the smallest of the team's models
    approve: tuple[str, ...] = ()  # the tools that ask first, from here to the end of the run
    uses_tools: bool = False  # roles may grant tools that the team file does not list


class Turn(Event, frozen=True):
    """An agent gets the floor, and keeps it until a `Said` with this key."""

    key: str
    agent: str
    picked_by: Literal["order", "user", "selector", "rule", "fallback", "manual", "handoff"] = "order"
    aside: bool = False  # an answer to the user, outside the team's order
    subtask: str = ""
    method: str = "role"  # or the role that takes this turn in place of the agent's own
    brief: str = ""  # its assignment, with what others have delivered for it

    def ask(self, name: str, label: str = "", brief: str = "", **fields: Any) -> "Ask":
        """Make an ask in this turn. `name` tells it from the turn's other asks."""
        return Ask(f"{self.key}/{name}", self.agent, self.key, label, brief, **fields)


class Item(Struct, frozen=True):
    subtask: Subtask
    state: ItemState


class Progress(Event, frozen=True):
    """A plan's or a crew's checklist, and the turns that start now, side by side."""

    items: tuple[Item, ...]
    turns: tuple[Turn, ...] = ()


class HandedOff(Event, frozen=True):
    key: str
    source: str
    target: str
    message: str = ""
    fallback: bool = False  # the source named nobody to whom it has an edge


class Ask(Struct, Generic[Detail], frozen=True, omit_defaults=True):
    """A question to a model. Its answer is private until a policy makes a message of it."""

    key: str
    agent: str
    turn: str = ""
    label: str = ""  # what the agent is doing, for whoever watches
    brief: str = ""
    sees: Literal["chat", "task", "steps"] = "task"  # every message, the user's, or nothing but `steps`
    detail: Detail | None = None  # the work under discussion
    produces: bool = False  # the reply may be a new version of the work
    schema: Schema | None = None
    opening: str = ""
    stop: tuple[str, ...] = ()
    sampling: Sampling | None = None
    attempt: int = 1
    tools: tuple[Signature, ...] = ()
    steps: tuple[Message, ...] = ()  # what the prompt ends with
    transfers: tuple[str, ...] = ()  # the tools whose call ends the turn: the words before it are the answer
    follows: str = ""  # the key of the ask whose prompt this one extends with its `steps`


class Asked(Event, Generic[Detail], frozen=True):
    """Asks made together are one event, so that no prefix of the log holds half a batch."""

    asks: tuple[Ask[Detail], ...]


class Called(Event, frozen=True):
    """One model call: exactly what was sent, and what came back."""

    key: str
    model: str
    request: Request
    completion: Completion
    seconds: float
    dropped: int = 0  # messages that did not fit the window
    filtered: bool = False  # the team's filters changed the reply
    repeats: int = 0  # the request began with this many messages of the ask that it follows, not stored again


class Answered(Event, Generic[Detail], frozen=True):
    key: str
    text: str
    reasoning: str = ""
    finish: Finish = "stop"
    detail: Detail | None = None  # the work in it
    transfer: str = ""  # the one that the reply called


class Failed(Event, frozen=True):
    """An ask was cancelled or broke off. Resuming asks it again."""

    key: str
    agent: str
    error: str
    partial: str = ""


class ToolCall(Event, frozen=True):
    key: str
    agent: str
    turn: str
    tool: str
    arguments: dict[str, Any]
    thought: str = ""


class ToolStarted(Event, frozen=True):
    """With no `ToolDone` after it, nobody knows whether the call took effect."""

    key: str


class ToolDone(Event, Generic[Detail], frozen=True):
    key: str
    agent: str
    tool: str
    output: Output
    seconds: float
    detail: Detail | None = None  # the work that the call made


class Said(Event, Generic[Detail], frozen=True):
    """A public message."""

    source: str
    text: str
    key: str = ""  # the turn that it closes
    reasoning: str = ""
    finish: Finish = "stop"
    detail: Detail | None = None  # the work that it presents, and the evidence
    verdict: Verdict | None = None
    notes: tuple[str, ...] = ()  # Greenroom's words, not the speaker's
    to: str | None = None  # whom the user addressed, or an agent hands off to
    stop: bool = False  # a stop message
    subtask: str = ""
    failure: str = ""  # why the turn did not do its job
    plan: tuple[Subtask, ...] = ()
    sends_back: str = ""  # the subtask that a manager wants done again
    sources: tuple[Source, ...] = ()
    rubric: dict[str, Any] | None = None  # scores in records of format 1, kept and not read
    keeps: str = ""  # the turn whose message is the team's answer from here on
    also_to: tuple[str, ...] = ()  # the others whom the user addressed
    model: str = ""  # the one that was last called in its turn
    passed: bool = False  # the agent had nothing to add

    def says(self, word: str) -> bool:
        """Whether the message says the word. A verdict says only its own, whatever its reason mentions."""
        if self.verdict and (named := word.casefold().removesuffix("d")) in get_args(Verdict):
            return self.verdict == named
        return not self.failure and mentions(self.text, word)


class Noted(Event, frozen=True):
    text: str


class Recalled(Event, frozen=True):
    lessons: dict[int, str]
    standing: tuple[str, ...] = ()  # the user's own notes


class Learned(Event, frozen=True):
    text: str
    evidence: str
    importance: float


class StopRequested(Event, frozen=True):
    """The run should end once the current speaker has finished."""


class Question(Struct, frozen=True):
    """What a run waits for. With no options, it waits for a message."""

    key: str
    text: str
    options: tuple[str, ...] = ()

    def option(self, text: str) -> str | None:
        """Return the option that the text names, in any case."""
        return next((each for each in self.options if each.casefold() == text.strip().casefold()), None)


class Chosen(Event, frozen=True):
    """The user's answer to a question."""

    key: str
    option: str


class Stopped(Event, Generic[Detail], frozen=True):
    """A paused or failed run can be resumed, a waiting one answered, and an ended one followed up."""

    reason: str
    state: Literal["ended", "paused", "failed", "waiting"] = "ended"
    refused: bool = False  # it failed because of the task, so trying again will not help
    result: Detail | None = None  # stamped by the runner
    question: Question | None = None


# These are the same in every domain.
PLAIN_EVENTS = (
    *(Continued, Routed, Turn, Progress, HandedOff, Called, Failed, ToolCall, ToolStarted),
    *(Noted, Recalled, Learned, StopRequested, Chosen, ModelChosen, Reopened),
)
Step = list[Event | Ask]
