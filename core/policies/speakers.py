"""Who speaks next."""

from ..engine.events import Ask, Step, Turn
from ..engine.run import Run
from ..engine.team import SELECTOR
from ..engine.wording import named, object_schema, parse_answer
from .evidence import state_of_work


def round_robin(run: Run) -> Step:
    return [Turn(_next_key(run), _in_order(run)[0])]


def selector(run: Run) -> Step:
    """The model chooses among the eligible. An answer that names none of them, or several, falls back."""
    key, eligible = _next_key(run), _eligible(run)
    if len(eligible) == 1:
        return [Turn(key, eligible[0], "rule")]
    answer = run.answers.get(f"{key}/speaker")
    if answer is None:
        return [_ask_selector(run, f"{key}/speaker", eligible)]
    parsed = parse_answer(answer.text, object_schema(speaker={"type": "string"}))
    picks = named(parsed["speaker"] if parsed else answer.text, run.team.names)
    if len(picks) == 1 and picks[0] in eligible:
        return [Turn(key, picks[0], "selector")]
    return [Turn(key, eligible[0], "fallback")]


def answer_user(run: Run) -> Step:
    """Whom the user addressed, or else whoever writes the code."""
    lead = run.team.with_role("coder") or run.team.agent(_in_order(run)[0])
    agent = run.team.agent(run.inbox[0].to or lead.name)
    return [Turn(_next_key(run), agent.name, "user", aside=agent is not lead)]


def _next_key(run: Run) -> str:
    return f"turn{run.turns + 1}"


def _in_order(run: Run) -> list[str]:
    """Everyone, starting after the last speaker."""
    names = run.team.names
    start = names.index(run.last_speaker) + 1 if run.last_speaker else 0
    return names[start:] + names[:start]


def _eligible(run: Run) -> list[str]:
    """Nobody speaks twice running. In a team with a coder, the others get one say on each of its versions."""
    others = [name for name in _in_order(run) if name != run.last_speaker] or run.team.names
    coder = run.team.with_role("coder")
    if coder is None:
        return others
    if run.last_speaker is None:
        return [coder.name]
    unheard = [name for name in others if name != coder.name and name not in run.since_progress]
    latest = run.versions.latest
    needs_work = (latest and latest.failing) or run.verdict_on(latest) == "revise"
    # The coder waits until everyone has been heard once, so that no run ends with a silent agent.
    if needs_work and len(run.said) == len(run.team.agents):
        return [name for name in others if name in unheard or name == coder.name] or others
    return unheard or [coder.name]


def _ask_selector(run: Run, key: str, eligible: list[str]) -> Ask:
    roster = "\n".join(f"- {name}: {run.team.agent(name).description}" for name in eligible)
    brief = (
        f"{state_of_work(run)}\n\nWho should speak next?\n{roster}\n\n"
        'Answer in JSON: {"speaker": "the name"}.'
    )
    return Ask(
        key,
        SELECTOR,
        label="choosing a speaker",
        brief=brief.strip(),
        sees="task" if run.team.with_role("coder") else "chat",
        schema=object_schema(speaker={"type": "string", "enum": eligible}),
    )
