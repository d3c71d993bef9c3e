"""How a discussion ends: what was agreed and what is open, and the call that makes that the task."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from ...engine.chat import Chat
from ...engine.imported import is_imported
from ...engine.request_language import is_chinese
from ...errors import InputError
from ...log.conclusion import conclusion
from ...log.events import Said, Step, Turn
from ...log.team import USER
from ...models.structured import object_schema, parse_answer
from ...phrases import phrase
from ...policies.roles.public_message import pass_turn, say
from ...text import bare_words, bullets, gist, paragraphs
from ..events import Agreement, Posted, Result, posted
from ..state import CodingRun, CodingState

SUM_UP = "sum_up"  # the role, and the name of its ask
POINT = {"type": "string", "maxLength": 300}


def sum_up_turn(run: CodingRun, turn: Turn) -> Step:
    most = 2 if run.small_model else 8
    points = {"type": "array", "items": POINT, "maxItems": most}
    # The decision is asked for apart and first, or a small model copies its last summary and drops the news.
    schema = object_schema(decision=POINT, agreed=points, open=points | {"maxItems": most // 2})
    if not (answer := run.answers.get(f"{turn.key}/{SUM_UP}")):
        brief = paragraphs(last_message(run), run.prompt("talk.sum_up"))
        return [turn.ask(SUM_UP, phrase("doing.summing_up"), brief, sees="chat", schema=schema)]
    found = parse_answer(answer.text, schema | {"required": ["agreed"]}) or {}
    agreed = _points([found.get("decision", ""), *found.get("agreed", ())])
    undecided = _points(each for each in found.get("open", ()) if each not in run.task.text)
    if not (agreed or undecided):  # an empty summary takes back the last one, and an unreadable one does not
        return pass_turn(turn, detail=Posted(agreement=Agreement()) if found else None)
    language = "_in_chinese" if is_chinese(run.task.text) else ""
    lists = {"agreed": agreed, "open": undecided}
    parts = (
        run.prompt(f"talk.{name}{language}", points=bullets(lists[name])) for name in lists if lists[name]
    )
    return say(
        run, turn, answer, text=paragraphs(*parts), detail=Posted(agreement=Agreement(agreed, undecided))
    )


def agreement_in(run: CodingRun, summary: str) -> Agreement:
    """Read a summary that the user has edited. Each line is a point of the heading above it."""
    headings = {
        bare_words(run.prompt(f"talk.{name}{language}", points="")): name
        for name in ("agreed", "open")
        for language in ("", "_in_chinese")
    }
    lists, name = defaultdict[str, list[str]](list), "agreed"
    for line in map(str.strip, summary.splitlines()):
        if heading := headings.get(bare_words(line)):
            name = heading
        else:
            lists[name].append(line.removeprefix("- "))
    return Agreement(_points(lists["agreed"]), _points(lists["open"]))


def last_message(run: CodingRun) -> str:
    return run.prompt("talk.last_message", text=_last_words(run.messages))


def last_wish(run: CodingRun) -> str:
    """Return the reminder that a small model gets in place of the talk, if that ended in a summary.

    Given the whole talk, it tends to follow the team's first plan, and not the user's change of mind.
    """
    talk = run.state.earlier_talk
    if not (run.small_model and talk and posted(talk[-1]).agreement and run.state.agreement.agreed):
        return ""
    return run.prompt("talk.last_wish", wish=_last_words(talk), task=_last_words(run.messages))


def _last_words(messages: Sequence[Said]) -> str:
    return gist(next(said.text for said in reversed(messages) if said.source == USER), 300)


def _points(texts: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(gist(text, 1000) for text in texts if text))


def is_summed_up(run: CodingRun) -> bool:
    return f"{run.messages[-1].key}/{SUM_UP}" in run.answers


def talk_result(run: CodingRun) -> Result:
    """Return the last words, beside the chat's code and its open questions as the last work left them."""
    kept, agreement, ending = _last_code(run.state), run.state.agreement, conclusion(run)
    spoken = [said.text for said in run.messages if said.source != USER and not said.passed]
    return Result(
        ending.status,
        summary=phrase("result.talk") if spoken else ending.summary,
        text=spoken[-1] if spoken else None,
        mode="talk",
        kept=kept,
        questions=kept.questions if kept and run.state.last_work.run.ended else (),
        agreed=agreement.agreed,
        undecided=agreement.undecided,
    )


def start_work(chat: Chat, text: str = "", **options: Any) -> None:
    """Make what was agreed the task, with any `text` of the user's. No agreed point becomes a check."""
    with chat.log.lock:
        state: CodingState = chat.log.run.state
        if state.has_worked or not (state.agreement.agreed and (state.is_talk or state.run.ended)):
            raise InputError(phrase("chat.nothing_agreed"))
        language = "_in_chinese" if any(map(is_chinese, state.agreement.agreed)) else ""
        words = chat.log.run.prompt(f"talk.go_ahead{language}")
    options["mode"] = "change"
    chat.send(paragraphs(words, text), **options)


def _last_code(state: CodingState) -> Result | None:
    """Return the result that holds the chat's code, unless other checks or files have come since."""
    work = state.last_work
    result: Result | None = work.run.stored_result
    if work is state or not (result and state.still_has(work.checks, work.project)) or is_imported(work.run):
        return None
    return result.kept or (result if result.code is not None else None)
