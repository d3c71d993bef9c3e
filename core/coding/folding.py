"""How a coding run's state begins, and how each event changes it."""

from collections.abc import Iterable
from copy import copy

from msgspec.structs import replace

from ..engine.imported import RECHECKED, is_imported
from ..log.events import Answered, Event, Noted, Said, ToolDone
from ..log.team import USER
from ..workspace.files import File, saved
from ..workspace.patches import changes
from ..workspace.python.modules import is_source
from ..workspace.workspace import Version, Workspace
from .candidates import Candidate
from .chat_checks import with_added
from .events import (
    Accepted,
    Checked,
    Compared,
    Examined,
    Inferred,
    Opened,
    Posted,
    Probed,
    Proposed,
    Written,
    posted,
)
from .starting_code import carried_over, is_new_code
from .state import CodingState

EARLIER_DRAFTS = 32  # of the last run, which a follow-up of checks alone tries first


def start(state: CodingState, previous: CodingState | None) -> None:
    """Give a new state what the chat's last run left, and the files that came with this one."""
    if previous:
        _inherit(state, previous)
    _attach(state, ())


def fold(state: CodingState, event: Event) -> None:
    match event:
        case Opened():
            _open(state, event)
        case Compared():
            state.diff = event.diff
        case ToolDone() if event.detail:
            _take(state, event.detail, is_working=True)
        case Answered() if event.detail:
            ask = state.run.asks[event.key]
            _take(state, event.detail, is_working=bool(ask.tools))
            if event.detail.version:
                enter = state.versions.known if state.only_tests(ask.agent) else state.versions.add
                enter(event.detail.version)
        case Checked() if event.checks == state.checks_given:
            state.versions.report(event.version, event.report)
        case Examined() if event.checks == state.checks_given:
            state.versions[event.version].examined = event
        case Accepted():
            _accept(state, event)
            state.checks_given += 1
            state.versions.forget_reports(recheck_all=False)
        case Noted(text=text) if text == RECHECKED:
            state.versions.forget_reports()
        case Inferred():
            _take_mode(state, event)
        case Proposed():
            state.versions.calls += [call for call in event.calls if call not in state.versions.calls]
        case Probed():
            state.versions[event.version].probes |= {outcome.label: outcome for outcome in event.outcomes}
        case Said():
            _hear(state, event, posted(event), is_task=not state.run.messages)


def _take(state: CodingState, written: Written, is_working: bool) -> None:
    state.workspace = state.workspace.opening(written.opened)
    if written.checked:
        fold(state, written.checked)
    elif written.version and is_working:
        state.working = written.version


def _inherit(state: CodingState, previous: CodingState) -> None:
    state.earlier_work, state.earlier_request = previous.last_work, previous.last_work.request
    state.workspace, state.base = previous.workspace, previous.version_for_next_run
    state.base_made_at = previous.run.started.at if previous.opened else previous.base_made_at
    state.checks, state.accepted = previous.checks, previous.accepted
    if not state.project.digest:  # a folder may have changed under them
        state.earlier_drafts = [each.version for each in previous.last_work.versions if not each.outdated]
    if not (previous.mode_name or previous.run.turns) and state.project == previous.project:
        state.before_paste = copy(previous.before_paste)  # that paste may yet prove to be talk
    if not previous.has_worked:
        state.agreement = previous.agreement
        state.earlier_talk = (*previous.earlier_talk, *previous.run.messages)
    result, last_result = previous.run.stored_result, previous.last_work.run.stored_result
    state.earlier_objection = last_result.objection if last_result else ""
    was_checked_again = previous.task.skip_agents and not previous.task.version
    if result and result.succeeded and state.base == previous.offered and not is_imported(previous.run):
        state.verified, state.verified_on, state.verified_by = result, previous.project, previous.checks
    elif state.base == previous.base and not was_checked_again:
        state.verified, state.verified_on = previous.verified, previous.verified_on
        state.verified_by = previous.verified_by if previous.is_still_verified else ()


def _attach(state: CodingState, files: Iterable[File]) -> None:
    attached = {file.name: file for file in (*state.project.attached, *files)}
    state.project = replace(state.project, attached=tuple(attached.values()))
    state.attachments = {path: saved(file, file.text) for path, file in attached.items()}
    if state.opened:
        state.workspace = Workspace((*state.workspace.files.values(), *attached.values()), state.project)
    elif not state.project.digest:
        workspace = Workspace(attached.values(), state.project)
        _rebase(state, workspace, carried_over(state.base, state.workspace, workspace))


def _open(state: CodingState, opened: Opened) -> None:
    state.opened = opened
    _rebase(state, Workspace((*opened.files, *state.project.attached), state.project), opened.base or None)
    _begin(state)
    if state.base and opened.checks in (None, state.checks_given):
        state.versions.report(state.base, opened.report)


def _rebase(state: CodingState, workspace: Workspace, base: Version | None) -> None:
    """Take the user's files anew. What was verified or accepted holds only for a change that stays."""
    made = changes(workspace, base or {})
    if made != changes(state.workspace, state.base or {}):
        state.verified = None
    if not (state.task.accepted or state.accepted.files.keys() <= {change.name for change in made}):
        state.accepted = Accepted({}, ())
    state.workspace, state.base = workspace, base


def _begin(state: CodingState) -> None:
    """Have the code checked as the run finds it, and as the user gave it."""
    versions = state.versions
    if state.base:
        versions.baseline = versions.known(state.base)
    if state.workspace.files:
        is_original = state.base and not changes(state.workspace, state.base)
        versions.original = versions.baseline if is_original else versions.known({})
    if state.base and state.task.try_drafts_first and not any(versions):
        versions.post(state.base, 1)
        for version in state.earlier_drafts[-EARLIER_DRAFTS:]:
            versions.add(version).carried = True


def _accept(state: CodingState, new: Accepted) -> None:
    state.accepted = Accepted(state.accepted.files | new.files, (*state.accepted.tests, *new.tests))


def _hear(state: CodingState, said: Said, detail: Posted, is_task: bool) -> None:
    state.workspace = state.workspace.opening(detail.opened)
    shows_task = said.source != USER and state.only_tests(said.source) and not state.versions.latest
    if detail.version and shows_task and not state.has_hands:
        # The drafts start from it, and the project is opened again to see where it leads.
        base = state.base or {}
        state.reproduction = {path: text for path, text in detail.version.items() if text != base.get(path)}
        state.base, state.opened = detail.version, None
    elif detail.version:
        earlier = state.versions.latest
        state.versions.post(detail.version, len(state.run.messages) + 1)
        if shows_task:
            state.versions[detail.version].only_shows_task = True
        if earlier and earlier.version != detail.version and _rests_on_opinion(state, said, earlier):
            state.versions[detail.version].revises = earlier
    kept = [check for check in state.checks if check not in detail.dropped]
    before = state.checks, state.project.attached  # a test file's check holds its name, and not its text
    state.checks = with_added(kept, detail.checks)
    _take_pasted(state, detail, is_task)
    if is_task:
        state.checks_given = len(state.checks)
    elif (state.checks, state.project.attached) != before:
        state.checks_given += max(1, len(state.checks) - len(kept))
        state.versions.forget_reports()
    if said.source == USER:
        _hear_user(state, detail, is_task)
        return
    state.working, state.agreement = None, detail.agreement or state.agreement
    if detail.version:
        turn = state.run.open_turns[said.key]
        if turn.picked_by == "user" and not turn.aside:
            state.versions.outdate_all_but_latest()


def _take_pasted(state: CodingState, detail: Posted, is_task: bool) -> None:
    """Attach pasted tests at any time, and new code that comes with the task."""
    code = [
        file for file in detail.pasted if is_source(file) and is_new_code(file, state.workspace, state.base)
    ]
    if tests := [file for file in detail.pasted if not is_source(file)]:
        for each in filter(None, (state, state.before_paste)):
            _attach(each, tests)
    if code and is_task:
        state.before_paste = state.before_paste or (copy(state) if state.has_code else None)
        _attach(state, code)


def _take_mode(state: CodingState, found: Inferred) -> None:
    state.mode_name, state.is_greeting = found.mode, found.greeting
    if state.is_talk and (old := state.before_paste):  # the pasted code is only talked about
        state.project, state.attachments, state.workspace = old.project, old.attachments, old.workspace
        state.base, state.verified, state.accepted = old.base, old.verified, old.accepted
    elif found.greeting and state.mode.changes:  # the message asks for nothing but its checks
        state.task = replace(state.task, try_drafts_first=True)
        _begin(state)


def _hear_user(state: CodingState, detail: Posted, is_task: bool) -> None:
    if detail.mode:
        _take_mode(state, Inferred(detail.mode))
    if detail.accepted:
        _accept(state, detail.accepted)
    if is_task:
        state.task = detail
        if not state.project.digest:
            _begin(state)


def _rests_on_opinion(state: CodingState, said: Said, earlier: Candidate) -> bool:
    """Whether nothing that ran, and nothing that the user said, called for a new version."""
    if not (said.source in state.run.authors and earlier.green and earlier.report and earlier.report.passed):
        return False
    turn = state.run.open_turns[said.key]
    return not (earlier.crashes or earlier.outdated or turn.subtask or turn.picked_by == "user")
