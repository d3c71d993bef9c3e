"""What a team needs from outside its file: looked up, and checked against what the operator offers."""

from collections.abc import Container, Iterable, Iterator

from msgspec.structs import replace

from ..errors import FieldError, InputError
from ..log.registry import Registry
from ..log.team import Agent, Team
from ..log.terminations import MOST_TURNS, AnyTermination, Approved, Combination, Functional, FunctionCall
from ..phrases import english, phrase, sentences, word
from ..teams.files import preset, preset_names
from ..text import gist
from ..tools.base import ToolSpec, tools_for
from ..tools.toolbox import Toolbox
from .resources import Resources


def routes_of(team: Team) -> tuple[Team, ...]:
    """Return the presets to which the team may hand a task."""
    if unknown := {route.to for route in team.routes} - {*team.names, *preset_names()}:
        raise FieldError("routes", phrase("team.unknown_route", name=min(unknown)))
    teams = tuple(preset(route.to) for route in team.routes if route.to not in team.names)
    if router := next((other for other in teams if other.routes), None):
        raise FieldError("routes", phrase("team.route_to_router", name=router.name))
    return teams


def tools_of(teams: Iterable[Team], toolbox: Toolbox) -> tuple[ToolSpec, ...]:
    """Return the tools that the teams' agents name, without those that are switched off."""
    specs: dict[str, ToolSpec] = {}
    for agent in (agent for team in teams for agent in team.agents):
        if unknown := [name for name in agent.tools if name not in toolbox.names]:
            lack = phrase("team.unknown_tool", name=unknown[0], tools=", ".join(toolbox.names))
            raise InputError(sentences(lack, *toolbox.notices))
        specs |= {spec.name: spec for spec in tools_for(agent.tools, toolbox.specs)}
    for spec in specs.values():
        if spec.alternative not in (None, *toolbox.names):
            raise InputError(f"The alternative of {spec.name}, {spec.alternative!r}, is not a tool.")
    return tuple(specs.values())


def check_parts(team: Team, registry: Registry) -> None:
    """Raise InputError unless the registry has all that the team names, and those parts suit the team."""
    parts = {each.kind: each for each in (registry.policies, registry.roles, registry.verifiers)}
    for field, kind, name in _needs(team):
        if kind in parts and name.casefold() not in parts[kind]:
            raise FieldError(field, parts[kind].no_such(name))
        if kind == "function" and name not in registry.functions:
            advice = "Give it to Greenroom(functions=[...]) in Python."
            raise InputError(f"The team uses the function {name!r}. {advice}")
    _check_traits(team, registry)
    for name, text in team.prompts.items():
        registry.prompts.check_override(name, text)


class Offer:
    """The models, tools and functions that the operator lets a visitor's team use."""

    def __init__(self, resources: Resources) -> None:
        self.models = resources.model_menu
        self.tools = resources.toolbox.names
        self.registry = resources.registry

    def check(self, team: Team) -> None:
        for field, kind, name in self._lacks(team):
            raise FieldError(field, not_offered(kind, name))
        check_parts(team, self.registry)

    def has(self, teams: Iterable[Team]) -> bool:
        try:
            for team in teams:
                self.check(team.replace())
        except InputError:
            return False
        return True

    def fitted(self, team: Team) -> Team:
        """Return the team without what is not offered, and with a note for each such thing."""
        notes, functions = [], self.registry.functions
        for _, kind, name in self._lacks(team):
            remedy = phrase("offer.default_stands_in") if kind == "model" else phrase("offer.left_out")
            notes.append(sentences(not_offered(kind, name), remedy))
        if not notes:
            return team
        if team.speaker and team.speaker not in functions:
            team = replace(team, speaker=None, policy="round-robin")
            notes.append(phrase("offer.round_robin_stands_in"))
        if (termination := self._pruned(team.termination)) is None:
            notes.append(phrase("offer.no_termination"))
        return replace(
            team,
            agents=tuple(map(self._fitted_agent, team.agents)),
            selector_model=self._model(team.selector_model),
            termination=termination or MOST_TURNS,
            input_filters=tuple(name for name in team.input_filters if name in functions),
            output_filters=tuple(name for name in team.output_filters if name in functions),
            notes=tuple(dict.fromkeys([*team.notes, *map(english, notes)])),
        )

    def _lacks(self, team: Team) -> Iterator[tuple[str, str, str]]:
        offered: dict[str, Container[str]]
        offered = {"model": self.models, "tool": self.tools, "function": self.registry.functions}
        for field, kind, name in _needs(team):
            if kind in offered and name not in offered[kind]:
                yield field, kind, name

    def _fitted_agent(self, agent: Agent) -> Agent:
        tools = tuple(name for name in agent.tools if name in self.tools)
        return replace(agent, model=self._model(agent.model), tools=tools)

    def _model(self, name: str | None) -> str | None:
        return name if name in self.models else None

    def _pruned(self, condition: AnyTermination) -> AnyTermination | None:
        match condition:
            case Combination(of=parts):
                kept = tuple(filter(None, map(self._pruned, parts)))
                return replace(condition, of=kept) if kept else None
            case Functional(function) if function not in self.registry.functions:
                return None
            case FunctionCall(tool) if tool not in self.tools:
                return None
        return condition


def not_offered(kind: str, name: str) -> str:
    return phrase("offer.not_offered", kind=word(kind), name=gist(name, 100))


def _needs(team: Team) -> Iterator[tuple[str, str, str]]:
    """Yield the field, kind and name of each thing that the team names and does not define."""
    yield "policy", "policy", team.policy
    for index, agent in enumerate(team.agents):
        yield f"agents[{index}].role", "role", agent.role
        yield from ((f"agents[{index}].tools", "tool", tool) for tool in agent.tools)
        if agent.model is not None:
            yield f"agents[{index}].model", "model", agent.model
    yield from (("tasks", "role", task.method) for task in team.tasks if task.method != "role")
    for field, kind in ("verifier", "verifier"), ("selector_model", "model"), ("speaker", "function"):
        if name := getattr(team, field):
            yield field, kind, name
    for field in "input_filters", "output_filters":
        yield from ((field, "function", name) for name in getattr(team, field))
    for field, condition in team.termination.with_fields():
        if isinstance(condition, Functional):
            yield field, "function", condition.function


def _check_traits(team: Team, registry: Registry) -> None:
    has_judge = any(registry.roles.traits(agent.role).judges for agent in team.agents)
    for field, condition in team.termination.with_fields():
        if isinstance(condition, Approved) and not has_judge:
            raise FieldError(field, phrase("team.approved_needs_judge"))
    policy = registry.policies.traits(team.policy)
    if policy.team_size not in (None, len(team.agents)):
        what = phrase("team.agent_count", count=policy.team_size)
        raise FieldError("policy", phrase("team.policy_needs", policy=team.policy, what=what))
    if policy.scripted or team.policy in ("handoff", "route"):
        for index, agent in enumerate(team.agents):
            if agent.transfers or agent.role == "human":
                problem = phrase("team.policy_allows_neither", policy=team.policy, field="`transfers`")
                raise FieldError(f"agents[{index}].{'transfers' if agent.transfers else 'role'}", problem)
