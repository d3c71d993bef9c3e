"""What the engine asks of a model, and what it gets back."""

from collections.abc import Callable
from threading import Event
from typing import Annotated, Any, Literal, Protocol

from msgspec import Meta, Struct

Schema = dict[str, Any]
Finish = Literal["stop", "length", "loop", "cancelled"]
PrecisionName = Literal["auto", "int8", "bf16", "fp16", "fp32"]  # of a local model's weights
Reasoning = Literal["auto", "off", "low", "medium", "high"]
OnText = Callable[[str], None]
MIN_WINDOW = 256  # tokens


class Call(Struct, frozen=True):
    """A tool call that a model made earlier in the conversation."""

    id: str
    name: str
    arguments: str  # JSON


class Message(Struct, frozen=True, omit_defaults=True):
    role: Literal["system", "user", "assistant", "tool"]
    content: str
    calls: tuple[Call, ...] = ()  # an assistant's; one `tool` message for each follows
    call_id: str = ""  # the call that a `tool` message answers


class Sampling(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    temperature: Annotated[float, Meta(ge=0, le=2)] = 0.7  # 0 is greedy
    top_p: Annotated[float, Meta(gt=0, le=1)] = 0.95
    top_k: Annotated[int, Meta(ge=0)] = 20  # 0 is off
    presence_penalty: Annotated[float, Meta(ge=-2, le=2)] = 0.0
    max_tokens: Annotated[int, Meta(ge=1)] = 1024


class Signature(Struct, frozen=True):
    """A tool, as a model is told of it."""

    name: str
    description: str
    parameters: Schema


class Request(Struct, frozen=True, omit_defaults=True):
    """One call. The messages are one system message, then alternating roles that end on the user.

    With `tools` they may also hold calls and `tool` messages, which `calls.in_words` turns into that form.
    """

    messages: tuple[Message, ...]
    sampling: Sampling = Sampling()
    seed: int | None = None
    schema: Schema | None = None  # the reply should be JSON of this shape; the caller still validates
    opening: str = ""  # start the reply with this where the back end can; it is then part of the text
    stop: tuple[str, ...] = ()  # with an opening: end before the first of these after it
    tools: tuple[Signature, ...] = ()  # the reply may call one of these; `calls.read_reply` finds the call


GREETING = Request(
    (Message("system", "You are brief."), Message("user", "Say hello.")), Sampling(max_tokens=4)
)


class Usage(Struct, frozen=True, omit_defaults=True):
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cached_tokens: int = 0  # the part of the prompt that was not computed again
    estimated: bool = False

    @property
    def total_tokens(self) -> int:
        return self.prompt_tokens + self.completion_tokens

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.prompt_tokens + other.prompt_tokens,
            self.completion_tokens + other.completion_tokens,
            self.cached_tokens + other.cached_tokens,
            self.estimated or other.estimated,
        )


class Completion(Struct, frozen=True):
    """A reply. Reasoning stays in the text, as a leading <think> block, whatever the back end."""

    text: str
    usage: Usage
    finish: Finish = "stop"
    dollars: float = 0.0  # at list prices, where they are known


class ModelStatus(Struct, frozen=True):
    name: str
    state: Literal["idle", "downloading", "loading", "ready", "failed"]
    detail: str = ""  # "1.2 of 3.4 GB", "int8 on cpu", or why it failed
    progress: float | None = None  # from 0 to 1
    notice: str = ""  # something the user did not ask for, such as a stand-in model
    small: bool = False  # it has under five billion parameters and does not reason
    parameters: int | None = None  # from its files, its server or its name
    calls_tools: bool = True  # false where its server says that it was not made for tool calls


class Model(Protocol):
    """Safe to share between threads. Making one is instant; `load` does the slow part."""

    @property
    def status(self) -> ModelStatus: ...

    @property
    def window(self) -> int:
        """Tokens of prompt and reply together."""

    def load(self, cancel: Event) -> None:
        """Return when ready, or when `cancel` is set: a local model then goes on loading.

        Raises ModelError, and a later call tries again.
        """

    def count(self, text: str) -> int:
        """Tokens in the text, or an estimate that errs high."""

    def complete(self, request: Request, on_text: OnText, cancel: Event) -> Completion:
        """Stream a reply. A cancelled call returns what it has. Raises ModelError."""
