"""Plan and execute: a model writes the subtasks, and plans the rest again when one fails."""

from typing import Any

from ..errors import InputError
from ..log.events import Answered, Ask, Said, Step, Stopped, Turn
from ..log.graphs import Subtask, check_subtasks
from ..log.run import Run
from ..log.team import Agent
from ..models.base import Schema
from ..models.structured import object_schema, parse_answer
from ..phrases import phrase
from ..text import bullets, gist
from .graph import COMPLETE, start_ready
from .roles.public_message import post, say
from .roles.tool_loop import act

PLANS = 3
STEPS = 4  # asked for; a server that ignores the schema may give up to MAX_STEPS
MAX_STEPS = 12
REVIEW, MERGE = "review", "answer"
TEXT = {"type": "string", "maxLength": 200}


def planned(run: Run) -> Step:
    crew, planner = run.crew, run.team.planner
    broken = any(subtask.name not in (REVIEW, MERGE) for subtask in crew.failed)
    if planner and (not crew.plans or (broken and crew.plans < PLANS)):
        return [Turn(run.turn_key(), planner.name, method="plan")]
    return start_ready(run) or [Stopped(COMPLETE)]


def plan_turn(run: Run, turn: Turn) -> Step:
    planner = run.team.agent(turn.agent)
    workers = [agent for agent in run.team.agents if agent is not planner] or [planner]
    done = [subtask.name for subtask in run.crew.done]
    first = 1 + max((int(name) for name in run.crew.subtasks if name.isdigit()), default=0)
    answer = act(run, turn, _ask(run, turn, workers, done, first))
    if not isinstance(answer, Answered):
        return answer
    notes: tuple[str, ...] = ()
    try:
        steps = _read(answer.text, workers, run, first)
    except InputError as fault:
        steps = [_step(first, workers[0].name, run.prompt("plan.fallback_step"), done)]
        notes = (phrase("plan.unusable", fault=fault),)
    authors = run.authors if run.state.standing.checks else []
    if authors and not any(step.agent == authors[0] for step in (*run.crew.done, *steps)):
        needs = [step.name for step in steps]
        steps.append(_step(first + len(steps), authors[0], run.prompt("plan.checked_step"), needs))
        notes += (phrase("plan.coding_step_added"),)
    return post(turn, "\n".join(map(_line, steps)), plan=_with_ending(run, steps, done, planner), notes=notes)


def oversee_turn(run: Run, turn: Turn) -> Step:
    """Have a manager accept the work, or send one step back. It may do so once in a run."""
    names = [subtask.name for subtask in run.crew.done]
    schema = object_schema(
        assessment={"type": "string", "maxLength": 400},
        redo={"type": "string", "enum": ["nothing", *names]},
    )
    brief, subject = run.prompt("plan.oversee"), run.state.standing.subject
    ask = turn.ask("review", phrase("doing.reviewing"), brief, detail=subject, schema=schema)
    answer = act(run, turn, ask)
    if not isinstance(answer, Answered):
        return answer
    review = parse_answer(answer.text, schema)
    if review is None:
        return say(run, turn, answer, notes=(phrase("plan.nothing_to_redo"),))
    text = review["assessment"] or phrase("speech.reviewed")
    if review["redo"] == "nothing":
        return say(run, turn, answer, text=text, verdict="approve")
    if any(said.sends_back for said in run.messages):
        note = phrase("plan.still_lacking", number=review["redo"])
        return say(run, turn, answer, text=text, verdict="revise", notes=(note,))
    return say(run, turn, answer, text=text, verdict="revise", sends_back=review["redo"])


def _step(number: int, agent: str, brief: str, needs: list[str]) -> Subtask:
    return Subtask(str(number), agent, brief, tuple(needs), retries=0, on_failure="skip")


def _line(step: Subtask) -> str:
    after = f" (after {', '.join(map(str, step.needs))})" if step.needs else ""
    return f"{step.name}. {step.agent}: {step.brief}{after}"


def _with_ending(run: Run, steps: list[Subtask], done: list[str], planner: Agent) -> tuple[Subtask, ...]:
    """Add the last steps of a plan: a manager's review, and the merged answer."""
    names = (*done, *(step.name for step in steps))
    brief = run.prompt("plan.merge_step")
    if planner.role != "manager":
        return *steps, Subtask(MERGE, planner.name, brief, names)
    review = Subtask(
        REVIEW, planner.name, run.prompt("plan.review_step"), names, method="oversee", on_failure="skip"
    )
    return *steps, review, Subtask(MERGE, planner.name, brief, (*names, REVIEW))


def _ask(run: Run, turn: Turn, workers: list[Agent], done: list[str], first: int) -> Ask:
    history = "\n".join(_outcome(run, name, said) for name, said in run.crew.settled.items())
    roster = bullets(f"{agent.name}: {agent.description}" for agent in workers)
    brief = run.prompt("plan.again" if history else "plan.first", history=history, roster=roster, first=first)
    numbers = range(first, first + STEPS)
    # Each step may need only earlier ones, so a constrained model cannot write a cycle.
    shapes = [_shape(workers, [*map(int, done), *range(first, number)], number) for number in numbers]
    any_step = _shape(workers)
    steps = {"type": "array", "prefixItems": shapes, "items": any_step, "minItems": 1, "maxItems": STEPS}
    return turn.ask("plan", phrase("doing.planning"), brief, schema=object_schema(steps=steps))


def _outcome(run: Run, step: str, said: Said) -> str:
    name = "plan.step_failed" if said.failure else "plan.step_done"
    outcome = said.failure or gist(said.text, 300)
    return run.prompt(name, step=step, brief=run.crew.subtasks[step].brief, outcome=outcome)


def _shape(workers: list[Agent], earlier: list[int] | None = None, number: int | None = None) -> Schema:
    needs: Schema = {"type": "array", "items": {"type": "integer"}}
    if earlier is not None:
        needs |= {"maxItems": len(earlier), "items": {"type": "integer", "enum": earlier or [0]}}
    return object_schema(
        step={"type": "integer"} | ({"const": number} if number else {}),
        do=TEXT | {"minLength": 8},
        agent={"type": "string", "enum": [agent.name for agent in workers]},
        needs=needs,
    )


def _read(reply: str, workers: list[Agent], run: Run, first: int) -> list[Subtask]:
    plan = parse_answer(reply, object_schema(steps={"type": "array", "items": {"type": "object"}}))
    if not plan or not 0 < len(plan["steps"]) <= MAX_STEPS:
        raise InputError(phrase("plan.not_a_list", limit=MAX_STEPS))
    given: list[dict[str, Any]] = plan["steps"]
    agents = {agent.name.casefold(): agent.name for agent in workers}
    # A model may count from 1 again, or give its steps names.
    numbers = {str(step.get("step", number)): str(number) for number, step in enumerate(given, first)}
    steps = []
    for number, step in enumerate(given, first):
        needs, do, agent = step.get("needs") or [], step.get("do"), gist(str(step.get("agent")), 60)
        if not (isinstance(do, str) and do.strip() and isinstance(needs, list)):
            raise InputError(phrase("plan.incomplete_step", number=number))
        needs = list(dict.fromkeys(numbers.get(str(need), gist(str(need), 60)) for need in needs))
        steps.append(_step(number, agents.get(agent.casefold(), agent), gist(do, 1000), needs))
    check_subtasks([*run.crew.done, *steps], list(agents.values()))
    return steps
