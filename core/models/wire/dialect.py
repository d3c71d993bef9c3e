"""How one server wants to be asked, as far as its refusals have shown."""

import re
from dataclasses import dataclass, replace
from typing import Any, Self

from ..base import Reasoning, Request
from ..calls import in_words, spelled_out
from ..calls.writing import declarations
from .native_call import on_the_wire
from .providers import SWITCHES, reasoning_fields

Body = dict[str, Any]

OPENING = "opening"  # not a field, but refused like one
PAST_CALLS = "past calls"  # likewise: `tool_calls` and `tool` messages in the conversation
# What a call can do without, the least missed first, and other words by which a refusal may mean it.
OPTIONAL = {
    **dict.fromkeys(SWITCHES, "thinking"),
    "top_k": "",
    "stream_options": "include_usage",
    "response_format": "json_schema|schema",
    "tools": "tool[ _-](?:choice|use|calling|names)|function calling",
    "seed": "",
    "presence_penalty": "",
    "top_p": "",
    "temperature": "",
    "max_tokens": "",
    "max_completion_tokens": "",
    "stream": "",
}
# When a refusal names nothing, these go, the least standard group first.
SUSPECTS = ({OPENING}, {*SWITCHES, "top_k"}, {"stream_options", "seed"}, {"response_format"}, {"tools"})
LEAST_EFFORTS = "none", "minimal", "low"  # for a model that cannot stop reasoning
MAX_STOPS = 16
_CAPS = re.compile(r"\bmax_(completion_)?tokens\b")


@dataclass(frozen=True)
class Dialect:
    reasoning: Reasoning = "off"
    refused: frozenset[str] = frozenset()
    least_effort: str = LEAST_EFFORTS[0]
    longest: int | None = None  # the most tokens that a reply may be allowed
    continuing: Body | None = None  # the fields that make it go on from a begun reply

    def without(self, *fields: str) -> Self:
        return replace(self, refused=self.refused | {*fields})

    def opening(self, request: Request) -> str:
        """Return the text that the reply begins with, if the server can go on from one."""
        can = self.continuing is not None and OPENING not in self.refused and self.reasoning == "off"
        return request.opening if can and not (request.schema or request.tools) else ""

    def body(self, request: Request, model: str) -> Body:
        if "tools" in self.refused:
            request = spelled_out(request)
        messages = in_words(request.messages) if PAST_CALLS in self.refused else request.messages
        sampling, is_on = request.sampling, self.reasoning != "off"
        schema = request.schema and {
            "type": "json_schema",
            "json_schema": {"name": "answer", "schema": request.schema},
        }
        switches = reasoning_fields(on=is_on, effort=self.reasoning if is_on else self.least_effort)
        cap = "max_completion_tokens" if "max_tokens" in self.refused else "max_tokens"
        body = {
            "model": model,
            "messages": list(map(on_the_wire, messages)),
            "stream": True,
            "stream_options": None if "stream" in self.refused else {"include_usage": True},
            cap: min(sampling.max_tokens, self.longest or sampling.max_tokens),
            "temperature": sampling.temperature,
            "top_p": sampling.top_p,
            "top_k": sampling.top_k or None,
            "presence_penalty": sampling.presence_penalty or None,
            "seed": request.seed,
            "response_format": None if request.tools else schema or None,  # it would rule out every call
            "tools": declarations(request.tools) or None,
            **({} if self.reasoning == "auto" else switches),
        }
        if opening := self.opening(request):
            body["messages"] = [*map(on_the_wire, messages), {"role": "assistant", "content": opening}]
            body |= {"stop": list(request.stop[:MAX_STOPS]) or None, **(self.continuing or {})}
        return {name: value for name, value in body.items() if value is not None and name not in self.refused}

    def after(self, body: Body, complaint: str) -> Self | None:
        """Return the dialect for the next try, or None if no optional field can be the cause."""
        sent = {*body, *[OPENING] * (body["messages"][-1]["role"] == "assistant")}
        if OPENING in sent and re.search("prefill|continue_final_message", complaint):
            return self.without(OPENING)
        if longest := longest_reply(body, complaint):
            return replace(self, longest=longest)
        if any(message["role"] == "tool" for message in body["messages"]):
            return self.without(PAST_CALLS)  # the turn's first step was accepted, and only these are new
        if self._must_reason(body, complaint):
            return replace(self, least_effort=LEAST_EFFORTS[LEAST_EFFORTS.index(self.least_effort) + 1])
        for words in {name: name for name in OPTIONAL}, OPTIONAL:
            for name in filter(sent.__contains__, OPTIONAL):
                if words[name] and re.search(rf"\b({words[name]})\b", complaint, re.I):
                    return self.without(name)
        return next((self.without(*group & sent) for group in SUSPECTS if group & sent), None)

    def _must_reason(self, body: Body, complaint: str) -> bool:
        """Whether the level was refused, and not the field."""
        asks_for_less = self.reasoning == "off" and self.least_effort != LEAST_EFFORTS[-1]
        level = rf"""['"`]{self.least_effort}['"`]|mandatory|cannot be disabled|thinking mode"""
        is_sent = body.keys() & {"reasoning_effort", "reasoning"}
        return bool(asks_for_less and is_sent and re.search(level, complaint))


def longest_reply(body: Body, complaint: str) -> int | None:
    """Return the lower limit on a reply's length that the complaint names, if any."""
    asked = body.get("max_tokens") or body.get("max_completion_tokens") or 0
    numbers = map(int, re.findall(r"(?<![\w.-])\d{4,7}\b", complaint) if _CAPS.search(complaint) else ())
    return max((number for number in numbers if number < asked), default=None)
