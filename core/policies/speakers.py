"""Who speaks next."""

from typing import Literal

from ..errors import GreenroomError
from ..log.events import Ask, Question, Step, Stopped, Turn
from ..log.run import Run
from ..log.team import SELECTOR
from ..models.structured import object_schema
from ..phrases import phrase
from ..text import bullets
from .breaker import breaker
from .picking import picked, state_of_work

END = "End the run"


def round_robin(run: Run) -> Step:
    return [Turn(run.turn_key(), in_order(run)[0])]


def selector(run: Run) -> Step:
    return select(run, _eligible(run), "task" if run.authors else "chat")


def select(run: Run, eligible: list[str], sees: Literal["task", "chat"]) -> Step:
    """Have the model choose the speaker. If it names no one eligible agent, the first of them speaks."""
    key = run.turn_key()
    if len(eligible) == 1:
        return [Turn(key, eligible[0], "rule")]
    answer = run.answers.get(f"{key}/speaker")
    if answer is None:
        roster = bullets(f"{name}: {run.team.agent(name).description}" for name in eligible)
        brief = run.prompt("speakers.select", state=state_of_work(run), roster=roster).strip()
        schema = object_schema(speaker={"type": "string", "enum": eligible})
        label = phrase("doing.choosing_speaker")
        return [Ask(f"{key}/speaker", SELECTOR, label=label, brief=brief, sees=sees, schema=schema)]
    picks, _ = picked(answer.text, "speaker", run.team.names)
    if len(picks) == 1 and picks[0] in eligible:
        return [Turn(key, picks[0], "selector")]
    return [Turn(key, eligible[0], "fallback")]


def manual(run: Run) -> Step:
    key = run.turn_key()
    choice = run.choices.get(f"{key}/speaker")
    if choice is None:
        question = Question(f"{key}/speaker", phrase("speakers.who_speaks_next"), (*run.team.names, END))
        return [Stopped(phrase("stop.waits_for_speaker"), "waiting", question=question)]
    return [Stopped(phrase("stop.user_ended")) if choice == END else Turn(key, choice, "manual")]


def custom(run: Run) -> Step:
    """Have a program's own function name the speaker, or end the run by returning None."""
    function = str(run.team.speaker)
    choice = run.consult(function)
    if choice is None:
        return [Stopped(phrase("stop.no_further_speaker", function=function))]
    if choice not in run.team.names:
        raise GreenroomError(f"The function {function} chose {choice!r}, who is not in the team.")
    return [Turn(run.turn_key(), str(choice))]


def answer_user(run: Run) -> Step:
    """Open a turn for whom the user addressed, or else the lead. A turn aside does not change the work."""
    team, to = run.team, run.inbox[0].to
    scripted = run.registry.policies.traits(team.policy).scripted
    if team.policy in ("handoff", "swarm", "flow"):
        lead = run.last_speaker or team.names[0]
    elif scripted:
        lead = team.tasks[-1].agent if team.tasks else (team.planner or team.agents[0]).name
    else:
        lead = (run.authors or in_order(run))[0]
    agent = to if to and to in team.names else lead
    takes_floor = agent == lead or team.policy == "swarm"
    aside = not takes_floor or scripted or team.policy == "flow"
    return [Turn(run.turn_key(), agent, "user", aside)]


def in_order(run: Run) -> list[str]:
    """Return the agents whose breaker is not open, starting after the last speaker."""
    names = run.team.names
    start = names.index(run.last_speaker) + 1 if run.last_speaker else 0
    order = names[start:] + names[:start]
    return [name for name in order if breaker(run, name) != "open"] or order


def _eligible(run: Run) -> list[str]:
    """Return who may speak next: nobody twice running, and each once on each of an author's versions."""
    barred = None if run.team.selector_repeats else run.last_speaker
    others = [name for name in in_order(run) if name != barred] or run.team.names
    if not run.authors:
        return others
    author = run.authors[0]
    if run.last_speaker is None:
        return [author]
    unheard = [name for name in others if name != author and name not in run.since_progress]
    needs_work = run.state.standing.failing or run.verdict == "revise"
    # The author waits until everyone has been heard once, so that no run ends with a silent agent.
    if needs_work and len(run.said) == len(run.team.agents):
        return [name for name in others if name in unheard or name == author] or others
    return unheard or [author]
