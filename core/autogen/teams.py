"""A group chat as a team."""

import re
from typing import Any

from ..log.team import Team
from ..log.terminations import MOST_TURNS, AnyTermination, First, MaxTurns
from ..phrases import english, phrase
from ..text import gist
from .agents import Cast, context_notes
from .clients import model_of
from .conditions import Conditions
from .fields import Component, Count, Object, Prose
from .graphs import flow_of

POLICIES: dict[str, str] = {
    "RoundRobinGroupChat": "round-robin",
    "SelectorGroupChat": "selector",
    "Swarm": "swarm",
    "GraphFlow": "flow",
}
UNLIMITED = phrase("autogen.no_termination")


def import_team(document: Object) -> Team:
    team = Component(document, "$")
    if team.kind not in POLICIES:
        raise team.refusal(POLICIES)
    policy = POLICIES[team.kind]
    notes: list[str] = []
    cast = Cast(team, notes)
    particular: dict[str, Any] = {}
    if policy == "selector":
        particular = _selector(team, cast, notes)
    elif policy == "flow":
        particular = {"flow": flow_of(team, cast.names, notes)}
    elif policy == "swarm" and not cast.agents[0].transfers:
        raise team.fault("participants[0].config.handoffs", "A swarm's first participant needs a handoff")
    termination = _termination(team, cast, notes)
    if termination is None and policy != "flow":
        notes.append(UNLIMITED)
    # Studio keeps a team's name in its label.
    names = team.take("name", str, ""), team.envelope.take("label", str, "")
    name = next((name for name in names if name.strip() and name != team.kind), team.kind)
    description = team.take("description", Prose) or team.envelope.take("description", Prose, "")
    team.ignore("emit_team_events", "model_client_streaming")
    notes += team.left_out("The team")
    return Team(
        gist(name, 60),
        cast.agents,
        description,
        policy,
        termination or MOST_TURNS,
        notes=tuple(english(phrase("autogen.note", note=note)) for note in dict.fromkeys(notes)),
        **particular,
    )


def _termination(team: Component, cast: Cast, notes: list[str]) -> AnyTermination | None:
    given, turns = team.optional("termination_condition"), team.take("max_turns", Count)
    condition = Conditions(cast, notes).read(given) if given else None
    if turns is None:
        return condition
    return First((condition, MaxTurns(turns))) if condition else MaxTurns(turns)


def _selector(team: Component, cast: Cast, notes: list[str]) -> dict[str, Any]:
    client = team.component("model_client")
    model = model_of(client, notes)
    notes += client.left_out("The selector's model") + context_notes(team, "The selector")
    if team.take("max_selector_attempts", Count, 1) > 1:
        notes.append(phrase("autogen.selector_asked_once"))
    settings = {"selector_model": model, "selector_repeats": team.take("allow_repeated_speaker", bool, False)}
    prompt = _filled(team.take("selector_prompt", Prose, ""), cast)
    return settings | ({"selector_prompt": prompt} if prompt else {})


def _filled(template: str, cast: Cast) -> str:
    """Fill in a selector's prompt, without `str.format`, which would let a file reach into objects."""
    words = {
        "{roles}": "\n".join(f"{agent.name}: {agent.description}" for agent in cast.agents),
        "{participants}": "the candidates listed at the end",
        "{history}": "(The conversation comes after these instructions.)",
        "{{": "{",
        "}}": "}",
    }
    return re.sub("|".join(map(re.escape, words)), lambda found: words[found[0]], template).strip()
