"""Keeps a chat template's control tokens from acting when they occur in a user's file or in a draft.

A server reads `<|im_end|>` in a message as the end of the turn, and Qwen's templates drop all that comes
before a `</think>`. So each goes out with an invisible character inside, which is taken out of the reply.
"""

import re
from typing import Any

_SEAM = "\u200b"
_REST = r"[|｜][^\s<>|｜]{1,40}[|｜]?>|\w{1,20}\|>|/?think>|(?:start|end)_of_turn>|/?INST\]"
_TOKEN = re.compile(rf"(?<=[<\[])(?={_REST})")
_DEFUSED = re.compile(rf"(?<=[<\[])(?:{_SEAM}|\\u200b)(?={_REST})")  # a tool call may escape the seam


def defused(value: Any) -> Any:
    """Return a JSON value with a seam in every control token of its strings."""
    match value:
        case str():
            return _TOKEN.sub(_SEAM, value)
        case list() | tuple():
            return list(map(defused, value))
        case dict():
            return {key: defused(each) for key, each in value.items()}
    return value


def restored(reply: str) -> str:
    return _DEFUSED.sub("", reply)
