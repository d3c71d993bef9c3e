"""Reflexion: attempt, evaluate, reflect, and try again with the lessons."""

from msgspec.structs import replace

from ...log.events import Answered, Said, Step, Stopped, Turn
from ...phrases import phrase
from ...policies.roles.pairwise import in_both_orders, preferred
from ...policies.roles.public_message import post, say
from ...policies.roles.tool_loop import act
from ...text import bullets, gist, paragraphs
from ..events import Posted, Subject, posted
from ..evidence import evidence
from ..state import CodingRun
from .drafts import HOT, editing_advice, writing

ATTEMPTS = 3
COMPARISONS = {f"comparison{number}": number for number in range(2, ATTEMPTS + 1)}  # with the attempt before


def reflexion(run: CodingRun) -> Step:
    actor, _, reflector = run.team.names
    lessons: list[Said] = []
    for number in range(1, ATTEMPTS + 1):
        attempt = run.closed.get(f"attempt{number}")
        if attempt is None:
            listed = bullets(gist(lesson.text, 600) for lesson in lessons)
            brief = listed and run.prompt("reflexion.again", lessons=listed)
            return [Turn(f"attempt{number}", actor, method="attempt", brief=brief)]

        report = posted(attempt).report
        if run.state.checks and (report.executed if report else run.state.task.checks):
            version = run.state.versions.of(attempt)
            good, findings = (
                bool(version and version.green),
                evidence(run, version) or phrase("reflexion.holds_no_code"),
            )
        elif step := _by_opinion(run, number, attempt):
            return step
        else:
            lessons.append(run.closed[f"reflection{number}"])
            continue
        if good or number == ATTEMPTS:
            break

        if (lesson := run.closed.get(f"reflection{number}")) is None:
            brief = run.prompt("reflexion.fell_short", text=attempt.text, findings=findings)
            return [Turn(f"reflection{number}", reflector, method="reflect", brief=brief)]
        lessons.append(lesson)
    return [
        Stopped(
            phrase("reflexion.attempt_good_enough", number=number)
            if good
            else phrase("reflexion.all_attempts_fell_short", count=ATTEMPTS)
        )
    ]


def _by_opinion(run: CodingRun, number: int, attempt: Said) -> Step:
    """No check says what is good enough, so go on while attempts get better. Empty when the next is due."""
    _, evaluator, reflector = run.team.names
    if number > 1:
        if (comparison := run.closed.get(f"comparison{number}")) is None:
            return [Turn(f"comparison{number}", evaluator, method="rate")]
        if comparison.keeps != attempt.key:
            return [Stopped(phrase("reflexion.no_better", number=number, kept=number - 1))]
    if number == ATTEMPTS:
        return [Stopped(phrase("reflexion.last_kept", number=number))]
    if f"reflection{number}" in run.closed:
        return []
    brief = run.prompt("reflexion.best_so_far", text=attempt.text)
    return [Turn(f"reflection{number}", reflector, method="reflect", brief=brief)]


def attempt_turn(run: CodingRun, turn: Turn) -> Step:
    """A retry does not see the failed attempt, which a small model would copy."""
    actor = run.team.agent(turn.agent)
    ask = replace(
        writing(run, turn, actor, f"{turn.key}/reply", ""), sees="task", detail=Subject(run.state.base)
    )
    ask = replace(ask, brief=paragraphs(ask.brief, editing_advice(run)))
    if turn.brief:
        ask = replace(ask, sampling=replace(actor.sampling, temperature=max(HOT, actor.sampling.temperature)))
    answer = act(run, turn, ask)
    return say(run, turn, answer) if isinstance(answer, Answered) else answer


def rate_turn(run: CodingRun, turn: Turn) -> Step:
    """Keeps the earlier of two attempts, unless the later is better."""
    if (number := COMPARISONS.get(turn.key)) is None:  # such as a rating that an old log left open
        return post(turn, phrase("reflexion.nothing_to_compare"))
    pair = run.closed[f"attempt{number - 1}"], run.closed[f"attempt{number}"]
    broken = [bool((version := run.state.versions.of(each)) and version.failing) for each in pair]
    if broken[0] != broken[1]:
        side = broken.index(False)
        text = phrase("reflexion.code_fails", number=number - side)
    else:
        ask = turn.ask("which", phrase("doing.comparing"))
        asks = in_both_orders(ask, run.prompt, pair[0].text, pair[1].text)
        if unasked := [each for each in asks if each.key not in run.answers]:
            return [*unasked]
        better = preferred([run.answers[each.key].text for each in asks])
        side = better or 0
        if better is None:
            text = phrase("reflexion.cannot_tell", earlier=number - 1, later=number)
        else:
            text = phrase("reflexion.prefers", number=number - 1 + side)
    # Of equal versions the result takes the last one posted.
    code = posted(pair[side]).version
    return post(turn, text, keeps=pair[side].key, detail=Posted(code) if code else None)


def reflect_turn(run: CodingRun, turn: Turn) -> Step:
    brief = run.prompt("reflexion.reflect")
    answer = act(run, turn, turn.ask("lesson", phrase("doing.reflecting"), brief))
    return say(run, turn, answer) if isinstance(answer, Answered) else answer
