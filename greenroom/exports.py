"""The names that `greenroom` offers to programs."""

# ruff: noqa: F401

from .api import Greenroom, NotVerifiedError
from .core.coding.events import Result
from .core.errors import GreenroomError, InputError
from .core.log.events import Step, Stopped, Turn
from .core.log.graphs import Edge, Subtask
from .core.log.registry import Registry
from .core.log.run import Run
from .core.log.team import Agent, Route, Team
from .core.log.terminations import (
    Approved,
    ExternalStop,
    Functional,
    FunctionCall,
    Handoff,
    MaxMessages,
    MaxTurns,
    NoProgress,
    SourceMatch,
    StopMessage,
    TextMention,
    TextMessage,
    Timeout,
    TokenBudget,
)
from .core.models.base import Sampling
from .core.policies.roles.public_message import say
from .core.policies.roles.tool_loop import act
from .core.tools.base import Tool
from .core.tools.define import tool
from .core.verifiers.base import Check, Outcome, Report, Verifier
from .core.workspace.workspace import Workspace
from .files import load_team
from .storage.transcripts import Transcript
