"""A coder's turn: write, run, and draw again while the checks fail. Only the best attempt is shown."""

import re

from msgspec.structs import replace

from ...log.events import Answered, Ask, Noted, Said, Step, Stopped, Turn
from ...log.team import Agent
from ...phrases import phrase
from ...policies.picking import wait_for_user
from ...policies.roles.plain import plain_turn
from ...policies.roles.public_message import say
from ...prose import CODE
from ...text import gist, paragraphs
from ...verifiers.python.missing_packages import missing_packages
from ..candidates import Candidate
from ..events import Draft, Posted, Subject, posted
from ..evidence import evidence
from ..hands.turns import coder_with_tools
from ..state import CodingRun
from .drafts import BATCH, drafts, draw, editing_advice, repairs_first, writing
from .line_drafts import line_drafts
from .mode_inference import mode_key

REPAIRS = 2  # that a strong model gets before it is asked for fresh drafts
EARLY = 12  # attempts, after which the user is told if none has helped
IN_VAIN = phrase("turn.drafts_in_vain")
SET_ASIDE = 32  # drafts that a message lists
QUESTION = 600  # characters; a longer message that holds a question is an answer with a courtesy


def coder_turn(run: CodingRun, turn: Turn) -> Step:
    coder = run.team.agent(turn.agent)
    if coder.tools and not run.state.has_hands:
        return plain_turn(run, turn)
    if role := run.state.mode.role:
        return run.registry.roles[role](run, turn)
    if run.state.has_hands:
        return coder_with_tools(run, turn)
    early = run.answers.get(mode_key(run))
    attempts = [early] if early and early.detail and not run.turns else []
    attempts += run.answers_in(turn)
    if not attempts:
        if turn.picked_by != "user" and (package := _unmendable(run, run.state.versions.latest)):
            return [Stopped(phrase("stop.package_missing", package=package))]
        if run.state.versions.latest or coder.name in run.said or drafts(run, coder):
            return [_revise(run, turn, coder)]
        return line_drafts(run, turn, coder) or draw(run, turn, coder, 1, coder.drafts)
    best = max(
        attempts, key=lambda attempt: (_version(run, attempt).score, bool(attempt.detail), bool(attempt.text))
    )
    # Drafts drawn now would answer the user's new message, and Coder would then be asked to answer it again.
    if best.text and not run.inbox and _worth_redrawing(run, turn, best):
        if _is_out_of_its_depth(run, attempts) and IN_VAIN not in run.notes:
            return [Noted(IN_VAIN)]
        if lines := line_drafts(run, turn, coder):
            return lines
        drawn = len(drafts(run, coder))
        room = BATCH - drawn % BATCH if drawn else 1
        if more := draw(run, turn, coder, room, _draft_limit(run, coder)):
            return more
    versions = [_version(run, attempt) for attempt in attempts if attempt is not best][:SET_ASIDE]
    set_aside = tuple(
        Draft(each.version, each.report, run.state.shown(each) if run.state.places else "")
        for each in versions
        if each.report
    )
    return say(run, turn, best, detail=Posted(drafts=set_aside))


def question_for_user(run: CodingRun) -> Step:
    """Wait for the user, if the coder has asked a question instead of writing."""
    said = run.messages[-1]
    if said.source not in run.authors or said.detail or said.subtask or not run.state.mode.changes:
        return []
    asks = len(said.text) <= QUESTION and re.search(r"\?(\W|$)|？", CODE.sub("", said.text))
    return wait_for_user(f"{said.key}/question", said.text) if asks else []


def _version(run: CodingRun, attempt: Answered) -> Candidate:
    return run.state.versions.of(attempt) or Candidate({}, "")


def _unmendable(run: CodingRun, version: Candidate | None) -> str | None:
    """A missing package that the user's files import. A model can do without one that it chose."""
    missing = missing_packages(version.report if version else None)
    # A module that a project's tests miss may be the one that the task is to write.
    theirs = run.state.workspace.imports if missing and not run.state.project.digest else set()
    return next((package for package in missing if package in theirs), None)


def _worth_redrawing(run: CodingRun, turn: Turn, attempt: Answered) -> bool:
    version, latest = run.state.versions.of(attempt), run.state.versions.latest
    if version is None:
        answers_a_question = turn.picked_by == "user" and latest
        wants_code = run.state.task.checks or run.state.mode.opening
        return bool(attempt.detail) or (bool(wants_code) and not answers_a_question)
    if _unmendable(run, version):
        return False
    if version.report and version.report.model_written:
        return version.failing and not version.report.passed  # a test that fails may have found a bug
    if repairs_first(run) and version is not latest and _turns_taken(run, turn) < REPAIRS:
        return False
    if latest is None:
        return version.failing
    # A repair that gained ground shows a model that can repair, so the review loop goes on instead.
    return version.failing and latest.failing and version.score <= latest.score


def _is_out_of_its_depth(run: CodingRun, attempts: list[Answered]) -> bool:
    """Whether a small model has tried a project's likeliest places, and passes no more checks than before."""
    baseline = run.state.versions.baseline
    if not (run.small_model and run.state.places and baseline and len(attempts) >= EARLY):
        return False
    return all(_version(run, attempt).score <= baseline.score for attempt in attempts)


def _turns_taken(run: CodingRun, turn: Turn) -> int:
    return sum(said.source == turn.agent for said in run.closed.values())


def _draft_limit(run: CodingRun, coder: Agent) -> int:
    """How many drafts may be drawn by now. In a team, the last quarter waits for the others' comments."""
    if repairs_first(run):
        return min(coder.drafts, BATCH)
    waits = len(run.team.agents) > 1 and coder.name not in run.said and not run.crew.subtasks
    return coder.drafts - coder.drafts // 4 if waits else coder.drafts


def _is_dropped(said: Said) -> bool:
    return {finding.status for finding in posted(said).findings} == {"dropped"}


def _revise(run: CodingRun, turn: Turn, coder: Agent) -> Ask:
    latest = run.state.versions.latest
    standing = (said for name, said in run.said.items() if name != coder.name and not _is_dropped(said))
    feedback = [f"{said.source}: {gist(said.text, 1500)}" for said in standing]
    if turn.brief:
        feedback = [turn.brief] if turn.subtask else [*feedback, turn.brief]
    if turn.picked_by == "user":
        request = "coder.as_asked"
    else:
        request = run.state.mode.revision or (
            "coder.correct" if latest and latest.failing else "coder.improve"
        )
    brief = paragraphs(evidence(run, latest), *feedback, run.prompt(request), editing_advice(run))
    ask = replace(writing(run, turn, coder, f"{turn.key}/revision", phrase("doing.revising")), brief=brief)
    if (latest is None and not turn.subtask) or turn.picked_by == "user":
        ask = replace(ask, sees="chat", opening="", stop=())
    return replace(ask, detail=Subject(run.state.current))
