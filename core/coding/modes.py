"""What a run is to do with the user's code. The roles are the same in every mode, and read this table."""

from typing import Literal, NamedTuple

from .events import ModeName

FENCE, CLOSING_FENCE = "```python\n", "\n```"


class Mode(NamedTuple):
    reply_is: Literal["edits", "tests", "words"]
    brief: str = ""  # the prompt that asks for it; without one, the task and its checks do
    opening: str = ""  # begins the reply for the model
    revision: str = ""  # the prompt that asks for it again
    role: str = ""  # takes a coder's turns

    @property
    def changes(self) -> bool:
        return self.reply_is == "edits"


MODES: dict[ModeName, Mode] = {
    "change": Mode("edits"),
    "refactor": Mode("edits"),
    "review": Mode("words", "review.in_words", role="findings"),
    "explain": Mode("words", "explain.answer", role="explain"),
    "tests": Mode("tests", "tests.write", f"{FENCE}import pytest\n", "tests.revise"),
    "talk": Mode("words"),
}
