"""Registers the policies and roles that need no code."""

from ..log.prompts import prompts_beside
from ..log.registry import Registry
from ..phrases import phrase
from .breaker import rest_turn
from .graph import graph
from .handoff import handoff
from .picking import human_turn
from .plan import oversee_turn, plan_turn, planned
from .roles.plain import plain_turn, transfer_turn
from .roles.research import research_turn
from .route import route
from .speakers import custom, manual, round_robin, selector


def policies_plugin(registry: Registry) -> None:
    registry.prompts |= prompts_beside(__file__)
    policy, role = registry.policies.add, registry.roles.add
    policy("round-robin", round_robin, phrase("editor.round_robin"))
    policy("selector", selector, phrase("editor.selector"))
    policy("manual", manual, phrase("editor.manual"))
    policy("handoff", handoff, phrase("editor.handoff"))
    policy("swarm", handoff, phrase("editor.swarm"))
    policy("plan", planned, phrase("editor.plan"), scripted=True)
    policy("graph", graph, phrase("editor.graph"), scripted=True)
    policy("flow", graph, phrase("editor.flow"))
    policy("route", route, phrase("editor.route"))
    policy("custom", custom, phrase("editor.custom"))
    role("plain", transfer_turn, phrase("editor.plain"))
    role("planner", plain_turn, phrase("editor.planner"))
    role("manager", plain_turn, phrase("editor.manager"))
    role("human", human_turn, phrase("editor.human"), comments=True)
    role("research", research_turn, None)
    role("plan", plan_turn, None, comments=True)
    role("oversee", oversee_turn, None, comments=True)
    role("rest", rest_turn, None, comments=True)
