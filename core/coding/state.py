"""A coding run as its events leave it."""

from collections.abc import Iterable

from msgspec.structs import replace

from ..engine.imported import RECHECKED, is_imported
from ..log.domain import State
from ..log.events import Answered, Event, Noted, Said, ToolDone
from ..log.run import Run
from ..log.team import USER
from ..verifiers.base import Check
from ..workspace.files import File, saved
from ..workspace.finding.outline import Place
from ..workspace.patches import changes, diff_between
from ..workspace.python.modules import is_source
from ..workspace.workspace import NO_PROJECT, Project, Version, Workspace
from .candidates import Candidate, Candidates
from .chat_checks import with_added
from .events import (
    Accepted,
    Agreement,
    Checked,
    Compared,
    Examined,
    Inferred,
    ModeName,
    Opened,
    Posted,
    Probed,
    Proposed,
    Result,
    Written,
    posted,
    version_in,
)
from .modes import MODES, Mode
from .starting_code import carried_over, is_new_code

CodingRun = Run["CodingState"]
EARLIER_DRAFTS = 32  # of the last run, which a follow-up of checks alone tries first
LONGEST_WHOLE = 6_000  # characters of code that a draft is shown as one piece


class CodingState(State[CodingRun]):
    """Until its project is opened, a follow-up holds the workspace and the change of the run before."""

    def __init__(self, run: CodingRun, previous: "CodingState | None") -> None:
        super().__init__(run)
        self.project: Project = run.started.detail or NO_PROJECT
        self.task = Posted()  # what came with the user's first message
        self.opened: Opened | None = None
        self.diff: str | None = None  # what a review or an explanation is about, once it is known
        self.versions = Candidates(lambda version: self.workspace.listing(version))
        self.reproduction: Version = {}  # the test that a small model's critic took from the report
        self.mode_name: ModeName | None = None
        self.is_greeting = False
        self.agreement = Agreement()  # of the talk since the last work
        self.earlier_talk: tuple[Said, ...] = ()
        self._earlier_work = previous and previous.last_work
        self.working: Version | None = None  # what the tools have made in the turn that is open
        self.checks_given = 0  # unlike their number, this grows whenever they change

        self.workspace = Workspace()
        self.base: Version | None = None  # the code that the run begins with
        self.base_made_at = 0.0  # when the run that left it began
        self.verified: Result | None = None  # an earlier run's result for `base`, if it was verified
        self.verified_on = NO_PROJECT  # the files as that run found them
        self.checks: tuple[Check, ...] = ()
        self.accepted = Accepted({}, ())
        self._earlier_drafts: list[Version] = []
        self._earlier_request = ""
        self.earlier_objection = ""  # to the last run's change
        if previous:
            self._inherit(previous)
        self._attach(())

    @property
    def mode(self) -> Mode:
        return MODES[self.mode_name or "change"]

    @property
    def request(self) -> str:
        """The user's words about the task. A run that only checks again has those of the run before too."""
        said = (each.text for each in self.run.messages if each.source == USER)
        return "\n".join([self._earlier_request if self.task.skip_agents else "", *said])

    @property
    def is_talk(self) -> bool:
        return self.mode_name == "talk"

    @property
    def last_work(self) -> "CodingState":
        """The state of the chat's last run that was not talk, or else of its first."""
        return self._earlier_work if self.is_talk and self._earlier_work else self

    @property
    def has_code(self) -> bool:
        return bool(self.base or self.workspace.code or self.project.digest)

    @property
    def can_discuss(self) -> bool:
        """Whether talk may be inferred. Other teams have a plan, or answer in words anyway."""
        team = self.run.started.team
        return bool(self.run.authors) and team.policy in ("round-robin", "selector", "manual")

    @property
    def may_be_talk(self) -> bool:
        """Whether the run is talk, or may yet be found to be. So long, nothing is run."""
        task, run = self.task, self.run
        if self.mode_name or run.turns or run.open_turns:
            return self.is_talk
        has_checks = any(check.kind in ("assert", "example") for check in task.checks)
        return self.can_discuss and not (has_checks or task.version or task.skip_agents)

    @property
    def places(self) -> tuple[Place, ...]:
        """The likeliest places for the change. Empty where the code is small enough to show whole."""
        return self.opened.places if self.opened else ()

    @property
    def needs_opening(self) -> bool:
        """Whether its snapshot has yet to be read, or its places to be found."""
        if self.opened or self.may_be_talk:
            return False
        return bool(self.project.digest) or too_large_to_show(self.workspace.code)

    @property
    def needs_diff(self) -> bool:
        is_wanted = self.task.since or self.mode_name == "review"
        return self.diff is None and bool(is_wanted and self.project.root)

    @property
    def has_hands(self) -> bool:
        """Whether the roles work with tools. Beside attachments, a team's own tools keep their workspace."""
        run = self.run
        return run.uses_tools and bool(self.project.digest or not any(each.tools for each in run.team.agents))

    @property
    def current(self) -> Version | None:
        """The version that a revision builds on."""
        if self.working:
            return self.working
        if self.is_talk and self.project.digest and self.base:  # the folder's other files may have moved on
            return {change.name: self.base[change.name] for change in changes(self.workspace, self.base)}
        latest = self.versions.latest
        return latest.version if latest and not (self.places and self._is_stray(latest)) else self.base

    @property
    def offered(self) -> Version | None:
        """The chat's code, to apply or export. An attempt that fails does not replace a verified change."""
        best = self.versions.best
        passes = best and best.green and best.report and not best.report.failing
        return (best.delivered or self.base) if best and (passes or not self.verified) else self.base

    @property
    def version_for_next_run(self) -> Version | None:
        best = self.versions.best
        if self.working and not self.verified:  # the run was stopped in the middle of a turn
            return self.working
        if best and self.base and not self._is_a_gain(best) and (not best.posted or self._is_stray(best)):
            return self.base
        return self.offered

    def only_tests(self, agent: str) -> bool:
        """Whether the agent's part is to try the work, and not to make it."""
        traits = self.run.traits(agent)
        return traits.comments or traits.judges

    def answers_objection(self, said: Said) -> bool:
        """Whether an author with tools defends in words a version that passes, and that a judge sent back."""
        latest = self.versions.latest
        in_words = self.has_hands and said.source in self.run.authors and not posted(said).version
        return bool(in_words and latest and latest.green and self.run.verdict == "revise")

    def times_drawn(self, candidate: Candidate) -> int:
        """How many drafts were this version. They are independent, so each is a second opinion."""
        same = (key for key, answer in self.run.answers.items() if version_in(answer) == candidate.version)
        return max(1, sum("/draft" in key for key in same))

    def shown(self, candidate: Candidate) -> str:
        """The version as a text to compare: its code, or its diff where that is too large."""
        if self.places:
            return diff_between(self.workspace, self.base or {}, candidate.version)
        return candidate.code

    def apply(self, event: Event) -> None:
        match event:
            case Opened():
                self._open(event)
            case Compared():
                self.diff = event.diff
            case ToolDone() if event.detail:
                self._take(event.detail, is_working=True)
            case Answered() if event.detail:
                ask = self.run.asks[event.key]
                self._take(event.detail, is_working=bool(ask.tools))
                if event.detail.version:
                    enter = self.versions.known if self.only_tests(ask.agent) else self.versions.add
                    enter(event.detail.version)
            case Checked() if event.checks == self.checks_given:
                self.versions.report(event.version, event.report)
            case Examined() if event.checks == self.checks_given:
                self.versions[event.version].examined = event
            case Accepted():
                self._accept(event)
                self.checks_given += 1
                self.versions.forget_reports(recheck_all=False)
            case Noted(text=text) if text == RECHECKED:
                self.versions.forget_reports()
            case Inferred():
                self.mode_name, self.is_greeting = event.mode, event.greeting
            case Proposed():
                self.versions.calls += [call for call in event.calls if call not in self.versions.calls]
            case Probed():
                self.versions[event.version].probes |= {outcome.label: outcome for outcome in event.outcomes}
            case Said():
                self._hear(event, posted(event), is_task=not self.run.messages)

    def _take(self, written: Written, is_working: bool) -> None:
        self.workspace = self.workspace.opening(written.opened)
        if written.checked:
            self.apply(written.checked)
        elif written.version and is_working:
            self.working = written.version

    def _inherit(self, previous: "CodingState") -> None:
        self.workspace, self.base = previous.workspace, previous.version_for_next_run
        self.base_made_at = previous.run.started.at if previous.opened else previous.base_made_at
        self.checks, self.accepted = previous.checks, previous.accepted
        self._earlier_request = previous.last_work.request
        if not self.project.digest:  # a folder may have changed under them
            self._earlier_drafts = [each.version for each in previous.last_work.versions if not each.outdated]
        if not (previous.mode.changes and previous.run.ended):
            self.agreement = previous.agreement
            self.earlier_talk = (*previous.earlier_talk, *previous.run.messages)
        result = previous.run.stopped and previous.run.stopped.result
        self.earlier_objection = result.objection if result else ""
        was_checked_again = previous.task.skip_agents and not previous.task.version
        if result and result.succeeded and self.base == previous.offered and not is_imported(previous.run):
            self.verified, self.verified_on = result, previous.project
        elif self.base == previous.base and not was_checked_again:
            self.verified, self.verified_on = previous.verified, previous.verified_on

    def _attach(self, files: Iterable[File]) -> None:
        attached = {file.name: file for file in (*self.project.attached, *files)}
        self.project = replace(self.project, attached=tuple(attached.values()))
        self.attachments = {path: saved(file, file.text) for path, file in attached.items()}
        if self.opened:
            self.workspace = Workspace((*self.workspace.files.values(), *attached.values()), self.project)
        elif not self.project.digest:
            workspace = Workspace(attached.values(), self.project)
            self._rebase(workspace, carried_over(self.base, self.workspace, workspace))

    def _open(self, opened: Opened) -> None:
        self.opened = opened
        self._rebase(Workspace((*opened.files, *self.project.attached), self.project), opened.base or None)
        self._begin()
        if self.base and opened.checks in (None, self.checks_given):
            self.versions.report(self.base, opened.report)

    def _rebase(self, workspace: Workspace, base: Version | None) -> None:
        """Take the user's files anew. What was verified or accepted holds only for a change that stays."""
        made = changes(workspace, base or {})
        if made != changes(self.workspace, self.base or {}):
            self.verified = None
        if not (self.task.accepted or self.accepted.files.keys() <= {change.name for change in made}):
            self.accepted = Accepted({}, ())
        self.workspace, self.base = workspace, base

    def _begin(self) -> None:
        """Have the code checked as the run finds it, and as the user gave it."""
        versions = self.versions
        if self.base:
            versions.baseline = versions.known(self.base)
        if self.workspace.files:
            is_original = self.base and not changes(self.workspace, self.base)
            versions.original = versions.baseline if is_original else versions.known({})
        if self.base and self.task.try_drafts_first and not any(versions):
            versions.post(self.base, 1)
            for version in self._earlier_drafts[-EARLIER_DRAFTS:]:
                versions.add(version).carried = True

    def _accept(self, new: Accepted) -> None:
        self.accepted = Accepted(self.accepted.files | new.files, (*self.accepted.tests, *new.tests))

    def _hear(self, said: Said, detail: Posted, is_task: bool) -> None:
        self.workspace = self.workspace.opening(detail.opened)
        shows_task = said.source != USER and self.only_tests(said.source) and not self.versions.latest
        if detail.version and shows_task and not self.has_hands:
            # The drafts start from it, and the project is opened again to see where it leads.
            base = self.base or {}
            self.reproduction = {
                path: text for path, text in detail.version.items() if text != base.get(path)
            }
            self.base, self.opened = detail.version, None
        elif detail.version:
            earlier = self.versions.latest
            self.versions.post(detail.version, len(self.run.messages) + 1)
            if shows_task:
                self.versions[detail.version].only_shows_task = True
            if earlier and earlier.version != detail.version and self._rests_on_opinion(said, earlier):
                self.versions[detail.version].revises = earlier
        kept = [check for check in self.checks if check not in detail.dropped]
        before, self.checks = self.checks, with_added(kept, detail.checks)
        if is_task:
            self.checks_given = len(self.checks)
        elif self.checks != before:
            self.checks_given += max(1, len(self.checks) - len(kept))
            self.versions.forget_reports()
        if said.source == USER:
            self._hear_user(detail, is_task)
            return
        self.working, self.agreement = None, detail.agreement or self.agreement
        if detail.version:
            turn = self.run.open_turns[said.key]
            if turn.picked_by == "user" and not turn.aside:
                self.versions.outdate_all_but_latest()

    def _hear_user(self, detail: Posted, is_task: bool) -> None:
        if pasted := [
            file
            for file in detail.pasted
            if not is_source(file) or (is_task and is_new_code(file, self.workspace, self.base))
        ]:
            self._attach(pasted)
        self.mode_name = detail.mode or self.mode_name
        if detail.accepted:
            self._accept(detail.accepted)
        if is_task:
            self.task = detail
            if not self.project.digest:
                self._begin()

    def _rests_on_opinion(self, said: Said, earlier: Candidate) -> bool:
        """Whether nothing that ran, and nothing that the user said, called for a new version."""
        if not (
            said.source in self.run.authors and earlier.green and earlier.report and earlier.report.passed
        ):
            return False
        turn = self.run.open_turns[said.key]
        return not (earlier.crashes or earlier.outdated or turn.subtask or turn.picked_by == "user")

    def _is_a_gain(self, candidate: Candidate) -> bool:
        baseline = self.versions.baseline
        return candidate.green or baseline is None or candidate.score > baseline.score

    def _is_stray(self, candidate: Candidate) -> bool:
        """Whether it is a small model's change that mended nothing, and so probably in the wrong place."""
        baseline = self.versions.baseline
        return self.run.small_model and bool(baseline and baseline.failing) and not self._is_a_gain(candidate)


def too_large_to_show(code: dict[str, str]) -> bool:
    """Whether a draft has to be pointed at one place, since there is more than one short file."""
    return len(code) > 1 or sum(map(len, code.values())) > LONGEST_WHOLE
