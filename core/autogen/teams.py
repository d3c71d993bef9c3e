"""A group chat as a team."""

import re
from typing import Any

from ..log.team import Agent, Team
from ..log.terminations import MOST_TURNS, AnyTermination, First, MaxTurns
from ..phrases import english, phrase
from ..text import gist
from .agents import Names, agent_of, in_team, model_of, names_of, note_context
from .conditions import condition_of
from .fields import Component, Count, Object, Prose
from .graphs import flow_of

POLICIES: dict[str, str] = {
    "RoundRobinGroupChat": "round-robin",
    "SelectorGroupChat": "selector",
    "Swarm": "swarm",
    "GraphFlow": "flow",
}


def import_team(document: Object) -> Team:
    team = Component(document)
    team.require_kind(*POLICIES)
    policy, participants = POLICIES[team.kind], team.components("participants")
    names = names_of(team, participants)
    agents = [agent_of(name, part, names) for name, part in zip(names.values(), participants, strict=True)]
    particular: dict[str, Any] = {}
    if policy == "selector":
        particular = _selector(team, agents)
    elif policy == "flow":
        particular = {"flow": flow_of(team, names)}
    elif policy == "swarm" and not agents[0].transfers:
        raise team.fault("participants[0].config.handoffs", "A swarm's first participant needs a handoff")
    termination = _termination(team, names, agents)
    if termination is None and policy != "flow":
        team.note("autogen.no_termination")
    # Studio keeps a team's name in its label.
    titles = team.take("name", str, ""), team.envelope.take("label", str, "")
    name = gist(next((title for title in titles if title.strip() and title != team.kind), team.kind), 60)
    description = team.take("description", Prose) or team.envelope.take("description", Prose, "")
    team.ignore("emit_team_events", "model_client_streaming")
    team.note_unread("The team")
    notes = tuple(english(phrase("autogen.note", note=note)) for note in dict.fromkeys(team.notes))
    # Left without a model, an agent would have the default one loaded for it alone.
    model = next((agent.model for agent in agents if agent.model), None)
    members = tuple(in_team(agent, names, model) for agent in agents)
    return Team(name, members, description, policy, termination or MOST_TURNS, notes=notes, **particular)


def _termination(team: Component, names: Names, agents: list[Agent]) -> AnyTermination | None:
    given, turns = team.optional("termination_condition"), team.take("max_turns", Count)
    handoffs = [transfer for agent in agents for transfer in agent.transfers]
    condition = condition_of(given, names, handoffs) if given else None
    if turns is None:
        return condition
    return First((condition, MaxTurns(turns))) if condition else MaxTurns(turns)


def _selector(team: Component, agents: list[Agent]) -> dict[str, Any]:
    model = model_of(team.component("model_client"))
    note_context(team, "The selector")
    if team.take("max_selector_attempts", Count, 1) > 1:
        team.note("autogen.selector_asked_once")
    settings = {"selector_model": model, "selector_repeats": team.take("allow_repeated_speaker", bool, False)}
    prompt = _filled(team.take("selector_prompt", Prose, ""), agents)
    return settings | ({"selector_prompt": prompt} if prompt else {})


def _filled(template: str, agents: list[Agent]) -> str:
    """Fill in a selector's prompt, without `str.format`, which would let a file reach into objects."""
    words = {
        "{roles}": "\n".join(f"{agent.name}: {agent.description}" for agent in agents),
        "{participants}": "the candidates listed at the end",
        "{history}": "(The conversation comes after these instructions.)",
        "{{": "{",
        "}}": "}",
    }
    return re.sub("|".join(map(re.escape, words)), lambda found: words[found[0]], template).strip()
