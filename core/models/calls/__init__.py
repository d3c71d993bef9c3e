"""How a model is told of tools, and how its calls are read. No I/O."""

from .reading import Action, later_calls, read_reply
from .spelling import spelled_out
from .writing import in_words, tool_tokens

__all__ = ["Action", "in_words", "later_calls", "read_reply", "spelled_out", "tool_tokens"]
