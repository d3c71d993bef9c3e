"""How much fits in a server's model, judged without its tokenizer and corrected when it objects."""

import math
import re
from threading import Lock

from ..base import Request
from ..calls import in_words, tool_tokens

ASSUMED_WINDOW = 8192
MESSAGE_TOKENS = 4  # a template's marks around each message

# About a token each: a few letters, a run of blanks, or any other character. A space joins the next word.
_PIECE = re.compile(r" ?(?:[A-Z]?[a-z]{1,5}|[A-Z]{1,2}|[^\s0-9])|[ \t]{1,8}|.", re.S)


def estimate_tokens(text: str) -> int:
    """Estimate a text's tokens, erring high. A Chinese character counts as two."""
    wide = sum(1 + (ord(character) > 0xFFFF) for character in text if ord(character) > 0x7FF)
    return len(_PIECE.findall(text)) + wide


def estimate_prompt(request: Request) -> int:
    sizes = (estimate_tokens(message.content) + MESSAGE_TOKENS for message in in_words(request.messages))
    return sum(sizes) + tool_tokens(request.tools, estimate_tokens)


class Window:
    def __init__(self, chosen: int | None) -> None:
        self.size = chosen or ASSUMED_WINDOW
        self._chosen = chosen
        self._scale = 1.0
        self._lock = Lock()

    def count(self, text: str) -> int:
        return math.ceil(estimate_tokens(text) * self._scale)

    def announce(self, size: int | None) -> None:
        """Take the size that the server reports, unless the user chose one."""
        if size and not self._chosen:
            self.size = size

    def correct(self, request: Request, size: int | None, prompt_tokens: int | None) -> None:
        """Adjust the window and the estimate so that a request that overflowed no longer seems to fit."""
        estimate, reply = estimate_prompt(request), request.sampling.max_tokens
        with self._lock:
            self.size = min(self.size, size or self.size)
            if prompt_tokens:
                self._scale = max(self._scale, 1.05 * prompt_tokens / estimate)
            needed = int(estimate * self._scale) + reply
            if needed <= self.size:
                self.size = needed * 2 // 3
