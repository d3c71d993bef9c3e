"""A reply as edits to the user's files. It is applied as it is written, or refused with a reason."""

import re
from collections.abc import Mapping, Sequence

from ...phrases import joined, phrase
from ...text import gist
from ..languages import is_program, is_python
from ..python.imports import mend_imports
from .apply import Editor
from .blocks import is_fragment, is_whole, without_trials
from .diffs import FileDiff, diffs_in, hunk_edits, search_edit, searches_in, sides_of
from .kinds import Delete, PutDefinition, WriteFile
from .outcome import Edited, EditError, cut_off_error
from .paths import PLAIN_TAGS, SHELL_TAGS, checked, fits, longer_paths, no_such_file
from .pieces import DELETION, Piece, pieces_of
from .removals import definitions_named, lacking
from .replacing import matching
from .routing import file_for, redefined


def apply_reply(
    reply: str,
    texts: Mapping[str, str],
    shown: Sequence[str],
    *,
    cut_off: bool = False,
    named_only: bool = False,
    asked: str = "",
) -> Edited | None:
    """Return None if the reply holds no edit, and no files if it only quotes the code. Raises EditError.

    Code under no path is for one of the files `shown`, the first above all; with `named_only` it is prose.
    `asked` names the definition of that first file that Coder was asked to change.
    """
    reader = _Reader(texts, shown, asked)
    pieces = pieces_of(reply, texts)
    if named_only:
        pieces = [p for p in pieces if p.path or p.kind != "code" or _is_only_deletions(p.text)]
    if cut_off and any(map(_may_be_an_edit, pieces)):
        raise cut_off_error()
    # Deletions come first, so that a definition can be deleted and written anew.
    try:
        for piece in [rest for piece in pieces if (rest := reader.take_deletions(piece))]:
            reader.read(piece)
    except RecursionError as error:
        raise EditError(phrase("edit.too_deep")) from error
    if reader.refusal and not reader.editor.files:
        raise reader.refusal
    return _with_imports(reader.editor.result(), texts, reply) if reader.editor.files else None


class _Reader:
    """Turns the pieces of one reply into edits, and applies them."""

    def __init__(self, texts: Mapping[str, str], shown: Sequence[str], asked: str) -> None:
        self.editor, self.texts, self.shown, self.asked = Editor(texts), texts, shown, asked
        self.last_path: str | None = None  # a path stands over the diffs and searches that follow it
        self.refusal: EditError | None = None  # of a stray fragment, which counts if nothing else is an edit

    def take_deletions(self, piece: Piece) -> Piece | None:
        """Carry out the `# delete:` lines of a piece, and return what is left of it."""
        if piece.kind != "code":
            return piece
        paths = [checked(piece.path, self.texts)] if piece.path else [*piece.mentioned, *self.shown]
        lines = piece.text.split("\n")
        kept = [line for line in lines if not self._delete(line, list(dict.fromkeys(paths)))]
        rest = "\n".join(kept).strip("\n")
        return piece._replace(text=rest) if rest.strip() or kept == lines else None

    def read(self, piece: Piece) -> None:
        if piece.kind == "diff":
            for diff in diffs_in(piece):
                self._read_diff(diff, piece)
        elif piece.kind == "search":
            for name, body in searches_in(piece, self.texts):
                path = self._quoted_file(name, piece, sides_of(body, "")[0])
                self.editor.apply(search_edit(path, self._text(path), body))
        elif piece.path:
            self._read_named(piece, piece.path)
        else:
            self._read_unnamed(piece)

    def _text(self, path: str) -> str:
        return self.editor.text(path) or ""

    def _delete(self, line: str, paths: list[str]) -> bool:
        """Carry out the line if it is a deletion. One that a file has, or a sentence, is only a comment."""
        if not (found := DELETION.fullmatch(line)) or any(line in self._text(path) for path in paths):
            return False
        names = [name.strip("`").removesuffix("()") for name in re.split(", *", found[1])]
        if any(" " in name and name not in self.texts for name in names):
            return False
        for name in names:
            holders = [path for path in paths if definitions_named(path, self._text(path), name)]
            where = joined("join.names", holders or paths) or phrase("edit.the_project")
            if len(holders) > 1:
                raise EditError(phrase("edit.in_several_files", name=name, paths=where))
            if not holders and checked(name, self.texts) not in self.texts:
                raise EditError(phrase("edit.nothing_to_delete", name=name, paths=where))
            self.editor.apply(Delete(holders[0], name) if holders else Delete(name))
        return True

    def _read_diff(self, diff: FileDiff, piece: Piece) -> None:
        quoted = "".join(diff.hunks[0].old).split("\n")[:-1] if diff.hunks else []
        name = diff.path if diff.path in self.texts else diff.path and re.sub("^[ab]/", "", diff.path)
        path = self._quoted_file(name, piece, quoted)
        if diff.deletes:
            self.editor.apply(Delete(path))
            return
        for edit in hunk_edits(path, self._text(path), diff):
            self.editor.apply(edit)
        if diff.moves_to:
            if self.editor.text(target := checked(diff.moves_to, self.texts)) is not None:
                raise EditError(phrase("edit.name_taken", path=path, target=target))
            for edit in (Delete(path), WriteFile(target, self._text(path), moved_from=path)):
                self.editor.apply(edit)

    def _quoted_file(self, name: str | None, piece: Piece, quoted: list[str]) -> str:
        """Return the file of a diff or a search: the one it names, or else the one that has its old lines."""
        paths = [name] if name else piece.sure or ([self.last_path] if self.last_path else self.shown)
        holders = [path for path in paths if matching(self._text(path).split("\n"), quoted)]
        if len(holders) > 1 or (not holders and len(paths) != 1):
            raise EditError(phrase("edit.no_path"))
        path = checked((holders or paths)[0], self.texts)
        self.last_path = path if name or piece.sure else self.last_path
        return path

    def _read_named(self, piece: Piece, name: str) -> None:
        code = piece.text
        # A file may open with a comment that looks like a path, and then the block only repeats it.
        for path in [checked(name, self.texts), *self.shown] if piece.caption else ():
            if piece.caption in self._text(path).split("\n", 3)[:3]:
                lines = code.split("\n")
                lines.insert(code.startswith("#!"), piece.caption)
                name, code = path, "\n".join(lines)
                break
        self.last_path = path = checked(name, self.texts)
        longer = [] if path in self.texts or name.startswith("./") else longer_paths(path, self.texts)
        if any(redefined(each, self._text(each), code) for each in longer):
            raise no_such_file(path, self.texts)
        self._put(path, code, piece, is_named=True)

    def _read_unnamed(self, piece: Piece) -> None:
        is_command = piece.tag in SHELL_TAGS and not piece.text.startswith("#!")
        if is_command or piece.text.startswith(">>>") or piece.tag in PLAIN_TAGS - {""}:
            return
        path = file_for(piece, self.editor, self.shown, bool(self.asked)) or self._script_for(piece)
        if path and self.editor.text(path) is None:
            self._put(path, piece.text, piece, is_named=True)
        elif path and (code := without_trials(path, self._text(path), piece.text)):
            self._put(path, code, piece, is_named=False)
            if code != piece.text:
                self.editor.notes.append(phrase("edit.trial_left_out", path=path))
        elif piece.tag:
            self.editor.notes.append(phrase("edit.block_unused", line=gist(piece.text.split("\n")[0], 60)))

    def _script_for(self, piece: Piece) -> str | None:
        """Return the shown program of which a block with no definitions is all, if there is one."""
        path = next((path for path in self.shown if is_program(path) and fits(piece.tag, path)), None)
        if not (path and piece.tag and self._text(path)):
            return None
        if is_whole(path, self._text(path), piece.text, is_named=False):
            return path
        if is_fragment(path, piece.text):
            self.refusal = EditError(phrase("edit.not_whole", path=path))
        return None

    def _put(self, path: str, code: str, piece: Piece, *, is_named: bool) -> None:
        text, original = self._text(path), self.editor.original(path) or ""
        is_old_code = text != original and matching(original.split("\n"), code.split("\n"))
        if text and is_old_code and not lacking(path, code, text):
            return  # the reply shows how the code was before
        if is_whole(path, text, code, is_named=is_named):
            opening = text.removesuffix(text.lstrip("\n"))  # a block has no blank lines at its ends
            ending = "\n" if text.endswith("\n") or not text else ""
            self.editor.apply(WriteFile(path, code and opening + code + ending))
        else:
            self.editor.apply(PutDefinition(path, code, f"{piece.intro}\n{self.asked}"))


def _is_only_deletions(code: str) -> bool:
    return all(DELETION.fullmatch(line) for line in code.split("\n") if line.strip())


def _may_be_an_edit(piece: Piece) -> bool:
    """Whether the piece is anything but a command or some output that came whole."""
    is_aside = piece.kind == "code" and piece.tag in SHELL_TAGS | PLAIN_TAGS - {""}
    return bool(piece.path) or not (is_aside and piece.closed)


def _with_imports(edited: Edited, texts: Mapping[str, str], reply: str) -> Edited:
    """Add the standard imports that the reply forgot, but never in place of a definition that it deleted."""
    words, files, added = set(re.findall(r"\w+", reply)), dict(edited.files), list[str]()
    for path, text in edited.files.items():
        if text and is_python(path):
            files[path], lines = mend_imports(text, words - set(lacking(path, texts.get(path, ""), text)))
            added += lines
    return edited._replace(files=files, imports=tuple(dict.fromkeys(added)))
