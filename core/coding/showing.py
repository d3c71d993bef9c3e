"""What a prompt shows of the project: a context that comes with the task, and the code under discussion."""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import groupby
from operator import itemgetter

from msgspec.structs import replace

from ..log.domain import Shown
from ..log.events import Ask
from ..phrases import phrase
from ..text import fenced, paragraphs
from ..verifiers.python.reading.checks import show
from ..verifiers.subject import command_of
from ..workspace.finding.outline import Place, excerpt, outline
from ..workspace.languages import is_program
from ..workspace.workspace import Version, fence_tag
from .events import Opened, Subject
from .evidence import describe
from .state import LONGEST_WHOLE, CodingState

LONG_CONTEXT = 32_000  # characters of code
SHORT_FILES = 4_000  # characters of all the attachments that are shown by their start
LONG_GUIDES, SHORT_GUIDES = 32_000, 2_000
WARM_START = 5_000  # characters of code in the first prompt of an agent with tools
BESIDE_A_DIFF = 1_000  # characters of changed code that a small critic or judge reads as well
MAP_PATHS = 40
FAILURES = 3
NEAR_LINES = 14
SHORT_TEST = 12  # lines, of which the last is the one that failed


def shown_for(state: CodingState, ask: Ask, small: bool) -> Shown:
    """A small model reads slowly, so in a large project it gets only the short context."""
    subject: Subject = ask.detail or Subject()
    if subject.with_tools:
        start = partial(_warm_start, state, ask.agent)
        return Shown(list(start(short=False)), list(start(short=True)))
    whole = _shown_whole(state, subject)
    short = _context(state, ask.agent, whole, short=True)
    context = short if small and state.places else _context(state, ask.agent, whole, short=False)
    if state.diff:
        return Shown(context, short, "", _diff(state, LONGEST_WHOLE if small else LONG_CONTEXT), small)
    if whole is None:
        has_diff = state.mode.changes and state.only_tests(ask.agent) and not subject.place
        work = _parts(state, subject, BESIDE_A_DIFF if small and has_diff else LONGEST_WHOLE)
    else:
        work = (code := state.workspace.listing(whole)) and fenced(code, fence_tag(whole))
    is_new_program = not (state.workspace.code or state.project.digest)
    return Shown(context, short, state.run.prompt("code.current"), work, small or is_new_program)


def opening_notes(state: CodingState) -> list[str]:
    """What the user is told of the project as it was found, and of what was too long to show."""
    if not (opened := state.opened):
        return []
    room = _guide_room(opened, short=state.run.small_model and bool(state.places))
    cut = [path for path, text in opened.guides.items() if len(text) > room]
    notes = [*opened.notes, *(phrase("project.guide_cut", path=path, count=room) for path in cut)]
    longest = LONGEST_WHOLE if state.run.small_model else LONG_CONTEXT
    return [*notes, phrase("project.diff_cut", count=longest)] if len(state.diff or "") > longest else notes


def part(state: CodingState, path: str, code: str) -> str:
    return state.run.prompt("project.part", path=path, code=fenced(code, fence_tag([path.partition(":")[0]])))


def _warm_start(state: CodingState, agent: str, short: bool) -> Iterator[str]:
    """What saves an agent with tools its first calls. Once there is a change, its diff does that."""
    run, opened, texts = state.run, state.opened, state.workspace.all_texts(state.current)
    is_reviewing = state.only_tests(agent) and state.versions.latest
    yield from _unseen_checks(state)
    yield from _guides(state, short)
    if command := command_of(state.checks):
        yield run.prompt("hands.test_command", command=command)
    paths = [
        *(file.name for file in state.project.attached if file.name in texts),
        *(opened.paths if opened else texts),
    ]
    yield _map(state, paths[:MAP_PATHS]) if paths else ""
    if opened and opened.report.failing and not state.versions.latest:
        yield _failures(state, opened, short)
    yield _diff(state, LONGEST_WHOLE if short else LONG_CONTEXT) if state.diff else ""
    is_outdated = state.is_talk and state.project.digest  # talk does not open the project again
    room = 0 if short or is_reviewing or is_outdated or state.diff else WARM_START
    before = state.workspace.all_texts(state.base)
    for path in () if state.places else [path for path in texts if len(texts[path]) <= room]:
        if (room := room - len(texts[path])) >= 0:
            yield _file(state, path, texts[path], len(texts[path]))
    for place in (place for place in state.places if texts.get(place.path) == before[place.path]):
        if len(code := excerpt(texts[place.path], place)) <= room:
            room -= len(code)
            yield part(state, f"{place.path}:{place.start}", code)


def _map(state: CodingState, paths: Sequence[str]) -> str:
    """A line for each folder, with the names of its files."""
    folders = groupby(sorted(set(map(posixpath.split, paths))), itemgetter(0))
    lines = (f"{folder or '.'}/: {', '.join(name for _, name in files)}" for folder, files in folders)
    return state.run.prompt("project.files", paths="\n".join(lines))


def _diff(state: CodingState, longest: int) -> str:
    """The changes under review. Of those that do not fit, only the files are named."""
    diff, prompt = state.diff or "", state.run.prompt
    shown = prompt("project.changes", diff=fenced(diff[:longest], "diff"))
    rest = " ".join(re.findall(r"^\+\+\+ b/(.+)", diff[longest:], re.MULTILINE))
    return paragraphs(shown, diff[longest:] and prompt("project.more_changes", paths=rest))


def _shown_whole(state: CodingState, subject: Subject) -> Version | None:
    """The files under discussion, or None if only parts of them can be shown."""
    workspace = state.workspace
    files = workspace.placed(subject.version)
    if state.mode.reply_is != "tests" and not state.project.digest:
        files = {path: text for path, text in files.items() if path not in workspace.written_tests(files)}
    if state.places and (
        subject.place or state.mode.changes or len(workspace.listing(files)) > 2 * LONGEST_WHOLE
    ):
        return None
    return files


def _parts(state: CodingState, subject: Subject, room: int) -> str:
    """The place that the ask names, or those that its version has changed, or else the likeliest."""
    before, texts = (state.workspace.all_texts(each) for each in (state.base, subject.version or state.base))
    places = [subject.place] if subject.place else list(_changed_places(before, texts)) or state.places
    blocks = []
    for place in (place for place in places if place.path in texts):
        if len(code := excerpt(texts[place.path], _around_focus(state, place))) <= room:
            room -= len(code)
            blocks.append(part(state, place.path, code))
    return paragraphs(*blocks)


def _around_focus(state: CodingState, place: Place) -> Place:
    """The lines near the one in question, since reading is the slow part of a draft of one line.

    A line that was shown with a likelier suspect gets that excerpt again, which the model has cached.
    """
    if not (place.focus and state.opened) or place.end - place.start <= 2 * NEAR_LINES:
        return place
    suspects = (each.focus for each in state.opened.suspects if replace(each, focus=place.focus) == place)
    near = (row for row in suspects if row - NEAR_LINES <= place.focus <= row + NEAR_LINES // 2)
    row = next(near, place.focus)
    return replace(place, start=max(place.start, row - NEAR_LINES), end=min(place.end, row + NEAR_LINES // 2))


def _changed_places(before: Mapping[str, str], after: Mapping[str, str]) -> Iterator[Place]:
    for path, text in after.items():
        if text != before.get(path):
            lines = text.split("\n")
            for place in outline(path, text):
                if "\n".join(lines[place.start - 1 : place.end]) not in before.get(path, ""):
                    yield place


def _context(state: CodingState, agent: str, whole: Version | None, short: bool) -> list[str]:
    opened = state.opened
    sections = _unseen_checks(state)
    in_view = (whole or state.workspace.placed(state.base)).keys() if whole is not None else ()
    sections += _attachments(state, agent, set(in_view), short)
    if opened and state.project.digest:
        sections += _guides(state, short)
        if opened.paths and not short:
            sections.append(_map(state, opened.paths))
            sections += _likely_code(state, [place for place in opened.places if place.path not in in_view])
    if opened and (opened.report.failing or state.reproduction):
        sections.append(_failures(state, opened, short))
    return sections


def _unseen_checks(state: CodingState) -> list[str]:
    """The section on the checks that the task's own words do not hold."""
    checks = [show(check) for check in state.checks if check.kind not in ("tests", "command")]
    unseen = [each for each in checks if not all(line in state.run.task.text for line in each.splitlines())]
    return [state.run.prompt("code.checks", checks="\n".join(unseen))] if unseen else []


def _attachments(state: CodingState, agent: str, in_view: set[str], short: bool) -> Iterator[str]:
    """Each as it stands now, unless the task or the code under discussion shows it."""
    run, texts = state.run, state.workspace.all_texts(state.base)
    paths = [file.name for file in state.project.attached if file.name in texts]
    readers = [each.name for each in run.team.agents if {"search_files", "read_file"} & set(each.tools)]
    # Documents may be far larger than the window, so whoever cannot search them gets their start.
    documents = [path for path in paths if readers and not is_program(path)]
    for path in documents:
        start = _file(state, path, texts[path], SHORT_FILES // len(documents))
        yield run.prompt("file.for_tools", path=path) if agent in readers else start
    others = [path for path in paths if path not in documents and path not in in_view]
    for path in others:
        if not (state.task.pasted and texts[path].strip() in run.task.text):
            yield _file(state, path, texts[path], SHORT_FILES // len(others) if short else len(texts[path]))
    if len(paths) > len(documents) and not (state.places or state.project.digest):
        yield run.prompt("code.saved_as", path=state.workspace.main)


def _file(state: CodingState, path: str, text: str, longest: int) -> str:
    name = "file.whole" if len(text) <= longest else "file.start"
    return state.run.prompt(name, path=path, text=fenced(text[:longest], ""))


def _guide_room(opened: Opened, short: bool) -> int:
    """How many characters of each AGENTS.md are shown."""
    return (SHORT_GUIDES if short else LONG_GUIDES) // max(1, len(opened.guides))


def _guides(state: CodingState, short: bool) -> Iterator[str]:
    if opened := state.opened:
        room = _guide_room(opened, short)
        for path, text in opened.guides.items():
            name = "project.guide" if len(text) <= room else "file.start"
            yield state.run.prompt(name, path=path, text=text[:room])


def _likely_code(state: CodingState, places: Sequence[Place]) -> Iterator[str]:
    """Whole files while there is room for them, and then only their places."""
    texts, room = state.workspace.all_texts(state.base), LONG_CONTEXT
    order = list(dict.fromkeys(place.path for place in places))
    for path, group in groupby(sorted(places, key=lambda place: order.index(place.path)), lambda p: p.path):
        if len(texts[path]) <= room * 2 // 3:
            room -= len(texts[path])
            yield state.run.prompt("file.whole", path=path, text=fenced(texts[path], fence_tag([path])))
            continue
        for code in (excerpt(texts[path], place) for place in group):
            if len(code) <= room // 2:
                room -= len(code)
                yield part(state, path, code)


def _failures(state: CodingState, opened: Opened, short: bool) -> str:
    run, report = state.run, opened.report
    failures = [report.error] if report.error else map(describe, opened.failures[: 1 if short else FAILURES])
    lines = opened.failing_test.split("\n")[-SHORT_TEST if short else 0 :]
    test = opened.failing_test and run.prompt("project.failing_test", code=fenced("\n".join(lines), ""))
    return paragraphs(run.prompt("project.failures", failures="\n".join([*failures, *report.notes])), test)
