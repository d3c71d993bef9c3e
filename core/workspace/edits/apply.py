"""Applying edits to a project's texts: all of them, or none."""

from collections.abc import Iterable, Mapping

from ...phrases import phrase
from ..files import as_file
from ..workspace import Version
from .kinds import Delete, Edit, Replace, WriteFile
from .outcome import Edited, EditError
from .paths import resolved
from .removals import without_definition
from .replacing import replaced
from .reply import _refuse_broken, apply_reply


def apply_edits(edits: Iterable[Edit], texts: Mapping[str, str]) -> Edited:
    """Apply the edits in order, and return the files that changed. Raises EditError."""
    files: Version = {}
    for edit in edits:
        path = resolved(edit.path, texts)
        files[path] = _applied(edit, path, files[path] if path in files else texts.get(path))
    changed = {path: text for path, text in files.items() if text != texts.get(path)}
    for path, text in changed.items():
        _refuse_broken(path, texts.get(path), text or "")
    return Edited(changed, (), ())


def _applied(edit: Edit, path: str, text: str | None) -> str | None:
    if isinstance(edit, WriteFile):
        return as_file(path, edit.text).text
    if text is None:
        raise EditError(phrase("edit.no_such_file", path=path))
    if isinstance(edit, Replace):
        return replaced(text, edit)
    if isinstance(edit, Delete):
        return without_definition(path, text, edit.name) if edit.name else None
    merged = apply_reply(
        f"````\n{edit.code}\n````", {path: text}, [path], locked=lambda _: False, cut_off=False
    )
    return merged.files.get(path, text) if merged else text
