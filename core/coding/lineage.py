"""Every version of the code over a chat's runs, in the order in which they appeared."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain

from ..log.events import Event
from ..log.log import Log
from ..log.registry import Registry
from ..log.team import USER
from ..verifiers.base import Report
from ..workspace.patches import changes
from ..workspace.workspace import Version, Workspace
from .events import version_in
from .state import CodingRun


@dataclass(frozen=True)
class Entry:
    number: int  # from 1, over the whole chat
    run: int
    author: str
    version: Version
    report: Report | None
    workspace: Workspace
    original: bool  # as the user attached or pasted it
    set_aside: bool = False  # a draft that nobody posted
    best: bool = False  # the one that the chat offers

    @property
    def files(self) -> dict[str, str]:
        return self.workspace.texts(self.version)

    @property
    def main_files(self) -> list[str]:
        """The paths that the version writes."""
        return list(self.workspace.placed(self.version))


def lineage(events: Sequence[Event], registry: Registry) -> list[Entry]:
    entries: list[Entry] = []
    runs = _runs(events, registry)
    for number, run in enumerate(runs, 1):
        workspace, versions = run.state.workspace, run.state.versions
        baseline, best = versions.baseline, versions.best
        is_new = baseline and all(workspace.texts(baseline.version) != entry.files for entry in entries)
        given = [baseline] if baseline and is_new else []
        for each in dict.fromkeys([*given, *(each for each in versions if each is best or not each.carried)]):
            original = each in given
            author = USER if original else _author(run, each.version)
            entry = Entry(len(entries) + 1, number, author, each.version, each.report, workspace, original)
            is_offered = each is best and each.delivered == runs[-1].state.offered
            is_aside = not (original or each.posted or each is best)
            entries.append(replace(entry, set_aside=is_aside, best=is_offered))
    last = next((entry for entry in reversed(entries) if entry.best), None)
    return [replace(entry, best=entry is last) for entry in entries]


def going_back_to(entry: Entry, entries: Sequence[Entry]) -> Version:
    """Return a version that makes a folder what the entry shows, though later ones may have been applied."""
    texts: Version = {}
    for later in (each for each in reversed(entries) if each.run >= entry.run and not each.set_aside):
        originals = later.workspace.all_texts(None)
        texts |= {each.name: originals.get(each.name) for each in changes(later.workspace, later.version)}
    own = {each.name: entry.version[each.name] for each in changes(entry.workspace, entry.version)}
    return (texts | own) or entry.version


def _runs(events: Sequence[Event], registry: Registry) -> list[CodingRun]:
    """Return every run, the current one last. A log keeps only that one, so the events are folded again."""
    log, runs = Log(lambda position, events: None, registry), dict[int, CodingRun]()
    for event in events:
        log.fold([event])
        runs.pop(log.run.number, None)
        runs[log.run.number] = log.run
    return list(runs.values())


def _author(run: CodingRun, version: Version) -> str:
    """Return who wrote the version, though another may have posted it."""
    writers = (run.asks[key].agent for key, answer in run.answers.items() if version_in(answer) == version)
    posters = (said.source for said in run.messages if version_in(said) == version)
    return USER if version == version_in(run.task) else next(chain(writers, posters, run.authors), USER)
