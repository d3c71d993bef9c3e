"""The version that a reply makes of the project, or why it makes none. It may touch any file."""

import stat
from pathlib import PurePosixPath

from ..phrases import joined, phrase, sentences
from ..verifiers.commands.file_names import is_test
from ..verifiers.python.called_names import called_names
from ..workspace.definitions import parsed
from ..workspace.edits.new_program import new_program
from ..workspace.edits.one_line import with_line
from ..workspace.edits.outcome import Edited, EditError
from ..workspace.edits.renames import with_own_bytes
from ..workspace.edits.reply import apply_reply
from ..workspace.edits.written_tests import written_tests
from ..workspace.languages import is_program, is_python
from ..workspace.python.modules import UNNAMED, new_test_path
from ..workspace.python.program import defined_functions
from ..workspace.python.syntax import syntax_error
from ..workspace.workspace import Version, is_foreign
from .events import Subject, Written
from .folder import Folder
from .masks import refuse_lost_credentials, with_right_masks
from .state import CodingRun, CodingState


def written(
    run: CodingRun, reply: str, subject: Subject, *, cut_off: bool = False, named_only: bool = False
) -> Written | None:
    """Return the version that a reply makes, or None if it holds no edit.

    With `named_only`, a block under no path is prose.
    """
    state = run.state
    # Drafts are independent. Any other reply builds on the current version.
    is_revision = not subject.place and subject.version in (None, state.current)
    start = (state.current if is_revision else state.base) or {}
    folder = Folder(run, start)
    paths = [path for path in _likely_paths(state, subject, start) if path in folder]
    reply = with_right_masks(reply, (folder[path] for path in paths))
    try:
        # Drafts of a new program replace one another, since none of it is the user's yet.
        if not (named_only or state.base or state.project.digest or state.mode.reply_is == "tests"):
            made = new_program(reply, called_names(state.checks), cut_off=cut_off)
            if made and made.files.keys().isdisjoint(state.workspace.files):
                is_example = _is_usage_example(made, state.workspace.listing(state.current))
                return None if is_example else Written(made.files, made.imports, made.notes)
            if not (made or folder):
                return None
        if named_only:
            edited = apply_reply(reply, folder, paths, cut_off=cut_off, named_only=True)
        elif state.mode.reply_is == "tests":
            edited = _tests(state, folder, reply, paths, cut_off)
        elif (place := subject.place) and place.focus:
            edited = with_line(place.path, folder[place.path], place.focus, reply, cut_off=cut_off)
        else:
            edited = apply_reply(reply, folder, paths, cut_off=cut_off, asked=place.name if place else "")
            _refuse_misplaced(folder, edited.files if edited else {}, reply)
            edited = edited or _translation(state, folder, reply)
        return edited and as_version(run, folder, start, edited)
    except EditError as error:
        return Written(refusal=str(error))


def as_version(run: CodingRun, folder: Folder, start: Version, edited: Edited) -> Written | None:
    """Return the version `start`, which `folder` shows, with these edits. Raises EditError."""
    state = run.state
    if not edited.files:
        if state.versions[start].failing:
            raise EditError(sentences(phrase("edit.nothing_changed"), *edited.notes))
        # Without checks to meet, a reply that only quotes the code is an answer in words.
        is_quotation = state.workspace.code and not (state.task.checks or state.versions.latest)
        return Written(start) if start and not is_quotation else None
    refuse_lost_credentials(folder, edited.files)
    _refuse_losses(state, folder, edited)
    opened = folder.opened(path for path in edited.files if path not in state.workspace.files)
    workspace = state.workspace.opening(opened)
    version = workspace.version(workspace.placed(start) | with_own_bytes(edited, folder, workspace.files.get))
    return Written(version, edited.imports, edited.notes, opened=opened) if version else None


def reply_notes(made: Written | None) -> tuple[str, ...]:
    """Return what the user is told of how a reply was read."""
    if made is None:
        return ()
    imports = phrase("turn.added_missing_import", imports="; ".join(made.imports)) if made.imports else ""
    refusal = made.refusal and phrase("edit.refused", why=made.refusal)
    return tuple(filter(None, (refusal, imports, *made.notes)))


def _likely_paths(state: CodingState, subject: Subject, start: Version) -> list[str]:
    """Return the files that code under no path may be meant for, the likeliest first."""
    workspace = state.workspace
    changed = [path for path in workspace.placed(start) if path not in workspace.written_tests(start)]
    first = [subject.place.path] if subject.place else changed if len(changed) == 1 else [workspace.main]
    return list(dict.fromkeys([*first, *changed, *workspace.code]))


def _is_usage_example(made: Edited, program: str) -> bool:
    """Whether the code is sound but defines nothing, and so only illustrates the program."""
    if not (snippet := made.files.get(UNNAMED)) or syntax_error(snippet):
        return False
    return bool(defined_functions(program)) and not defined_functions(snippet)


def _translation(state: CodingState, folder: Folder, reply: str) -> Edited | None:
    """Read the reply as new files in another language. Where checks are to be met, such code is an aside."""
    made = None if state.task.checks else new_program(reply, (), cut_off=False)
    return made if made and all(is_foreign(path) and path not in folder for path in made.files) else None


def _tests(state: CodingState, folder: Folder, reply: str, paths: list[str], cut_off: bool) -> Edited | None:
    """Read the reply as a new file of tests. Python's is named here, and put beside the project's others."""
    if not is_python(state.workspace.main):
        edited = apply_reply(reply, folder, paths, cut_off=cut_off)
        if edited and (path := next((path for path in edited.files if not is_test(path)), "")):
            raise EditError(phrase("edit.not_a_test", path=path))
        return edited
    packages = dict.fromkeys((path for path in folder if path.endswith("/__init__.py")), "")
    tests = written_tests(reply, packages | {path: folder[path] for path in paths}, cut_off=cut_off)
    if not tests:
        return None
    taken = dict.fromkeys([*folder, *state.workspace.all_texts(state.base)])
    name = PurePosixPath(state.workspace.main).stem.strip("_")
    path = new_test_path(taken, name, "tests" if state.project.digest else "")
    return Edited({path: tests[0]}, tests[1])


def _refuse_misplaced(folder: Folder, files: Version, reply: str) -> None:
    """Refuse to add a definition to a file that the reply does not name, if another file has it."""
    stored = folder.snapshot.texts if folder.snapshot else {}
    for path, text in files.items():
        if not (text and path in stored and path not in reply and is_program(path)):
            continue
        defined = {name for name, part in parsed(path, text).named.items() if part.is_definition}
        added = defined - parsed(path, folder[path]).named.keys()
        for other in (each for each in stored if added and is_program(each) and not is_test(each)):
            is_mentioned = other not in files and any(name in stored[other] for name in added)
            if is_mentioned and added & parsed(other, stored[other]).named.keys():
                raise EditError(phrase("edit.file_unclear", paths=joined("join.names", (path, other))))


def _refuse_losses(state: CodingState, folder: Folder, edited: Edited) -> None:
    """Refuse an edit that would overwrite what no model has seen, or that no patch could carry."""
    for path in edited.files:
        if path in state.workspace.references:
            raise EditError(phrase("edit.attachment", path=path))
        if (target := folder.target(path)) != path:
            raise EditError(phrase("edit.through_link", path=path, target=target))
        if folder.is_hidden(path):
            raise EditError(phrase("edit.hidden_file", path=path))
    for _, old in edited.renames:
        entry = folder.snapshot and folder.snapshot.manifest.files.get(old)
        if entry and entry.mode & stat.S_IXUSR:
            raise EditError(phrase("edit.rename_executable", path=old))  # a version holds no modes
