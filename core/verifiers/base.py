"""Checks, and what came of running them."""

from collections.abc import Sequence
from threading import Event as Flag
from typing import Literal, Protocol

from msgspec import Struct, field

from ..workspace.workspace import Version, Workspace

Trace = tuple[tuple[str, int], ...]  # a project's paths and lines (0: unknown), the innermost last


class Check(Struct, frozen=True, omit_defaults=True):
    """One thing that a version must do. By its kind, `source` is:

    assert   Python statements that must run to their end
    example  the source of a `>>>` example, whose output must be `want`
    tests    the name of an attached pytest or unittest file
    setup    statements that later checks need; counts only when it fails
    command  a shell command that runs a project's tests
    probe    a model-written expression with no expected value; never makes code verified
    accepted the path of a file whose tests, in the text `want`, are the user's own. It tests nothing itself
    deleted  the path of a test file whose deletion the user accepted
    """

    source: str
    kind: Literal["assert", "example", "tests", "setup", "command", "probe", "accepted", "deleted"] = "assert"
    want: str = ""


class Outcome(Struct, frozen=True, omit_defaults=True):
    """One check on one program. A test file gives one outcome a test."""

    label: str
    passed: bool  # for a probe: it returned, or the program refused it with a `raise` of its own
    expected: str = ""
    got: str = ""
    error: str = ""
    skipped: bool = False  # then it has not passed, and is no failure either
    trace: Trace = ()
    failed_before: bool = False  # it failed on the unchanged project too


class Tally(Struct, frozen=True, omit_defaults=True):
    passed: int = 0
    failed: int = 0
    skipped: int = 0

    @property
    def total(self) -> int:
        return self.passed + self.failed + self.skipped


TestStatus = Literal["passed", "failed", "skipped", "not run", "removed"]


class ProposedTest(Struct, frozen=True, omit_defaults=True):
    """A test, or a file that tests depend on, which a version adds, changes or deletes."""

    name: str
    before: TestStatus  # the proposed test on the user's unchanged code
    after: TestStatus  # the proposed test on the version
    changes_yours: bool  # it changes or removes the user's tests, their data, helpers or runner settings
    file: str = ""  # the file to accept. Every file with a proposed change is named by at least one entry
    source: str = ""  # a new test's code, or else a diff
    error: str = ""  # why it fails on the version


class Report(Struct, frozen=True, omit_defaults=True):
    """One program against the user's checks. A check that did not reach its end has a failed outcome."""

    outcomes: tuple[Outcome, ...] = ()
    error: str = ""  # why the program did not load
    output: str = ""
    executed: bool = True  # False when execution is off
    model_written: bool = False  # the outcomes are of a model's tests, which stand in for the user's checks
    command: str = ""  # the test command that was run, if the checks are a project's tests
    unlisted: Tally = Tally()  # tests that are only counted. If any failed, some failures are listed too
    trace: Trace = ()  # the places that go with `error`
    notes: tuple[str, ...] = ()  # whole sentences for the user
    exit_only: bool = False  # the command gives no report per test, so it is the one outcome
    proposed: tuple[ProposedTest, ...] = ()  # they count for nothing until the user accepts them
    mended: tuple[str, ...] = ()  # the command's tests that failed or could not run before, and pass now
    skipped_tests: tuple[str, ...] = ()  # labels; the first few hundred
    old_failures: int = 0  # how many of `failed` failed on the unchanged project too
    partial: bool = False  # only some of the tests were run, so it can only be failing

    @property
    def passed(self) -> int:
        return sum(outcome.passed for outcome in self.outcomes) + self.unlisted.passed

    @property
    def failed(self) -> int:
        return len(self.failures) + self.unlisted.failed

    @property
    def skipped(self) -> int:
        return sum(outcome.skipped for outcome in self.outcomes) + self.unlisted.skipped

    @property
    def total(self) -> int:
        return len(self.outcomes) + self.unlisted.total

    @property
    def failures(self) -> list[Outcome]:
        return [outcome for outcome in self.outcomes if not (outcome.passed or outcome.skipped)]

    @property
    def failing(self) -> bool:
        return bool(self.error or self.failed)


class Spot(Struct, frozen=True, omit_defaults=True):
    """A line, or one way of a condition on it."""

    path: str = field(name="file")  # gradio_client would try to download a "path"
    line: int
    way: Literal["", "true", "false"] = ""
    condition: str = ""
    calls: tuple[str, ...] = ()  # inputs that get there


class Mutant(Struct, frozen=True, omit_defaults=True):
    path: str = field(name="file")  # gradio_client would try to download a "path"
    line: int
    before: str
    after: str
    calls: tuple[str, ...] = ()  # inputs on which it gives something else


class Scrutiny(Struct, frozen=True):
    """How closely the checks hold a change. With no lines, that could not be measured."""

    lines: int = 0
    branches: int = 0
    branches_taken: int = 0
    unreached: tuple[Spot, ...] = ()
    mutants: int = 0
    missed: tuple[Mutant, ...] = ()


class Verifier(Protocol):
    """Safe to share between threads."""

    def verify(self, workspace: Workspace, version: Version, checks: Sequence[Check], cancel: Flag) -> Report:
        """An outcome for every check but a `setup` that passed. After a cancel the report is not read."""
