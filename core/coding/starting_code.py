"""The code that a run starts from: the user's files, with what earlier runs made of them."""

from ..workspace.files import File
from ..workspace.python.program import defined_functions
from ..workspace.workspace import Version, Workspace


def carried_over(base: Version | None, old: Workspace, new: Workspace) -> Version | None:
    """Return the earlier change, less the files that the user has given anew."""
    made = old.placed(base) if new.code else base or {}
    kept = {path: made[path] for path in made if old.files.get(path) == new.files.get(path)}
    if not new.code:
        return kept or None
    if new.modules and old.target != new.target and old.target not in new.modules:
        kept.pop(old.target, None)
    return new.version(kept) or None


def is_new_code(file: File, workspace: Workspace, base: Version | None) -> bool:
    """Whether pasted code replaces the chat's. A follow-up may only quote a part of that."""
    known = {name for text in workspace.texts(base).values() for name in defined_functions(text)}
    fits = file.name in workspace.modules or not workspace.modules
    return fits and not set(defined_functions(file.text)) < known
