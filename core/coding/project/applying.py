"""Writing a chat's change into its project's folder."""

from ...engine.chat import Chat
from ...engine.imported import is_imported
from ...errors import InputError
from ...phrases import phrase
from ...verifiers.project import changed_bytes
from ...workspace.project.applying import ProjectFolder
from ..jobs import PROJECT, unmasked
from .folder import Folder
from .state import ProjectState


def folder_of(chat: Chat) -> str:
    """Empty unless it is about a project that was not uploaded."""
    state = chat.log.run.state if chat.log.events else None
    return state.project.root if isinstance(state, ProjectState) else ""


def require_folder(project: object, chat: Chat | None) -> None:
    if not (project or (chat and folder_of(chat))):
        raise InputError(phrase("project.no_folder"))


def apply_change(chat: Chat) -> list[str]:
    """The paths that now hold it. Raises InputError, having written nothing, where anything could be lost."""
    require_folder(None, chat)
    run, state = chat.log.run, chat.log.run.state
    if chat.at_work:
        raise InputError(phrase("project.still_running"))
    if is_imported(run):
        raise InputError(phrase("project.imported"))
    if not (changed := changed_bytes(*unmasked(run, state.workspace, state.offered or {}))):
        raise InputError(phrase("project.nothing_to_apply"))
    folder = Folder(run, run.registry.verifiers[PROJECT].snapshot(state.workspace.project))
    for path in changed.keys() & state.workspace.files.keys():
        if not folder.is_whole(state.workspace.files[path]):
            raise InputError(phrase("result.still_masked", files=path))
    real = ProjectFolder(folder.snapshot.root, folder.snapshot.home, chat.id)
    with real.locked():
        real.apply(folder.snapshot, changed, run.started.at)
    folder.snapshot.applied_by(run.started.at).touch()
    return list(changed)
