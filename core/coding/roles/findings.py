"""A coder's turn when the user asks for a review: findings in words, about code that stays as it is."""

import re

from msgspec.structs import replace

from ...log.events import Answered, Step, Stopped, Turn
from ...models.base import Schema
from ...models.structured import closed, object_schema, parse_answer
from ...phrases import phrase
from ...policies.roles.public_message import say
from ...policies.roles.tool_loop import act
from ...text import FENCED, bullets, paragraphs
from ..candidates import Candidate
from ..events import Posted, Proposed, Subject
from ..evidence import evidence
from ..hands.permissions import TRYING
from ..state import CodingRun
from ..trust.claims import judged, verdict_on
from .critic_inputs import call_pattern, claimed_calls, entry_points

# Given free strings, a small model plays a linter: one warning over and over, at lines that do not exist.
WORDS = {"type": "string", "maxLength": 300}
SNIPPET = 6  # lines; a longer block is a rewrite


def findings_turn(run: CodingRun, turn: Turn) -> Step:
    """The message posts the user's code, so that the others try it and judge it."""
    if turn.agent in run.said and turn.picked_by != "user" and not turn.subtask:
        return [Stopped(phrase("stop.review_complete"))]
    code, has_hands = run.state.current, run.state.has_hands
    tried = run.state.versions.latest or run.state.versions.baseline or Candidate({}, "")
    brief = paragraphs(evidence(run, tried), run.prompt("review.findings"))
    subject, schema = Subject(code, with_tools=has_hands), _schema(run, tried)
    ask = turn.ask("findings", phrase("doing.reviewing"), brief, detail=subject, schema=schema)
    if not isinstance(answer := act(run, turn, ask, TRYING if has_hands else ()), Answered):
        return answer
    if review := parse_answer(closed(answer.text), object_schema(findings={"type": "array"})):
        claims = {words: given for words, given in map(_read, review["findings"]) if words}
    else:
        text = re.sub(FENCED, lambda block: block[0] * (block[0].count("\n") <= SNIPPET), answer.text).strip()
        claims = {text: None} if re.sub(FENCED, "", text).strip() else {}
    calls = {claim: claimed_calls(run.state, tried, claim, given) for claim, given in claims.items()}
    if untried := [call for each in calls.values() for call in each if call not in run.state.versions.calls]:
        return [Proposed(tuple(dict.fromkeys(untried)))]
    if findings := tuple(judged(claim, [tried.probes[call] for call in calls[claim]]) for claim in claims):
        text = bullets(claims) if review else next(iter(claims))
        notes = tuple(dict.fromkeys(map(verdict_on, findings)))
        return say(run, turn, replace(answer, text=text), detail=Posted(code, findings=findings), notes=notes)
    failure = "" if review else phrase("turn.no_review", agent=turn.agent)  # an empty list is a clean review
    return say(run, turn, answer, text=phrase("speech.no_findings"), detail=Posted(code), failure=failure)


def _schema(run: CodingRun, tried: Candidate) -> Schema:
    names = entry_points(run.state, tried) if tried.green else []
    call = {"type": "string", "pattern": f"^({call_pattern(names, run.state.checks)[1:-1]})?$"}
    finding = object_schema(where=WORDS, fault=WORDS, **{"input": call} if names else {}, remedy=WORDS)
    most = 2 if run.small_model else 6  # further down, a small model repeats itself
    least = 1 if run.small_model else 0  # allowed to, it finds nothing
    return object_schema(findings={"type": "array", "items": finding, "minItems": least, "maxItems": most})


def _read(finding: object) -> tuple[str, object]:
    """Its words and its input. A server that ignores the schema may give a sentence, or parts of its own."""
    parts = dict(finding) if isinstance(finding, dict) else {"": finding}
    given = parts.pop("input", None)
    return " — ".join(str(part) for part in parts.values() if part), given
