"""Whoever has spoken says who is next.

In a swarm an agent does so within its turn, by calling a transfer, and else keeps the floor. In a mesh
every turn ends in a second ask, so any role can take part.
"""

from ..log.events import Ask, HandedOff, Said, Step, Stopped, Turn
from ..log.run import Run
from ..log.team import USER
from ..models.structured import object_schema
from ..phrases import phrase
from ..prose import addressee
from ..text import bullets, gist
from .breaker import breaker
from .picking import picked, state_of_work, wait_for_user


def handoff(run: Run) -> Step:
    if run.last_speaker is None:
        return [Turn(run.turn_key(), run.team.names[0])]
    said = run.said[run.last_speaker]
    key = f"{said.key}/handoff"
    passed = HandedOff(key, said.source, said.to) if said.to else run.handoffs.get(key)
    if passed is None:
        is_swarm = run.team.agents[0].transfers
        return [Turn(run.turn_key(), said.source)] if is_swarm else _hand_off(run, said, key)
    if passed.target == USER:
        return wait_for_user(key, passed.message or phrase("handoff.handed_over", agent=said.source))
    brief = passed.message and run.prompt("handoff.received", agent=said.source, message=passed.message)
    return [Turn(run.turn_key(), passed.target, "handoff", brief=brief)]


def _hand_off(run: Run, said: Said, key: str) -> Step:
    edges = run.team.agent(said.source).handoffs
    targets = [name for name in edges if breaker(run, name) != "open"] or list(edges)
    if not targets:
        return [Stopped(phrase("stop.no_handoff", agent=said.source))]
    if target := targets[0] if len(targets) == 1 else addressee(said.text, targets):
        return [HandedOff(key, said.source, target)]
    answer = run.answers.get(key)
    if answer is None:
        return [_ask(run, said, key, targets)]
    picks, message = picked(answer.text, "to", [USER, *run.team.names], why="message")
    if len(picks) == 1 and picks[0] in targets:
        return [HandedOff(key, said.source, picks[0], gist(message, 600))]
    return [HandedOff(key, said.source, targets[0], fallback=True)]


def _ask(run: Run, said: Said, key: str, targets: list[str]) -> Ask:
    about = {agent.name: agent.description for agent in run.team.agents}
    about[USER] = run.prompt("handoff.user")
    roster = bullets(f"{name}: {about[name]}" for name in targets)
    brief = run.prompt("handoff.choose", state=state_of_work(run), roster=roster)
    schema = object_schema(
        to={"type": "string", "enum": targets}, message={"type": "string", "maxLength": 200}
    )
    return Ask(key, said.source, label=phrase("doing.handing_over"), brief=brief, sees="chat", schema=schema)
