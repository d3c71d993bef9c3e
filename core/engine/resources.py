"""All that the runs of a process share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from ..log.events import Event
from ..log.prompts import prompts_beside
from ..log.registry import Registry
from ..memory.memory import Memory
from ..models.base import Model
from ..models.profile import Style
from ..policies.plugin import policies_plugin
from ..tools.toolbox import Toolbox
from .gate import Gate
from .store import ChatInfo


@dataclass(frozen=True)
class Resources:
    model: Callable[[str | None], Model]  # from an agent's model name
    registry: Registry
    memory: Memory | None = None
    model_identity: str = ""  # differs when the settings lead to another model
    toolbox: Toolbox = field(default_factory=lambda: Toolbox(()))
    model_menu: tuple[str, ...] = ()  # the model names that the operator offers to teams
    max_tokens: int | None = None  # of every reply, in place of the agents' own limits
    token_budget: int | None = None  # of every run, in place of the team's
    style: Style = "auto"
    approve: Sequence[str] = ()  # any tool of one of these names asks before each call, a domain's own too
    gate: Gate = field(default_factory=Gate)
    observe: Callable[[ChatInfo, Event], None] = lambda chat, event: None  # told of each stored event


def engine_plugin(registry: Registry) -> None:
    """Register what every registry needs: the engine's prompts, and the general policies and roles."""
    registry.prompts |= prompts_beside(__file__)
    policies_plugin(registry)
