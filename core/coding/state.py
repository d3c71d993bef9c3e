"""What is known of a coding run. folding.py keeps it up to date."""

from ..log.domain import State
from ..log.events import Said
from ..log.run import Run
from ..log.team import USER
from ..verifiers.base import Check
from ..workspace.finding.outline import Place
from ..workspace.patches import diff_between
from ..workspace.workspace import NO_PROJECT, Project, Version, Workspace
from .candidates import Candidate, Candidates
from .events import Accepted, Agreement, ModeName, Opened, Posted, Result, posted, version_in
from .modes import MODES, Mode

CodingRun = Run["CodingState"]
LONGEST_WHOLE = 6_000  # characters of code that a draft is shown as one piece


class CodingState(State[CodingRun]):
    """Until its project is opened, a follow-up holds the workspace and the change of the run before."""

    def __init__(self, run: CodingRun) -> None:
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
        self.earlier_work: CodingState | None = None  # the last run before this one that was not talk
        self.working: Version | None = None  # what the tools have made in the turn that is open
        self.checks_given = 0  # unlike their number, this grows whenever they change

        self.workspace = Workspace()
        self.base: Version | None = None  # the code that the run begins with
        self.base_made_at = 0.0  # when the run that left it began
        self.verified: Result | None = None  # an earlier run's result for `base`, if it was verified
        self.verified_on = NO_PROJECT  # the files as that run found them
        self.verified_by: tuple[Check, ...] = ()  # its checks, or none once a run has put it in doubt
        self.before_paste: CodingState | None = None  # the state before pasted code replaced the chat's
        self.checks: tuple[Check, ...] = ()
        self.accepted = Accepted({}, ())
        self.earlier_drafts: list[Version] = []
        self.earlier_request = ""
        self.earlier_objection = ""  # to the last run's change

    @property
    def mode(self) -> Mode:
        return MODES[self.mode_name or "change"]

    @property
    def request(self) -> str:
        """The user's words about the task, with those of the talk before it and what that agreed.

        A run that only checks again has the request of the run before too.
        """
        said = (each.text for each in (*self.earlier_talk, *self.run.messages) if each.source == USER)
        earlier = self.earlier_request if self.task.skip_agents else ""
        return "\n".join([earlier, *said, *self.agreement.agreed])

    @property
    def is_talk(self) -> bool:
        return self.mode_name == "talk"

    @property
    def last_work(self) -> "CodingState":
        """The state of the chat's last run that was not talk, or else of its first."""
        return self.earlier_work if self.may_be_talk and self.earlier_work else self

    @property
    def has_worked(self) -> bool:
        """Whether agents have written what was asked for, and the run is over. That uses up the talk."""
        run = self.run
        has_written = self.versions.latest or not run.authors
        return bool(self.mode.changes and run.ended and run.turns and has_written)

    @property
    def is_still_verified(self) -> bool:
        """Whether `verified` was reached with today's checks and files, and none of the checks fails now."""
        baseline = self.versions.baseline
        is_current = self.still_has(self.verified_by, self.verified_on)
        return bool(self.verified and is_current and not (baseline and baseline.failing))

    @property
    def has_code(self) -> bool:
        return bool(self.base or self.workspace.code or self.project.digest)

    @property
    def can_discuss(self) -> bool:
        """Whether talk may be inferred. Other teams have a plan, or answer in words anyway."""
        team = self.run.started.team
        return bool(self.run.authors) and team.policy in ("round-robin", "selector", "manual")

    @property
    def brings_checks(self) -> bool:
        """Whether an assert or an example came with the user's first message."""
        return any(check.kind in ("assert", "example") for check in self.task.checks)

    @property
    def may_be_talk(self) -> bool:
        """Whether the run is talk, or may yet be found to be. So long, nothing is run."""
        task, run = self.task, self.run
        if self.mode_name or run.turns or run.open_turns:
            return self.is_talk
        return self.can_discuss and not (self.brings_checks or task.version or task.skip_agents)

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

    def still_has(self, checks: tuple[Check, ...], project: Project) -> bool:
        """Whether the user has given no other checks or files since. A folder may have moved on by itself."""
        now = self.project
        is_same_source = (now.root or now.digest) == (project.root or project.digest)
        return set(checks) == set(self.checks) and project.attached == now.attached and is_same_source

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
