"""A critic's turn. It explains a failure; on passing code it proposes inputs, and those are run."""

from msgspec.structs import replace

from ...log.events import Answered, Ask, Said, Step, Turn
from ...models.structured import closed, object_schema, parse_answer
from ...phrases import phrase
from ...policies.roles.plain import plain_turn
from ...policies.roles.public_message import post, say
from ...policies.roles.tool_loop import act
from ...text import fenced, paragraphs
from ..candidates import Candidate
from ..events import Posted, Proposed, Subject, posted
from ..evidence import change_made, evidence
from ..hands.turns import critic_with_tools
from ..state import CodingRun
from ..trust.claims import judged, verdict_on
from .agreement import most_agreed, second_opinions
from .critic_inputs import call_pattern, claimed_calls, entry_points
from .reproduction import can_reproduce, reproduction_turn

INPUTS = 3
FINDINGS = {"type": "string", "maxLength": 300}
EITHER = {
    "properties": {"findings": FINDINGS},
    "anyOf": [{"required": ["findings"]}, {"required": ["inputs"]}],
}


def critic_turn(run: CodingRun, turn: Turn) -> Step:
    version = run.state.versions.latest
    if run.state.has_hands:
        return critic_with_tools(run, turn)
    if version is None:
        is_first = run.state.mode.changes and not run.state.reproduction and can_reproduce(run.state)
        return reproduction_turn(run, turn) if is_first else plain_turn(run, turn)
    gives_only_inputs = run.small_model and version.green and run.state.mode.changes
    if gives_only_inputs and turn.picked_by != "user" and not entry_points(run.state, version):
        return post(turn, phrase("speech.nothing_to_add"))
    answer = act(run, turn, _ask(run, turn, version))
    if not isinstance(answer, Answered):
        return answer
    review = parse_answer(closed(answer.text), EITHER) or {"findings": answer.text}
    claim = review.get("findings", "")
    calls = claimed_calls(run.state, version, claim, review.get("inputs"))[: 2 * INPUTS]
    if untried := tuple(call for call in calls if call not in run.state.versions.calls):
        return [Proposed(untried)]
    if more := second_opinions(run, turn, version):
        return more

    choice, support = most_agreed(run, version)
    probes = tuple(choice.probes[call] for call in calls)
    findings = (judged(claim, [version.probes[call] for call in calls]),) if claim else ()
    text = claim or phrase("speech.tried_inputs" if calls else "speech.nothing_to_add")
    notes = (*map(verdict_on, findings), *(support if calls or choice is not version else ()))
    if choice is version:
        return say(run, turn, answer, text=text, detail=Posted(probes=probes, findings=findings), notes=notes)
    text, notes = paragraphs(text, fenced(choice.code)), (*notes, phrase("critic.takes_over"))
    return say(run, turn, answer, text=text, detail=Posted(choice.version, probes=probes), notes=notes)


def tester_turn(run: CodingRun, turn: Turn) -> Step:
    """A critic whose verdict is whatever the runs showed."""
    step = critic_turn(run, turn)
    if not isinstance(said := step[0], Said):
        return step
    version = run.state.versions.of(said) or run.state.versions.latest
    if version and (version.failing or version.crashes):
        return [replace(said, verdict="revise")]
    if posted(said).probes or (
        version and version.green and (run.state.project.digest or run.state.has_hands)
    ):
        return [replace(said, verdict="approve")]
    return [replace(said, notes=(*said.notes, phrase("critic.no_approval")))]


def _ask(run: CodingRun, turn: Turn, version: Candidate) -> Ask:
    names = entry_points(run.state, version)
    if version.green and names:
        count = 1 if run.state.checks and version.varied else INPUTS  # variations cost no tokens
        pattern = call_pattern(names, run.state.checks, no_copy=run.small_model and count == 1)
        call = {"type": "string", "pattern": pattern}
        inputs = {"type": "array", "items": call, "minItems": count, "maxItems": count}
        if run.small_model:  # its inputs can find a fault, but its words on passing code are seldom true
            schema, asked = object_schema(inputs=inputs), "critic.only_inputs"
        else:
            schema = object_schema(findings=FINDINGS, inputs=inputs)
            asked = "critic.inputs" if count > 1 else "critic.claim"
        request = run.prompt(asked, count=count, name=names[0])
    else:
        schema = object_schema(findings=FINDINGS)
        request = run.prompt("critic.failure" if version.failing else "critic.doubts")
    brief = paragraphs(change_made(run, version), evidence(run, version), request)
    return turn.ask(
        "review", phrase("doing.examining"), brief, detail=Subject(version.version), schema=schema
    )
