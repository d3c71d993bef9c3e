"""What a team needs from outside its file, looked up before its run starts."""

from collections.abc import Iterable
from typing import Any

from ..errors import InputError
from ..log.field_errors import FieldError, placed
from ..log.registry import Parts, Registry
from ..log.team import Team
from ..log.terminations import Approved
from ..phrases import phrase, sentences
from ..teams.files import preset, preset_names
from ..tools.base import ToolSpec, tools_for
from ..tools.toolbox import Toolbox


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
    agents = [agent for team in teams for agent in team.agents]
    names = dict.fromkeys(name for agent in agents for name in agent.tools)
    known = toolbox.names
    if unknown := [name for name in names if name not in known]:
        lack = phrase("team.unknown_tool", name=unknown[0], tools=", ".join(known))
        raise InputError(sentences(lack, *toolbox.notices))
    specs = tuple(
        {spec.name: spec for agent in agents for spec in tools_for(agent.tools, toolbox.specs)}.values()
    )
    for spec in specs:
        if spec.alternative not in (None, *known):
            raise InputError(f"The alternative of {spec.name}, {spec.alternative!r}, is not a tool.")
    return specs


def check_parts(team: Team, registry: Registry) -> None:
    """Raise InputError unless the registry has all that the team names, and those parts suit the team."""
    named: list[tuple[str, Parts[Any], str]] = [
        ("policy", registry.policies, team.policy),
        *((f"agents[{index}].role", registry.roles, agent.role) for index, agent in enumerate(team.agents)),
        *(("tasks", registry.roles, task.method) for task in team.tasks if task.method != "role"),
        *([("verifier", registry.verifiers, team.verifier)] if team.verifier else []),
    ]
    for place, parts, name in named:
        if name.casefold() not in parts:
            raise FieldError(place, parts.no_such(name))
    _check_traits(team, registry)
    for name, text in team.prompts.items():
        registry.prompts.check_override(name, text)
    if missing := [name for name in team.functions if name not in registry.functions]:
        raise InputError(
            f"The team uses the function {missing[0]!r}. Give it to Greenroom(functions=[...]) in Python."
        )


def _check_traits(team: Team, registry: Registry) -> None:
    has_judge = any(registry.roles.traits(agent.role).judges for agent in team.agents)
    for field, condition in placed(team.termination):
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
