"""The versions that a run has met, how each has done, and which is best."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

from ..log.events import Answered, Said
from ..verifiers.base import Outcome, ProposedTest, Report, Scrutiny
from ..workspace.workspace import Version, digest
from .events import Examined, version_in
from .trust.values import same, value_of
from .trust.written_tests import sorted_tests


@dataclass(eq=False)
class Candidate:
    version: Version
    code: str  # the version as one text, to show and to compare
    report: Report | None = None  # None until it has run against the current checks
    probes: dict[str, Outcome] = field(default_factory=dict)
    posted: int = 0  # the number of the last message that showed it; 0 for a private draft
    outdated: bool = False  # written before the user asked for a change
    carried: bool = False  # a draft of the run before
    only_shows_task: bool = False  # it adds a critic's test to the code that the run began with
    examined: Examined | None = None
    revises: "Candidate | None" = None  # the passing one that it replaced on no more than an opinion

    @property
    def delivered(self) -> Version:
        """The version to hand over. Of tests that were written on request, only those that pass."""
        if self.report and self.report.model_written:
            return sorted_tests(self.version, self.report).kept
        return self.version

    @property
    def varied(self) -> dict[str, Outcome]:
        return {outcome.label: outcome for outcome in self.examined.outcomes} if self.examined else {}

    @property
    def results(self) -> dict[str, Outcome]:
        """What it gave on the agents' inputs and on the variations, by call."""
        return {call: each for call, each in self.probes.items() if not each.skipped} | self.varied

    @property
    def scrutiny(self) -> Scrutiny:
        return (self.examined and self.examined.scrutiny) or Scrutiny()

    def differences(self, other: "Candidate") -> list[str]:
        """The calls on which the two give different things. Two crashes are alike."""
        theirs = other.results
        pairs = ((ours, theirs[call]) for call, ours in self.results.items() if call in theirs)
        return [
            a.label
            for a, b in pairs
            if (a.passed or b.passed) and value_of(a) and value_of(b) and not same(value_of(a), value_of(b))
        ]

    @property
    def changes_passing_behaviour(self) -> bool:
        old = self.revises
        return bool(old and old.green and any(old.results[call].passed for call in old.differences(self)))

    @property
    def failing(self) -> bool:
        """Whether the team has more to mend. What only waits for the user to accept a test is not that."""
        return self.report is not None and has_faults(self.report)

    @property
    def green(self) -> bool:
        """Whether it ran, and the team has nothing to mend."""
        return self.report is not None and self.report.executed and not self.failing

    @property
    def crashes(self) -> list[Outcome]:
        return [outcome for outcome in self.probes.values() if not (outcome.passed or outcome.skipped)]

    @property
    def score(self) -> tuple[bool, bool, int, bool]:
        """How it does on the user's checks."""
        if self.report is None:
            return False, False, -1, False
        return not self.failing, not self.report.failing, self.report.passed, not self.report.error


def has_faults(report: Report) -> bool:
    """Whether anything would still fail once the user had accepted the proposed tests."""
    if report.error or any(test.after == "failed" for test in report.proposed):
        return True
    shown = [test for test in report.proposed if test.before != "passed" or test.after == "removed"]
    excused = sum(is_replaced(each, shown) and not each.failed_before for each in report.failures)
    if any(test.after == "passed" and not test.changes_yours for test in shown):
        excused += report.old_failures
    return report.failed > excused


def is_replaced(outcome: Outcome, proposed: Iterable[ProposedTest]) -> bool:
    """Whether a proposal changes this test of the user's, or something else in its file that it may use."""
    names = outcome.label, outcome.label.partition("::")[0]
    return any(test.changes_yours and test.after != "failed" and test.name in names for test in proposed)


class Candidates:
    def __init__(self, listing: Callable[[Version], str]) -> None:
        self._listing = listing
        self._by_digest: dict[str, Candidate] = {}
        self.unchecked: dict[str, Candidate] = {}
        self.calls: list[str] = []
        self.latest: Candidate | None = None  # the last one posted
        self.baseline: Candidate | None = None  # the code as the run found it
        self.original: Candidate | None = None  # the files as the user gave them, if there are any
        self._entered: dict[str, Candidate] = {}

    def __iter__(self) -> Iterator[Candidate]:
        """The candidates that somebody wrote or posted in this run."""
        return iter(self._entered.values())

    def __getitem__(self, version: Version) -> Candidate:
        """The version's candidate, which has no report if the run has not met it."""
        return self._by_digest.get(digest(version)) or Candidate(version, self._listing(version))

    def add(self, version: Version) -> Candidate:
        return self._entered.setdefault(digest(version), self.known(version))

    def known(self, version: Version) -> Candidate:
        """The version's candidate. It will be checked, but only `add` enters it for the result."""
        if (name := digest(version)) not in self._by_digest:
            self._by_digest[name] = Candidate(version, self._listing(version))
        if self._by_digest[name].report is None:
            self.unchecked[name] = self._by_digest[name]
        return self._by_digest[name]

    def report(self, version: Version, report: Report) -> None:
        self.known(version).report = report
        self.unchecked.pop(digest(version), None)

    def of(self, event: Answered | Said) -> Candidate | None:
        return self[version] if (version := version_in(event)) else None

    def post(self, version: Version, number: int) -> None:
        self.latest = self.add(version)
        self.latest.posted, self.latest.outdated = number, False

    def outdate_all_but_latest(self) -> None:
        """Forget the inputs and the other programs' results, since the user now wants something else."""
        self.calls = []
        for each in self:
            each.probes, each.outdated = {}, each is not self.latest

    def forget_reports(self, *, recheck_all: bool = True) -> None:
        """Have the versions checked again; without `recheck_all`, not the drafts that were set aside."""
        needed = self.best, self.latest, self.baseline, self.original
        for each in self._by_digest.values():
            each.report = each.examined = None
        self.unchecked = {
            name: each for name, each in self._by_digest.items() if recheck_all or each in needed
        }

    @property
    def partly_checked(self) -> list[Candidate]:
        """Those that may be handed over, though only some tests have run on them."""
        needed = dict.fromkeys((self.best, self.latest))
        return [each for each in needed if each and each.report and each.report.partial]

    @property
    def unprobed(self) -> list[Candidate]:
        if not self.calls:
            return []
        tried = list(self) or filter(None, [self.baseline])  # in a review, before anyone has posted it
        return [v for v in tried if v.green and not v.outdated and len(v.probes) < len(self.calls)]

    def rivals_of(self, candidate: Candidate) -> list[Candidate]:
        return [each for each in self if each.green and not each.outdated and each is not candidate]

    @property
    def best(self) -> Candidate | None:
        """The best by the user's checks; then posted, current, with the fewest crashes, and latest."""
        return max(
            self,
            key=lambda v: (
                not v.only_shows_task,
                v.score,
                v.posted > 0,
                not v.outdated,
                not v.changes_passing_behaviour,
                -len(v.crashes),
                v.posted,
            ),
            default=None,
        )
