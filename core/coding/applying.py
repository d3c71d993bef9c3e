"""Writes a chat's change into its project's folder, after testing it on that folder, and takes it back."""

from collections.abc import Callable
from pathlib import Path

from ..engine.chat import Chat
from ..engine.imported import is_imported
from ..errors import InputError
from ..phrases import phrase, word
from ..text import gist
from ..verifiers.subject import changed_bytes
from ..workspace import patches
from ..workspace.project.applying import Applied, Changes, ProjectFolder
from ..workspace.project.snapshot import Snapshot
from ..workspace.workspace import Version
from .delivery import refuse_lost_masks
from .events import Accepted, Result
from .folder import is_whole
from .jobs import built_in_verifier, unmasked

RETESTS = 2  # before giving up on a folder that changes while its tests run

Tell = Callable[[str], None]


def require_folder(project: object, chat: Chat | None) -> None:
    if not (project or (chat and folder_of(chat))):
        raise InputError(phrase("project.no_folder"))


def apply_change(chat: Chat, *, only_verified: bool = False, tell: Tell = lambda note: None) -> list[str]:
    """Write the change, and return its paths. Raises InputError, and writes nothing, if work could be lost.

    If the folder has changed since the tests ran, they run again first, as a new run of the chat.
    With `only_verified`, a change that is then no longer verified is not written, and no path is returned.
    """
    folder = _real_folder(chat)
    with folder.locked():
        folder.recover()
        chat.refresh()
        if not chat.log.run.state.offered:  # a chat that has only talked has not opened its project
            raise InputError(phrase("project.nothing_to_apply"))
        _replace_lost_snapshot(chat)
        snapshot, changes = _change_of(chat)
        if not changes:
            raise InputError(phrase("project.nothing_to_apply"))
        due = folder.due(snapshot, changes)
        if due and not _is_verified_on_folder(chat, folder, due, tell) and only_verified:
            return []
        run = chat.log.run
        applied = folder.apply(snapshot, changes, run.started.at)
        _snapshot_of(chat).applied_by(run.started.at if run.state.opened else run.state.base_made_at).touch()
    if applied.hard_linked:
        tell(phrase("apply.hard_linked", files=", ".join(applied.hard_linked)))
    return list(changes)


def undo_change(chat: Chat) -> list[str]:
    """Take back the chat's last apply, and return its paths. Raises InputError if one has changed since."""
    folder = _real_folder(chat)
    with folder.locked():
        return list(folder.undo().after)


def last_applied(chat: Chat) -> Applied | None:
    """Return the chat's last apply that has not been undone."""
    return _folder(chat).last_applied() if folder_of(chat) else None


def is_applied(chat: Chat) -> bool:
    """Whether the result of the chat's last work was applied, and has not been undone."""
    applied = last_applied(chat)
    return applied is not None and applied.run >= chat.log.run.state.last_work.run.started.at


def judge_again(chat: Chat, words: str, version: Version | None, accepted: Accepted | None = None) -> None:
    """Start a run that only checks a version of the last run's, on the folder as it is now."""
    state = chat.log.run.state
    made_in = state.verified.mode if state.verified and version == state.base else state.last_work.mode_name
    chat.send(
        words,
        checks=(),
        mode="refactor" if made_in == "refactor" else "change",
        version=None if version == state.version_for_next_run else version,
        accepted=accepted,
        only_checks=True,
        remembers=False,
    )


def _is_verified_on_folder(chat: Chat, folder: ProjectFolder, due: Changes, tell: Tell) -> bool:
    """Whether the change is verified on the folder as it is now. If that is unknown, run the tests."""
    for retests in range(RETESTS + 1):
        tested, changes = _tested_on(chat), _change_of(chat)[1]
        if not (moved := folder.changed_since(tested) - (changes.keys() - due.keys())):
            status = result_of(chat).status if due.items() <= changes.items() else "none"
            if retests:
                tell(phrase("apply.retested", status=word(status)))
            return status == "verified"
        files = gist(", ".join(sorted(moved)), 200)
        if retests == RETESTS or not (chat.log.run.ended and chat.log.run.state.checks):
            break
        tell(phrase("apply.retesting", files=files))
        try:
            judge_again(chat, phrase("apply.retest_message"), chat.log.run.state.offered)
            chat.wait()
        except InputError as error:  # the chat's team may need parts that only its own program has
            tell(str(error))
            break
        if not chat.log.run.ended:
            break
    tell(phrase("apply.untested", files=files))
    return False


def _real_folder(chat: Chat) -> ProjectFolder:
    require_folder(None, chat)
    if chat.at_work:
        raise InputError(phrase("project.still_running"))
    if is_imported(chat.log.run):
        raise InputError(phrase("project.imported"))
    return _folder(chat)


def _folder(chat: Chat) -> ProjectFolder:
    home = built_in_verifier(chat.log.run).snapshots.home
    return ProjectFolder(Path(folder_of(chat)), home, chat.id)


def result_of(chat: Chat) -> Result:
    """Return the result that holds the chat's change."""
    result = _last_result(chat)
    return result.kept or result


def _last_result(chat: Chat) -> Result:
    run = chat.log.run
    result: Result = run.stored_result or run.state.result()
    return result


def folder_of(chat: Chat) -> str:
    """Return the path of the chat's project, or "" if it has none or was uploaded."""
    return str(chat.log.run.state.project.root) if chat.log.events else ""


def _replace_lost_snapshot(chat: Chat) -> None:
    """Copy the folder again after a restore from a backup. An unchanged one gives the same snapshot."""
    snapshots, project = built_in_verifier(chat.log.run).snapshots, chat.log.run.state.workspace.project
    if not snapshots.find(Path(project.root), project.digest):
        snapshots.claim(chat.id, snapshots.take(Path(project.root)).digest)


def _snapshot_of(chat: Chat) -> Snapshot:
    run = chat.log.run
    return built_in_verifier(run).snapshot(run.state.workspace.project)


def _tested_on(chat: Chat) -> Snapshot:
    """Return the folder as it was when the change got its status, which may have been in an earlier run."""
    run, state = chat.log.run, chat.log.run.state
    is_kept = state.verified and _last_result(chat).kept
    return built_in_verifier(run).snapshot(state.verified_on if is_kept else state.workspace.project)


def _change_of(chat: Chat) -> tuple[Snapshot, Changes]:
    """Return the chat's change as real bytes, with the snapshot that it was made on."""
    run, state = chat.log.run, chat.log.run.state
    changes = changed_bytes(*unmasked(run, state.workspace, state.offered or {}))
    refuse_lost_masks(patches.changes(state.workspace, state.offered or {}), run.secrets)
    snapshot = _snapshot_of(chat)
    for path in changes.keys() & state.workspace.files.keys():
        if not is_whole(run, snapshot, state.workspace.files[path]):
            raise InputError(phrase("result.still_masked", files=path))
    return snapshot, changes
