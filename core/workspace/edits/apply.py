"""Applying edits to a project's texts: all of them, or none."""

from collections.abc import Mapping

from ...errors import InputError
from ...phrases import phrase
from ..files import File, as_file, declared_encoding, saved
from ..languages import is_python
from ..python.syntax import parse, syntax_error
from ..workspace import Version
from .elisions import refuse_elisions
from .kinds import Delete, Edit, PutDefinition, Replace, WriteFile
from .outcome import Edited, EditError
from .paths import checked, no_such_file
from .removals import data_in, without_definition
from .renames import unpacked
from .replacing import replaced
from .splicing import spliced


def apply_edit(edit: Edit, texts: Mapping[str, str]) -> Edited:
    """Apply the edit of a tool call, and return the files that changed. Raises EditError."""
    editor = Editor(texts)
    editor.apply(edit)
    return editor.result(is_exact=isinstance(edit, Replace))


class Editor:
    """A project's texts as edits change them, one after another. Only the files that they name are read."""

    def __init__(self, texts: Mapping[str, str]) -> None:
        self.texts = texts
        self.files: Version = {}  # every file that an edit named, changed or not
        self.notes: list[str] = []
        self._renames: dict[str, str] = {}

    def original(self, path: str) -> str | None:
        return unpacked(path, self.texts[path]).text if path in self.texts else None

    def text(self, path: str) -> str | None:
        return self.files[path] if path in self.files else self.original(path)

    def apply(self, edit: Edit) -> None:
        path = checked(edit.path, self.texts)
        text = self.text(path)
        if isinstance(edit, WriteFile):
            self.files[path] = as_file(path, edit.text).text
            if edit.moved_from:
                self._renames[path] = self._renames.get(edit.moved_from, edit.moved_from)
        elif text is None:
            raise no_such_file(path, self.texts)
        elif isinstance(edit, Replace):
            self.files[path] = replaced(text, edit)
        elif isinstance(edit, PutDefinition):
            self.files[path], notes = spliced(text, edit)
            self.notes += notes
        elif isinstance(edit, Delete):
            self.files[path] = without_definition(path, text, edit.name) if edit.name else None

    def result(self, *, is_exact: bool = False) -> Edited:
        """Return the files that changed. Raises EditError for one that is left broken or shortened."""
        changed = {path: text for path, text in self.files.items() if text != self.original(path)}
        deleted = {self.original(path): path for path, text in changed.items() if text is None}
        copies = {path: deleted[text] for path, text in changed.items() if text and text in deleted}
        renames = {path: old for path, old in (copies | self._renames).items() if path not in self.texts}
        for path, text in changed.items():
            if text:
                before = self.original(renames.get(path, path)) or ""
                refuse_elisions(path, before, text, is_exact=is_exact)
                _refuse_broken(path, before, text)
        return Edited(changed, (), tuple(dict.fromkeys(self.notes)), tuple(renames.items()))


def _refuse_broken(path: str, before: str, after: str) -> None:
    """Refuse Python, JSON or TOML that no longer parses. In other languages that is for the tests to say."""
    if is_python(path) and (error := syntax_error(after)) and parse(before):
        line = (error.text or "").strip()[:80]
        raise EditError(phrase("edit.breaks_python", path=path, error=error.msg, line=line))
    if data_in(path, after) is None and data_in(path, before) not in (None, {}):
        raise EditError(phrase("edit.breaks_data", path=path))
    try:
        saved(File(path, after, declared_encoding(after) if is_python(path) else "utf-8"), after)
    except InputError as error:
        raise EditError(phrase("edit.unsavable_character", why=error)) from error
