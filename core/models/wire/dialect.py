"""The body of a request, less the fields that a server has refused."""

import re
from collections.abc import Set
from typing import Any

from msgspec import to_builtins

from ..base import Request
from ..calls import spelled_out
from ..calls.writing import declarations

Body = dict[str, Any]

# Each field that a call can do without, and the words by which a refusal may name it.
OPTIONAL = {
    "chat_template_kwargs": "chat_template_kwargs|enable_thinking",
    "reasoning_effort": "reasoning_effort|thinking",
    "top_k": "top_k",
    "stream_options": "stream_options|include_usage",
    "response_format": "response_format|json_schema|schema",
    "tools": "tools|tool[ _-](?:choice|use|calling)|function calling",
    "seed": "seed",
    "presence_penalty": "presence_penalty",
    "top_p": "top_p",
    "temperature": "temperature",
    "max_tokens": "max_tokens",
    "max_completion_tokens": "max_completion_tokens",
    "stream": "stream",
}
# When a refusal names nothing, these go, the least standard group first.
SUSPECTS = (
    {"chat_template_kwargs", "reasoning_effort", "top_k"},
    {"stream_options", "seed"},
    {"response_format"},
    {"tools"},
)


def request_body(request: Request, model: str, refused: Set[str]) -> Body:
    if "tools" in refused:
        request = spelled_out(request)
    sampling = request.sampling
    schema = request.schema and {
        "type": "json_schema",
        "json_schema": {"name": "answer", "schema": request.schema},
    }
    body = {
        "model": model,
        "messages": to_builtins(request.messages),
        "stream": True,
        "stream_options": None if "stream" in refused else {"include_usage": True},
        "max_completion_tokens" if "max_tokens" in refused else "max_tokens": sampling.max_tokens,
        "temperature": sampling.temperature,
        "top_p": sampling.top_p,
        "top_k": sampling.top_k or None,
        "presence_penalty": sampling.presence_penalty or None,
        "seed": request.seed,
        "response_format": None if request.tools else schema or None,  # it would rule out every call
        "tools": declarations(request.tools) or None,
        "chat_template_kwargs": {"enable_thinking": False},  # llama-server, vLLM
        "reasoning_effort": "none",  # Ollama, OpenAI
    }
    return {name: value for name, value in body.items() if value is not None and name not in refused}


def fields_to_drop(body: Body, complaint: str) -> set[str]:
    """What to leave out of the next try. Empty when nothing that is optional can be the cause."""
    named = {
        name for name, words in OPTIONAL.items() if name in body and re.search(rf"\b({words})\b", complaint)
    }
    if len(named) > 1:
        named.discard("stream")  # "stream_options needs stream" is no reason to stop streaming
    return named or next((group & body.keys() for group in SUSPECTS if group & body.keys()), set())
