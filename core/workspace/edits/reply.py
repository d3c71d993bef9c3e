"""A reply about the user's code, as a new version of their files: with all of its edits, or none."""

import re
from collections.abc import Callable, Mapping, Sequence

from ...errors import InputError
from ...phrases import phrase
from ..files import File, declared_encoding, saved
from ..python.imports import mend_imports
from ..python.modules import is_test_name
from ..python.syntax import parse, syntax_error
from ..workspace import Version
from .diffs import FileDiff
from .draft import Draft
from .homes import refuse_misplaced
from .hunks import has_lines
from .languages import PLAIN_TAGS, SHELL_TAGS, is_python
from .new_program import new_program
from .outcome import Edited, EditError, cut_off_error
from .python_code import names_defined
from .removals import data_in, removals
from .renames import PlainTexts, renames_in
from .reply_parsing import DELETION, Code, Piece, pieces_of
from .written_tests import written_tests

__all__ = ["EditError", "Edited", "apply_reply", "new_program", "removals", "written_tests"]


def apply_reply(
    reply: str,
    texts: Mapping[str, str],
    shown: Sequence[str],
    *,
    locked: Callable[[str], bool],
    cut_off: bool,
    is_test: Callable[[str], bool] = is_test_name,
    searched: Mapping[str, str] | None = None,
    named_only: bool = False,
) -> Edited | None:
    """None if the reply holds no edit, and no files if it only quotes the code. Raises EditError.

    `texts` are all the text files, of which only those that the reply is about are read. Code under no path
    is for one of `shown`, the first above all. A `locked` file never changes: an edit to one refuses the
    reply, unless it is to a test and stands beside other edits, since small models echo tests. `searched` are
    the files in which to look for a definition before it is added as new.
    """
    texts = PlainTexts(texts)
    draft = Draft(texts, shown, locked)
    pieces = pieces_of(reply, draft.known)
    if named_only:
        pieces = [p for p in pieces if isinstance(p, FileDiff) or p.path or DELETION.fullmatch(p.text)]
    if cut_off and any(map(_may_be_code, pieces)):
        raise cut_off_error()
    try:
        _apply(draft, pieces)
        if searched:
            refuse_misplaced(draft, searched)
        files = {path: text for path, text in draft.files.items() if text != texts.get(path)}
        imports = _mend_imports(files, texts, reply)
    except RecursionError as error:
        raise EditError(phrase("edit.too_deep")) from error
    if needed := [path for path in draft.refused if not is_test(path)]:
        raise EditError(phrase("edit.locked_refuses_all", path=needed[0]))
    if draft.refused and not files:
        raise EditError(phrase("edit.locked", path=draft.refused[0]))
    for path, text in files.items():
        _refuse_broken(path, texts.get(path), text or "")
    notes = [
        *draft.notes,
        *(phrase("edit.locked_left_out", path=path) for path in draft.refused),
    ]
    renames = tuple(renames_in(files, texts, draft.renames).items())
    return Edited(files, imports, tuple(dict.fromkeys(notes)), renames) if draft.files else None


def _may_be_code(piece: Piece) -> bool:
    """As against a command or output that came whole."""
    return (
        isinstance(piece, FileDiff)
        or bool(piece.path)
        or not piece.closed
        or piece.tag not in SHELL_TAGS | PLAIN_TAGS - {""}
    )


def _apply(draft: Draft, pieces: Sequence[Piece]) -> None:
    """Deletions come first, so that a definition can be deleted and written anew."""
    rest = [draft.take_deletions(piece) if isinstance(piece, Code) else piece for piece in pieces]
    codes = [piece for piece in rest if isinstance(piece, Code)]
    draft.coming = [path for code in codes for path in [code.path, *code.mentioned] if path]
    unplaced = []
    for piece in rest:
        if isinstance(piece, FileDiff):
            draft.add_diff(piece)
        elif piece:
            try:
                draft.add_code(piece, "\n".join(code.text for code in codes if code is not piece))
            except EditError as error:
                unplaced.append((piece, error))
    for code, refusal in unplaced:  # a reply may point out a line that another of its edits has put in
        lines = code.text.split("\n")
        if not any(
            text != draft.texts.get(path) and has_lines(text or "", lines)
            for path, text in draft.files.items()
        ):
            raise refusal


def _mend_imports(files: Version, texts: Mapping[str, str], reply: str) -> tuple[str, ...]:
    """Only for names that the reply uses, and never in place of a definition that it deleted."""
    words, added = set(re.findall(r"\w+", reply)), list[str]()
    for path, text in files.items():
        if text and is_python(path):
            files[path], lines = mend_imports(text, words - names_defined(texts.get(path, "")))
            added += lines
    return tuple(dict.fromkeys(added))


def _refuse_broken(path: str, before: str | None, after: str) -> None:
    if is_python(path) and (error := syntax_error(after)) and parse(before or ""):
        raise EditError(
            phrase("edit.breaks_python", path=path, error=error.msg, line=(error.text or "").strip()[:80])
        )
    if after and data_in(path, after) is None and data_in(path, before or "") not in (None, {}):
        raise EditError(phrase("edit.breaks_data", path=path))
    try:
        saved(File(path, after, declared_encoding(after) if is_python(path) else "utf-8"), after)
    except InputError as error:
        raise EditError(phrase("edit.unsavable_character", why=error)) from error
