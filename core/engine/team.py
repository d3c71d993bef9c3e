"""Agents and teams: data, read from one JSON document."""

import json
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal

import jsonschema
import msgspec
from msgspec import Meta, Struct

from ..errors import InputError
from ..models.base import Sampling
from .terminations import AnyTermination, Approved, MaxTurns

USER = "user"
SELECTOR = "Selector"
DEFAULT_TEAM = "code-review"
PRESETS = Path(__file__).parent.parent / "teams"

Role = Literal["plain", "coder", "critic", "reviewer"]
PolicyName = Literal["round-robin", "selector"]


class Agent(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    name: Annotated[str, Meta(min_length=1, max_length=60)]
    prompt: Annotated[str, Meta(min_length=1, max_length=20_000)]
    description: str = ""  # what the selector knows about it
    role: Role = "plain"
    model: str | None = None
    sampling: Sampling = Sampling()
    drafts: Annotated[int, Meta(ge=1, le=64)] = 1  # the most programs that a coder draws in one run


class Team(Struct, frozen=True, forbid_unknown_fields=True):
    name: Annotated[str, Meta(min_length=1, max_length=60)]
    agents: Annotated[tuple[Agent, ...], Meta(min_length=1, max_length=20)]
    description: str = ""
    policy: PolicyName = "round-robin"
    termination: AnyTermination = MaxTurns(12)
    selector_prompt: str = "You are the selector of a group chat. You choose who speaks next."
    format: Literal[1] = 1

    def __post_init__(self) -> None:
        if not self.agents:
            raise InputError("A team needs at least one agent.")
        taken = {USER, SELECTOR.casefold()}
        for name in self.names:
            if name.casefold() in taken:
                raise InputError(f"The agent name {name!r} is reserved or used twice.")
            taken.add(name.casefold())
        for condition in self.termination.conditions():
            if isinstance(condition, Approved) and not self.with_role("reviewer"):
                raise InputError("The termination Approved needs an agent with the role reviewer.")
            if unknown := set(getattr(condition, "sources", ())) - {USER, *self.names}:
                raise InputError(f"A termination names {min(unknown)!r}, who is not in the team.")

    @property
    def names(self) -> list[str]:
        return [agent.name for agent in self.agents]

    def agent(self, name: str) -> Agent:
        if name == SELECTOR:
            sampling = Sampling(temperature=0, max_tokens=64)
            return Agent(SELECTOR, self.selector_prompt, model=self.agents[0].model, sampling=sampling)
        return self.agents[self.names.index(name)]

    def with_role(self, role: Role) -> Agent | None:
        return next((agent for agent in self.agents if agent.role == role), None)

    def replace(self, **changes: Any) -> "Team":
        """A validated copy with some fields changed."""
        return _validated(json.loads(msgspec.json.encode(msgspec.structs.asdict(self) | changes)), self.name)


def preset_names() -> list[str]:
    """The default first."""
    return sorted(
        (path.stem for path in PRESETS.glob("*.json")), key=lambda name: (name != DEFAULT_TEAM, name)
    )


@cache
def preset(name: str) -> Team:
    if name not in preset_names():
        raise InputError(f"Unknown team {name!r}. The presets are: {', '.join(preset_names())}.")
    return read_team(name, (PRESETS / f"{name}.json").read_bytes())


def read_team(name: str, data: bytes) -> Team:
    try:
        document = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise InputError(f"Team {name} is not valid JSON: {error}") from error
    return _validated(document, name)


def _validated(document: object, name: str) -> Team:
    try:
        team = msgspec.convert(document, Team)  # first, because its errors see inside tagged unions
        _validator().validate(document)
    except msgspec.ValidationError as error:
        raise InputError(f"Team {name}: {error}") from error
    except jsonschema.ValidationError as error:
        raise InputError(f"Team {name}: {error.message} - at `{error.json_path}`") from error
    return team


@cache
def _validator() -> jsonschema.Draft202012Validator:
    return jsonschema.Draft202012Validator(msgspec.json.schema(Team))
