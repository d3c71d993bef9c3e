"""Routing: the task goes to the cheapest preset or agent that has the capability."""

from msgspec.structs import replace

from ..log import terminations as when
from ..log.events import Ask, Routed, Step
from ..log.limits import hard_limits
from ..log.run import Run
from ..log.team import SELECTOR, Route, Team
from ..models.base import Sampling
from ..models.structured import object_schema
from ..phrases import phrase, word
from ..text import bullets, gist
from .picking import picked

KEY = "route"


def route(run: Run) -> Step:
    checks = run.state.standing.checks
    for way in run.team.routes:
        if 0 < way.min_checks <= checks:
            return _take(run, way, phrase("route.by_checks", count=checks, s="s" if checks > 1 else ""))
    ways = {way.capability: way for way in run.team.routes if not way.min_checks}
    answer = run.answers.get(KEY)
    if answer is None:
        return [_ask(run, list(ways))]
    picks, reason = picked(answer.text, "kind", ways, why="reason")
    if not picks:
        return _take(run, next(iter(ways.values())), phrase("route.model_named_no_capability"))
    way = next(way for capability, way in ways.items() if capability in picks)
    return _take(run, way, phrase("route.model_chose", reason=f" {gist(reason, 300)}".rstrip()))


def _ask(run: Run, capabilities: list[str]) -> Ask:
    brief = run.prompt("route.choose", kinds=bullets(capabilities))
    schema = object_schema(
        kind={"type": "string", "enum": capabilities}, reason={"type": "string", "maxLength": 200}
    )
    sampling = Sampling(temperature=0, max_tokens=200)
    return Ask(KEY, SELECTOR, label=phrase("doing.routing"), brief=brief, schema=schema, sampling=sampling)


def _take(run: Run, way: Route, reason: str) -> Step:
    """Hand the run to the route's team, under the router's limits, filters, verifier and prompts."""
    router = run.team
    if way.to in router.names:
        agent = replace(router.agent(way.to), handoffs=())
        team = Team(agent.name, (agent,), termination=when.SourceMatch((agent.name,)))
    else:
        team = next(team for team in run.started.routes if team.name == way.to)
    own = set(team.termination.conditions())
    limits = [part for part in hard_limits(router) if part not in own]
    team = replace(
        team,
        termination=when.Or((team.termination, *limits)),
        input_filters=router.input_filters,
        output_filters=router.output_filters,
        verifier=router.verifier,
        prompts=router.prompts,
    )
    return [Routed(team, phrase("route.cheapest_choice", capability=word(way.capability), reason=reason))]
