"""Agents and teams: data, read from one JSON document."""

import json
import re
from functools import partial
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import force_setattr

from ..errors import FieldError, InputError
from ..models.base import Sampling
from ..phrases import english, phrase
from ..shape_errors import in_plain_words
from .graphs import Flow, Subtask, check_subtasks
from .terminations import AnyTermination, FunctionCall, Handoff, MaxTurns, TextMessage

USER = "user"
SELECTOR = "Selector"
MAX_CONDITIONS = 500
MAX_DEPTH = 100  # of conditions inside conditions, which are tested by recursion

Name = Annotated[str, Meta(min_length=1, max_length=60)]
Template = Annotated[str, Meta(max_length=20_000)]


class Transfer(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A handoff that the model makes by calling a tool without arguments."""

    target: str
    tool: Annotated[str, Meta(min_length=1, max_length=100)]
    description: str = ""
    message: str = ""  # added to what the agent says

    @property
    def announcement(self) -> str:
        """The whole message when the agent says nothing else."""
        usual = f"Transferred to {self.target}, adopting the role of {self.target} immediately."
        return self.message or usual


class Agent(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    name: Name
    prompt: Annotated[str, Meta(min_length=1, max_length=20_000)]
    description: str = ""  # what the selector knows about it
    role: Name = "plain"
    model: str | None = None
    sampling: Sampling = Sampling()
    drafts: Annotated[int, Meta(ge=1, le=64)] = 1  # the most programs that a coder draws in one run
    tools: tuple[str, ...] = ()
    max_steps: Annotated[int, Meta(ge=1, le=1000)] | None = None  # the most tool calls in one turn
    handoffs: tuple[str, ...] = ()
    transfers: tuple[Transfer, ...] = ()
    approve: tuple[str, ...] = ()  # the tools that it may call only with the user's approval

    def __post_init__(self) -> None:
        force_setattr(self, "role", self.role.casefold())


class Route(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    to: str  # a preset, or one of the team's agents
    capability: Annotated[str, Meta(min_length=1, max_length=200)]
    min_checks: Annotated[int, Meta(ge=0)] = 0  # with this many checks it is taken by rule, and never else


class Team(Struct, frozen=True, forbid_unknown_fields=True):
    name: Name
    agents: Annotated[tuple[Agent, ...], Meta(min_length=1, max_length=20)]
    description: str = ""
    policy: Name = "round-robin"
    termination: AnyTermination = MaxTurns(12)
    selector_prompt: str = "You are the selector of a group chat. You choose who speaks next."
    speaker: str | None = None  # the function that picks speakers under the policy "custom"
    tasks: Annotated[tuple[Subtask, ...], Meta(max_length=100)] = ()
    routes: tuple[Route, ...] = ()  # the cheapest first
    input_filters: tuple[str, ...] = ("credentials",)  # on what the user, tools and memory bring in
    output_filters: tuple[str, ...] = ("keys",)  # on what a model writes, and so on its queries
    selector_model: str | None = None  # by default, the first agent's
    selector_repeats: bool = False  # it may pick whoever spoke last
    flow: Flow | None = None
    notes: tuple[str, ...] = ()  # shown when a run starts, such as what an import left out
    format: Literal[1] = 1
    verifier: str = ""  # a plugin's, in place of the built-in one
    prompts: dict[str, Template] = {}  # in place of the built-in ones

    def __post_init__(self) -> None:
        force_setattr(self, "policy", self.policy.casefold())
        if not self.agents:
            raise InputError(phrase("team.no_agents"))
        self._check_names()
        self._check_references()
        self._check_termination()
        self._check_policy()

    def _check_names(self) -> None:
        taken = {USER, SELECTOR.casefold()}
        for index, name in enumerate(self.names):
            field = f"agents[{index}].name"
            if name.strip().splitlines() != [name]:
                raise FieldError(field, phrase("team.odd_agent_name", name=name))
            if name.casefold() in taken:
                raise FieldError(field, phrase("team.agent_name_taken", name=name))
            taken.add(name.casefold())

    def _check_references(self) -> None:
        for index, agent in enumerate(self.agents):
            targets = {"handoffs": agent.handoffs, "transfers": [each.target for each in agent.transfers]}
            for field, names in targets.items():
                if unknown := set(names) - {USER, *self.names}:
                    problem = phrase("team.handoff_to_stranger", agent=agent.name, name=min(unknown))
                    raise FieldError(f"agents[{index}].{field}", problem)
            if agent.transfers and agent.role != "plain":
                problem = phrase(
                    "team.field_for_plain", field="`transfers`", agent=agent.name, role=agent.role
                )
                raise FieldError(f"agents[{index}].transfers", problem)
        if self.flow and (unknown := self.flow.names - set(self.names)):
            raise FieldError("flow", phrase("team.flow_names_stranger", name=min(unknown)))
        try:
            check_subtasks(self.tasks, self.names)
        except InputError as error:
            raise FieldError("tasks", str(error)) from error

    def _check_termination(self) -> None:
        conditions = list(self.termination.with_fields())
        if len(conditions) > MAX_CONDITIONS:
            raise FieldError("termination", phrase("team.too_many_conditions", limit=MAX_CONDITIONS))
        tools = {tool for agent in self.agents for tool in agent.tools}
        for field, condition in conditions:
            named = getattr(condition, "sources", ())
            match condition:
                case FunctionCall(tool=tool) if tool not in tools:
                    raise FieldError(field, phrase("team.termination_names_unknown_tool", tool=tool))
                case Handoff(target=name) | TextMessage(source=str(name)):
                    named = [name]
            if unknown := set(named) - {USER, *self.names}:
                raise FieldError(field, phrase("team.termination_names_stranger", name=min(unknown)))

    def _check_policy(self) -> None:
        first, unruled = self.agents[0], any(not route.min_checks for route in self.routes)
        on_first = partial(phrase, "team.on_first_agent")
        needs = {  # by policy: the field at fault, what it should hold, and whether it does
            "handoff": ("agents[0].handoffs", on_first(field="`handoffs`"), first.handoffs),
            "swarm": ("agents[0].transfers", on_first(field="`transfers`"), first.transfers),
            "flow": ("flow", "`flow`", self.flow),
            "custom": ("speaker", "`speaker`, the name of a function", self.speaker),
            "graph": ("tasks", "`tasks`", self.tasks),
            "plan": ("policy", phrase("team.a_planner"), self.planner),
            "route": ("routes", "a route without `min_checks`", unruled),
        }
        field, what, has_it = needs.get(self.policy, ("", "", True))
        if not has_it:
            raise FieldError(field, phrase("team.policy_needs", policy=self.policy, what=what))
        for field, policy in ("speaker", "custom"), ("tasks", "graph"), ("routes", "route"), ("flow", "flow"):
            if getattr(self, field) and self.policy != policy:
                problem = phrase("team.field_for_policy", field=f"`{field}`", policy=policy, own=self.policy)
                raise FieldError(field, problem)

    @property
    def planner(self) -> Agent | None:
        return self.with_role("manager") or self.with_role("planner")

    @property
    def names(self) -> list[str]:
        return [agent.name for agent in self.agents]

    @property
    def models(self) -> set[str | None]:
        selects = self.policy in ("selector", "route")
        return {self.agent(name).model for name in (*self.names, *[SELECTOR] * selects)}

    def agent(self, name: str) -> Agent:
        if name == SELECTOR:
            longest = max(len(each.encode()) for each in self.names)  # at worst, each byte is a token
            sampling = Sampling(temperature=0, max_tokens=max(64, longest + 16))
            model = self.selector_model or self.agents[0].model
            return Agent(SELECTOR, self.selector_prompt, model=model, sampling=sampling)
        return self.agents[self.names.index(name)]

    def with_role(self, role: str) -> Agent | None:
        return next((agent for agent in self.agents if agent.role == role), None)

    def replace(self, **changes: Any) -> "Team":
        """Return a validated copy with some fields changed."""
        document = msgspec.json.encode(msgspec.structs.asdict(self) | changes, enc_hook=english)
        return validated(json.loads(document), self.name)


def validated(document: object, name: str) -> Team:
    """Return the team that a JSON document describes, or raise an InputError that names the fault."""
    too_deep = InputError(f"Team {name}: `termination` is nested too deeply.")
    try:
        team = msgspec.convert(document, Team)
    except RecursionError as error:
        raise too_deep from error
    except msgspec.ValidationError as error:
        problem, _, path = str(error).partition(" - at `$")
        missing = re.findall(r"^Object missing required field `(\w+)`", problem)
        field = ".".join([path.rstrip("`"), *missing]).lstrip(".")
        if isinstance(error.__cause__, FieldError):
            field = error.__cause__.field
        words = in_plain_words(error)
        if isinstance(error.__cause__, InputError):
            problem = str(error.__cause__)  # the same words, but with their id
            words = words if path else problem
        raise FieldError(field, problem, phrase("team.fault", name=name, error=words)) from error
    if any(field.count(".") > MAX_DEPTH for field, _ in team.termination.with_fields()):
        raise too_deep
    return team
