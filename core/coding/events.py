"""Coding's part of the log: the `detail` of general events, and a few events of its own."""

from typing import Literal

from msgspec import Struct, field

from ..log.events import Answered, Asked, Event, Said, Started, Stopped, ToolDone
from ..verifiers.base import Check, Outcome, ProposedTest, Report, Scrutiny
from ..workspace.files import File
from ..workspace.finding.outline import Place
from ..workspace.patches import Change
from ..workspace.workspace import Project, Version
from .trust.records import CallQuestion, Evidence, Finding, Suspect

Status = Literal["verified", "failing", "unverified", "answered", "none"]
ModeName = Literal["change", "refactor", "review", "tests", "explain", "talk"]
AcceptLevel = Literal["new", "all"]  # which proposed tests the user accepts


class Subject(Struct, frozen=True, omit_defaults=True):
    """The code that an ask is about: the files of a version, one definition, or one line."""

    version: Version | None = None
    place: Place | None = None  # in the code that the run began with. With a `focus`, it is that line
    with_tools: bool = False  # the agent works on the current version, and looks up what it needs


class Written(Struct, frozen=True, omit_defaults=True):
    """The edits in a reply or a tool call: the version that they make, or why they make none."""

    version: Version | None = None
    imports: tuple[str, ...] = ()  # lines added because the model forgot them
    notes: tuple[str, ...] = ()  # on what was left out of it
    refusal: str = ""
    opened: tuple[File, ...] = ()  # a project's files that no earlier version touched
    checked: "Checked | None" = None  # what a call of `run_checks` found


class Draft(Struct, frozen=True, omit_defaults=True):
    version: Version
    report: Report
    diff: str = ""  # in a project, whose files are too long to show


class Accepted(Event, frozen=True):
    """Proposed tests that the user has made their own."""

    files: Version
    tests: tuple[str, ...]  # those that do not pass on the user's code, and so have to be mended


class Agreement(Struct, frozen=True, omit_defaults=True):
    """What a discussion came to, in a model's words."""

    agreed: tuple[str, ...] = ()
    undecided: tuple[str, ...] = ()


class Posted(Struct, frozen=True, omit_defaults=True):
    """What comes with a message: from an agent the evidence, from the user the checks and the mode."""

    version: Version | None = None
    report: Report | None = None
    drafts: tuple[Draft, ...] = ()  # tried and set aside
    probes: tuple[Outcome, ...] = ()
    checks: tuple[Check, ...] = ()
    pasted: tuple[File, ...] = ()  # the code and the tests in the text
    mode: ModeName | None = None  # None leaves it as it is, or to be inferred
    dropped: tuple[Check, ...] = ()  # the chat's earlier checks that no longer hold
    replaces_checks: bool = False  # `checks` were given as a new list
    skip_agents: bool = field(default=False, name="only_checks")  # the code is only checked
    try_drafts_first: bool = field(default=False, name="checks_alone")  # one of the last run's may pass
    accepted: Accepted | None = None
    accepts: AcceptLevel | None = None  # in advance, whatever the run will propose
    since: str = ""  # the git revision whose later changes are to be reviewed or explained
    findings: tuple[Finding, ...] = ()
    agreement: Agreement | None = None
    opened: tuple[File, ...] = ()


class Opened(Event, frozen=True):
    """A project as the run found it, and where in it to look."""

    files: tuple[File, ...]
    base: Version  # what is left of the chat's earlier change
    report: Report  # on `base`
    places: tuple[Place, ...]  # the likeliest first; none if the code is shown whole
    failing_test: str
    guides: dict[str, str]  # each AGENTS.md that bears on the places
    paths: tuple[str, ...]  # of the files near those
    notes: tuple[str, ...]
    suspects: tuple[Place, ...] = ()  # single lines
    checks: int | None = None  # as in `Checked`

    @property
    def failures(self) -> list[Outcome]:
        """The checks that fail, or else the test that a critic took from the user's report."""
        proposed = [Outcome(test.name, False, error=test.error) for test in self.report.proposed]
        return self.report.failures or proposed


class Compared(Event, frozen=True):
    """What has changed in the project since a git revision."""

    diff: str


class Inferred(Event, frozen=True):
    """The mode of a run for which the user chose none."""

    mode: ModeName
    greeting: bool = False  # the words are a courtesy: one agent answers, or only their checks count


class Checked(Event, frozen=True):
    version: Version
    report: Report
    checks: int  # how many the run had been given by then; the user can add more


class Proposed(Event, frozen=True):
    """Model-written calls, to be tried on every program that passes."""

    calls: tuple[str, ...]


class Probed(Event, frozen=True):
    version: Version
    outcomes: tuple[Outcome, ...]


class Examined(Event, frozen=True):
    version: Version
    checks: int
    outcomes: tuple[Outcome, ...]  # of variations of the user's examples
    scrutiny: Scrutiny | None  # None for a version that was not the best


class Result(Struct, frozen=True):
    status: Status
    code: str | None = None
    report: Report | None = None
    summary: str = ""  # one sentence: what stands behind the status
    notes: tuple[str, ...] = ()
    proposals: tuple[str, ...] = ()  # model-written asserts that the user may accept or correct
    text: str | None = None  # the answer in prose
    changes: tuple[Change, ...] = ()  # to the user's own files
    patch: bytes = b""  # all of them, for `git apply` or `patch -p1`
    unchanged: bool = False  # `code` is the user's, as they gave it
    removed: tuple[str, ...] = ()  # each file and definition that the changes delete
    step: bytes = b""  # the patch from the chat's last result to this one
    mode: ModeName | None = None  # None where there was no code to choose a mode for
    kept: "Result | None" = None  # the chat's code as it stands, where this run did not replace it
    project: str = ""  # the folder that the changes can be applied to
    before: Report | None = None  # a project's tests as the run found them
    evidence: Evidence | None = None
    questions: tuple[CallQuestion, ...] = ()
    findings: tuple[Finding, ...] = ()  # the agents' claims about this code, the confirmed ones first
    possible_bugs: tuple[Suspect, ...] = ()
    proposed_tests: tuple[ProposedTest, ...] = ()  # they count once the user accepts them
    objection: str = ""  # what an agent still holds against the change, with its name
    agreed: tuple[str, ...] = ()  # after talk: the decisions, which the next work follows
    undecided: tuple[str, ...] = ()

    @property
    def succeeded(self) -> bool | None:
        return {"verified": True, "failing": False}.get(self.status)


EVENTS = (
    *(Started[Project], Asked[Subject], Answered[Written], Said[Posted], ToolDone[Written], Stopped[Result]),
    *(Inferred, Opened, Compared, Checked, Proposed, Probed, Examined, Accepted),
)


def posted(said: Said) -> Posted:
    return said.detail or Posted()


def version_in(event: Answered | Said) -> Version | None:
    return event.detail.version if event.detail else None
