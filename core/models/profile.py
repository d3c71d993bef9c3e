"""Whether a model works with tools, or is shown the code and asked for drafts."""

from typing import Literal

from .base import Model

Style = Literal["auto", "tools", "drafts"]
TOOLS_WINDOW = 16_000  # tokens. In fewer, the files that an agent reads push out its earlier steps


def suits_tools(model: Model) -> bool:
    """Whether the model, once loaded, does better with tools than with drafts."""
    return model.status.calls_tools and not model.status.small and model.window >= TOOLS_WINDOW
