"""A reply, put together from the chunks of a stream or from one whole document."""

from typing import Any

from msgspec import Struct

from ..base import OnText, Usage
from ..calls.writing import call_after
from ..retry import RESTART
from .native_call import Fragment, NativeCall, add_fragments, unglued


class Part(Struct):
    """Mistral sends content as a list of these."""

    text: str = ""
    thinking: "list[Part] | str" = ""


class Delta(Struct):
    content: str | list[Part] | None = None
    reasoning_content: str | None = None  # llama-server
    reasoning: str | None = None  # Ollama, vLLM
    refusal: str | None = None  # OpenAI
    tool_calls: list[Fragment] | None = None


class Choice(Struct):
    delta: Delta | None = None
    message: Delta | None = None  # from a server that does not stream
    finish_reason: str | None = None


class PromptDetails(Struct):
    cached_tokens: int | None = None


class Counts(Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    prompt_tokens_details: PromptDetails | None = None


class Chunk(Struct):
    choices: list[Choice] | None = None
    usage: Counts | None = None
    system_fingerprint: str | None = None
    error: Any = None


class OpeningIgnored(Exception):
    """The model reasons, where it was to go on from the begun reply."""


class Reply:
    def __init__(self, on_text: OnText) -> None:
        self.opening = ""  # what the server was asked to go on from
        self.text = ""
        self.finish_reason = ""
        self.usage: Usage | None = None
        self.from_ollama = False
        self._calls: list[NativeCall] = []
        self._on_text = on_text
        self._thinking = False
        self._held = ""  # the first content, until it is clear whether it repeats the opening

    @property
    def generated(self) -> str:
        """The text so far, with the arguments of tool calls, which join it only at the end."""
        return self.text + "".join(call.arguments for call in self._calls)

    def add(self, chunk: Chunk) -> None:
        self.from_ollama |= chunk.system_fingerprint == "fp_ollama"
        if (counts := chunk.usage) and counts.prompt_tokens:
            cached = (counts.prompt_tokens_details or PromptDetails()).cached_tokens
            self.usage = Usage(counts.prompt_tokens, counts.completion_tokens or 0, cached or 0)
        if chunk.choices:
            choice = chunk.choices[0]
            self._add_delta(choice.delta or choice.message or Delta())
            self.finish_reason = choice.finish_reason or self.finish_reason

    def finish(self) -> None:
        if self._held:
            self._write(self.opening + self._held * (self._held != self.opening))
        self.end_thinking()

    def take_reasoning_as_answer(self) -> None:
        """Mend a finished reply that is all reasoning, as when a server saw no closing tag."""
        if self._thinking and self.finish_reason == "stop" and not self._calls:
            self._thinking, answer, self.text = False, self.text.removeprefix("<think>"), ""
            self._on_text(RESTART)
            self._write(answer)

    def end_thinking(self) -> None:
        if self._thinking:
            self._thinking = False
            self._write("</think>\n\n")

    def write_calls(self) -> None:
        for call in filter(lambda call: call.name, self._calls):
            self.end_thinking()
            # A call that was cut before its arguments must not pass for one that has none.
            for arguments in unglued(call.arguments) or ["" if self.finish_reason == "length" else "{}"]:
                self._write(call_after(self.text, call.name, arguments))

    def _add_delta(self, delta: Delta) -> None:
        add_fragments(self._calls, delta.tool_calls or ())
        parts = delta.content if isinstance(delta.content, list) else [Part(delta.content or "")]
        content = _text(parts) or delta.refusal or ""
        reasoning = delta.reasoning_content or delta.reasoning or "".join(_text(p.thinking) for p in parts)
        if self.opening and not self.text:
            return self._continue_opening(reasoning, content)
        if reasoning:
            if not self.text:
                self._thinking = True
                self._write("<think>")
            if self._thinking:  # once the answer has begun, reasoning would be taken for a part of it
                self._write(reasoning)
        # Blank content beside the reasoning is padding: the answer has not begun.
        if content.strip() or (content and self.text and not self._thinking):
            self.end_thinking()
            self._write(content)
        return None

    def _continue_opening(self, reasoning: str, content: str) -> None:
        """Write the opening once, whether the server sends it back or only what follows it."""
        if reasoning.strip():
            raise OpeningIgnored
        self._held += content
        if not self.opening.startswith(self._held):
            held, self._held = self._held, ""
            self._write(self.opening + held.removeprefix(self.opening))

    def _write(self, piece: str) -> None:
        self.text += piece
        self._on_text(piece)


def _text(parts: list[Part] | str) -> str:
    return parts if isinstance(parts, str) else "".join(part.text for part in parts)
