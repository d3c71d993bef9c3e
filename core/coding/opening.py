"""A run's first job in a large project or a folder: try the code as it is, and find where to look."""

from collections import ChainMap, defaultdict
from itertools import islice, takewhile, zip_longest
from pathlib import PurePosixPath
from posixpath import dirname
from threading import Event as Flag

from ..errors import InputError
from ..phrases import phrase, with_texts
from ..verifiers.base import Check, Outcome, Report
from ..verifiers.commands.file_names import is_test
from ..workspace.finding.failures import failing_test
from ..workspace.finding.outline import Place
from ..workspace.finding.ranking import ranked
from ..workspace.finding.suspect_lines import suspect_lines
from ..workspace.languages import is_program
from ..workspace.workspace import Version, Workspace
from .events import Opened
from .folder import Folder, carried_change, earlier_snapshot
from .jobs import built_in_verifier, checks_for, report_on, unmasked, verify
from .state import CodingRun, too_large_to_show

OPENED_CHARACTERS = 1_000_000  # of the files that the places are in, since the log holds those
GUIDE = "AGENTS.md"
NEAR_PATHS = 100
SUSPECTS = 16


def open_project(run: CodingRun, cancel: Flag) -> Opened:
    state, found = run.state, Folder(run)
    checks_given, by_hand = state.checks_given, state.task.version or {}
    carried, notes = carried_change(run, found)
    _refuse_stale(run, found, by_hand)
    workspace = Workspace((*found.opened([*carried, *by_hand]), *state.project.attached), state.project)
    folder = Folder(run, carried)
    report = report_on(run, carried, cancel, workspace) if folder else Report(executed=False)

    # To find the place, and for nothing else, a critic's test counts as one of the user's.
    own = [Check(path, "accepted", text or "") for path, text in state.reproduction.items()]
    checks = [*checks_for(state, carried)[0], *own]
    leads = verify(run, carried, checks, cancel, workspace) if own else report
    failures, covered = _failures(leads), None
    # Ranking may search every file, which masking would make slow. It leaves the lines where they are.
    stored = found.snapshot.texts if found.snapshot else found
    texts = ChainMap({path: text or "" for path, text in workspace.placed(carried).items()}, stored)  # type: ignore[arg-type]
    code = list(islice((path for path in texts if is_program(path) and not is_test(path)), 2))
    places: list[Place] = []
    if not code or too_large_to_show({path: texts[path] for path in code}):
        if leads.command and leads.failures:
            real_checks = with_texts(checks, run.secrets.reveal)
            covered = built_in_verifier(run).covered(*unmasked(run, workspace, carried), real_checks, cancel)
        request = "\n".join([run.task.text, *state.agreement.agreed])
        places = _affordable(ranked(texts, request, failures, is_test, covered=covered), folder)
    paths = [place.path for place in places] or code
    files = found.opened([*paths, *workspace.files]) or found.opened(islice(stored, 1))
    return Opened(
        files,
        workspace.holding((*files, *state.project.attached)).version(workspace.placed(carried)),
        report,
        tuple(places),
        failing_test(texts, failures[0], folder) if failures and not report.exit_only else "",
        _guides(folder, paths),
        _near(folder, paths[0] if paths else "") if found.snapshot else (),
        (*(found.snapshot.notes if found.snapshot else ()), *notes),
        tuple(suspect_lines(folder, places, failures, covered or {}, SUSPECTS) if leads.failures else ()),
        checks_given,
    )


def _refuse_stale(run: CodingRun, found: Folder, by_hand: Version) -> None:
    """Refuse a file edited on the page that would overwrite what has been saved in the folder since."""
    earlier = run.state.workspace
    if not (by_hand and earlier.project.digest and found.snapshot):
        return
    before, now = earlier_snapshot(run), found.snapshot.manifest
    for path, text in by_hand.items():
        is_ours = found.get(path) in (text, earlier.all_texts(run.state.base).get(path))
        if before:
            is_changed = before.manifest.files.get(path) != now.files.get(path)
        else:
            is_changed = found.get(path) != earlier.all_texts(None).get(path)
        if is_changed and not is_ours:
            raise InputError(phrase("project.changed_since", path=path))


def _failures(report: Report) -> list[Outcome]:
    """The failed tests, or else the error of code that does not compile, which names places too."""
    if report.failures or not report.error:
        return report.failures
    return [Outcome("", False, error=report.error, trace=report.trace)]


def _affordable(places: list[Place], folder: Folder) -> list[Place]:
    sizes: dict[str, int] = {}
    for path in (place.path for place in places if place.path in folder):
        if sum(sizes.values()) + len(folder[path]) <= OPENED_CHARACTERS:
            sizes[path] = len(folder[path])
    return [place for place in places if place.path in sizes]


def _guides(folder: Folder, paths: list[str]) -> dict[str, str]:
    above = (parent for path in ["root", *paths] for parent in reversed(PurePosixPath(path).parents))
    guides = dict.fromkeys(str(parent / GUIDE) for parent in above)
    return {path: folder[path] for path in guides if path in folder}


def _near(folder: Folder, place: str) -> tuple[str, ...]:
    """A map: the code beside the likeliest place, some of every other folder's, and the files at the root."""
    stem, folders = PurePosixPath(place).stem, place.split("/")

    def distance(path: str) -> tuple[bool, int]:
        parts = path.split("/")
        return stem not in parts[-1], -sum(takewhile(bool, map(str.__eq__, folders, parts)))

    by_folder = defaultdict(list)
    for path in sorted(folder, key=distance):
        if is_program(path) or not ("/" in path or path.startswith(".")):
            by_folder[dirname(path)].append(path)
    return tuple(
        islice((path for row in zip_longest(*by_folder.values()) for path in row if path), NEAR_PATHS)
    )
