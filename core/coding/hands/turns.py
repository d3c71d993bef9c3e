"""The turns of a coder and a critic who have tools. Whatever they end with is checked before they speak."""

from collections.abc import Sequence
from functools import partial

from msgspec.structs import replace

from ...log.events import Answered, Ask, Noted, Step, Turn
from ...log.run import WITHOUT_TOOLS
from ...phrases import phrase
from ...policies.roles.public_message import say
from ...policies.roles.tool_loop import act
from ...text import gist, paragraphs
from ...verifiers.base import ProposedTest
from ..events import Posted, Subject, version_in
from ..evidence import change_made, evidence, remarks
from ..state import CodingRun
from ..trust.claims import verdict_on
from ..trust.records import Finding
from .permissions import ALL, WRITING

SAME_FAILURE = 3  # versions in a row that fail in the same way, after which a coder hears the others


def coder_with_tools(run: CodingRun, turn: Turn) -> Step:
    state = run.state
    if turn.picked_by == "user":
        request = "coder.as_asked"
    elif turn.agent in run.said:
        request = "hands.revise"
    else:
        request = "hands.write_tests" if state.mode.reply_is == "tests" else "hands.change"
    ask = ask_with_tools(run, turn, run.prompt(request), run.prompt("hands.finish"), produces=True)
    answer = act(run, turn, ask, ALL, partial(_coder_is_not_done, run))
    if not isinstance(answer, Answered):
        return answer
    if answer.detail and answer.detail.refusal and not (state.working or run.tools.done):
        return [Noted(WITHOUT_TOOLS)]
    return say(run, turn, answer)


def critic_with_tools(run: CodingRun, turn: Turn) -> Step:
    """A test that fails is a finding, and joins the change. A test that passes is left out."""
    state, latest = run.state, run.state.versions.latest
    if latest is None:
        request = "hands.reproduce"
    elif not state.mode.changes:
        request = "hands.try_claims"
    else:
        request = "hands.explain_failure" if latest.failing else "hands.try_to_break"
    ask = ask_with_tools(run, turn, run.prompt(request), produces=True)
    answer = act(run, turn, ask, WRITING, partial(_critic_is_not_done, run))
    if not isinstance(answer, Answered):
        return answer
    claim, version = answer.text.partition("```")[0].strip(), version_in(answer)
    failing = _new_failures(run, answer)
    findings = tuple(Finding(claim, "confirmed", test.name, gist(test.error, 300)) for test in failing)
    notes = tuple(map(verdict_on, findings)) or (phrase("critic.tests_pass" if version else "trust.opinion"),)
    if latest is None:  # it shows the user's request, and is no fault of a change
        findings = ()
    detail = Posted(version if failing and state.mode.changes else None, findings=findings)
    return say(run, turn, replace(answer, detail=None), detail=detail, notes=notes)


def ask_with_tools(run: CodingRun, turn: Turn, *requests: str, produces: bool = False) -> Ask:
    """An ask that shows the change so far, how it did, and what the others last said of it."""
    latest = run.state.versions.latest
    brief = paragraphs(change_made(run, latest), evidence(run, latest), remarks(run, turn.agent), *requests)
    sees = "chat" if run.follows_up or turn.picked_by == "user" else "task"
    # Code has to repeat its names.
    sampling = replace(run.team.agent(turn.agent).sampling, presence_penalty=0)
    subject = Subject(with_tools=True)
    return turn.ask("work", brief=brief, sees=sees, detail=subject, produces=produces, sampling=sampling)


def _coder_is_not_done(run: CodingRun, answers: Sequence[Answered]) -> str:
    """What still fails, unless the coder has heard that and got no further."""
    faults = [_fault(run, answer) for answer in answers]
    stands_firm = len(answers) > 1 and answers[-1].detail == answers[-2].detail
    if not faults[-1] or stands_firm or faults.count(faults[-1]) >= SAME_FAILURE:
        return ""
    return paragraphs(faults[-1], run.prompt("hands.go_on"))


def _fault(run: CodingRun, answer: Answered) -> str:
    if answer.detail and answer.detail.refusal:
        return run.prompt("coder.refused", why=answer.detail.refusal)
    version = run.state.versions.of(answer)
    return evidence(run, version) if version and version.failing else ""


def _critic_is_not_done(run: CodingRun, answers: Sequence[Answered]) -> str:
    """Why its test could not be added, or does not show the request. It hears that once."""
    answer, *later = answers
    if later or not answer.detail:
        return ""
    if answer.detail.refusal:
        return run.prompt("coder.refused", why=answer.detail.refusal)
    if run.state.versions.latest or _new_failures(run, answer):
        return ""
    return paragraphs(evidence(run, run.state.versions.of(answer)), run.prompt("hands.not_reproduced"))


def _new_failures(run: CodingRun, answer: Answered) -> list[ProposedTest]:
    """The tests that fail in the answer's version, and did not in the one that it built on."""
    versions = run.state.versions
    before, after = (
        [test for test in each.report.proposed if test.after == "failed"] if each and each.report else []
        for each in (versions.latest or versions.baseline, versions.of(answer))
    )
    return [test for test in after if test.name not in {each.name for each in before}]
