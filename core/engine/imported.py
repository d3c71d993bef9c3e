"""A log from a file. Anyone can write one, so its events are checked and its results marked as unproven."""

from collections.abc import Sequence
from itertools import pairwise
from typing import TypeVar

from msgspec.structs import astuple, replace

from ..errors import InputError
from ..log.conclusion import Conclusion, result
from ..log.domain import Domain
from ..log.events import Called, Event, Noted, Said, Started, Stopped, ToolDone
from ..log.log import last_run
from ..log.run import Run
from ..log.team import USER
from ..log.terminations import EXTERNAL_STOP
from ..phrases import phrase
from ..tools.files import admit
from .requirements import Offer
from .resources import Resources

IMPORTED = phrase("import.imported_run")
UNPROVEN = phrase("import.unproven")
CUT_SHORT = phrase("import.cut_short")
RECHECKED = phrase("import.rechecked")
LATEST = 2**35  # seconds: a time that every calendar can still show

Noteworthy = TypeVar("Noteworthy", Said, Conclusion)


def is_imported(run: Run) -> bool:
    return IMPORTED in run.task.notes


def as_imported(events: Sequence[Event], resources: Resources, *, resumable: bool = False) -> list[Event]:
    """Return the events, checked, and marked as imported so that forks and exports say so too."""
    _check(events, resources.registry.domain)
    run, at = last_run(events, resources.registry), events[-1].at
    run.started.team.replace()  # a follow-up inherits it
    if not (run.ended and isinstance(events[-1], Stopped)):
        if resumable and not run.ended and _may_go_on(run, resources):
            rest = run.stopped or Stopped(EXTERNAL_STOP, "paused")
            events = [*events, Noted(RECHECKED, at=at), replace(rest, result=result(run), at=at)]
        else:
            events = [*events, Stopped(CUT_SHORT, result=result(run), at=at)]
    return [events[0], *(_marked(before, event) for before, event in pairwise(events))]


def _may_go_on(run: Run, resources: Resources) -> bool:
    """Whether the run may be resumed: not if the file would choose a folder, a model or a tool's call."""
    if run.state.task_info.on_disk or run.tools.open:
        return False
    teams, specs = (run.team, *run.started.routes), resources.toolbox.specs
    return all(specs.get(spec.name) == spec for spec in run.started.tools) and Offer(resources).has(teams)


def _check(events: Sequence[Event], domain: Domain) -> None:
    """Raise InputError for events that no run could have written, or files that no user could attach."""
    if not events or not isinstance(events[0], Started):
        raise InputError(phrase("import.no_run"))
    for event, after in zip(events, [*events[1:], None], strict=True):
        if not 0 <= event.at < LATEST:
            raise InputError(phrase("import.bad_time", time=event.at))
        if isinstance(event, Started) and not (isinstance(after, Said) and after.source == USER):
            raise InputError(phrase("import.no_task"))
        if isinstance(event, Called) and min(astuple(event.completion.usage)) < 0:
            raise InputError(phrase("import.negative_tokens"))
        if isinstance(event, ToolDone) and (faults := admit(event.output.files, {})[1]):
            raise InputError(faults[0])
        domain.vet(event)


def _marked(before: Event, event: Event) -> Event:
    if isinstance(before, Started) and isinstance(event, Said):
        return _noting(IMPORTED, event)
    if isinstance(event, Stopped) and event.result:
        return replace(event, result=_noting(UNPROVEN, event.result))
    return event


def _noting(note: str, record: Noteworthy) -> Noteworthy:
    return record if note in record.notes else replace(record, notes=(note, *record.notes))
