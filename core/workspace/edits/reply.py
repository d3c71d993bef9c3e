"""A reply as edits to the user's files. It is applied as it is written, or refused with a reason."""

import re
from collections.abc import Mapping, Sequence

from ...phrases import joined, phrase
from ...text import gist
from ..definitions import named_parts
from ..languages import is_program, is_python, language_of
from ..python.imports import mend_imports
from ..python.modules import is_test_name
from ..python.syntax import DEFINITION_LINE, split_lines
from .apply import Editor
from .blocks import is_fragment, is_whole, lacking_statement, without_trials
from .diffs import FileDiff, diffs_in, hunk_edits, search_edit, searches_in, sides_of
from .kinds import Delete, PutDefinition, WriteFile
from .outcome import Edited, EditError, cut_off_error
from .paths import PLAIN_TAGS, SHELL_TAGS, checked, fits, longer_paths, no_such_file
from .pieces import DELETION, Piece, pieces_of
from .removals import definitions_named
from .replacing import matching
from .splicing import block_parts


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
    for piece in [rest for piece in pieces if (rest := reader.take_deletions(piece))]:
        reader.read(piece)
    if not reader.editor.files:
        if reader.refusal:
            raise reader.refusal
        return None
    return _with_imports(reader.editor.result(), texts, reply)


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
        """Carry out the line if it is a deletion. One that a file already has, or a sentence, is a comment."""
        if not (found := DELETION.fullmatch(line)) or any(line in self._text(path) for path in paths):
            return False
        names = (
            [found[1]]
            if found[1] in self.texts
            else [name.strip("`()") for name in re.split(", *", found[1])]
        )
        if any(" " in name and name not in self.texts for name in names):
            return False
        for name in names:
            holders = [path for path in paths if definitions_named(path, self._text(path), name)]
            if len(holders) > 1:
                raise EditError(
                    phrase("edit.in_several_files", name=name, paths=joined("join.names", holders))
                )
            if not holders and checked(name, self.texts) not in self.texts:
                where = joined("join.names", paths) or phrase("edit.the_project")
                raise EditError(phrase("edit.nothing_to_delete", name=name, paths=where))
            self.editor.apply(Delete(holders[0], name) if holders else Delete(name))
        return True

    def _read_diff(self, diff: FileDiff, piece: Piece) -> None:
        quoted = "".join(diff.hunks[0].old).split("\n")[:-1] if diff.hunks else []
        path = self._quoted_file(diff.path and self._without_prefix(diff.path), piece, quoted)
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

    def _without_prefix(self, path: str) -> str:
        """Drop the `a/` or `b/` of a diff, unless it is a folder of the project."""
        has_prefix = path.startswith(("a/", "b/")) and path not in self.texts
        return path[2:] if has_prefix else path

    def _quoted_file(self, name: str | None, piece: Piece, quoted: list[str]) -> str:
        """Return the file of a diff or a search: the one it names, or else the one that has its old lines."""
        sure = [each for each in piece.mentioned if piece.mentioned[each]]
        paths = [name] if name else sure or ([self.last_path] if self.last_path else self.shown)
        holders = [path for path in paths if matching(self._text(path).split("\n"), quoted)]
        if len(holders) > 1 or (not holders and len(paths) != 1):
            raise EditError(phrase("edit.no_path"))
        path = checked((holders or paths)[0], self.texts)
        self.last_path = path if name or sure else self.last_path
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
        if self.editor.text(path) is None and path not in self.texts and not name.startswith("./"):
            defined = _defined(path, code)
            if any(defined & _defined(each, self._text(each)) for each in longer_paths(path, self.texts)):
                raise no_such_file(path, self.texts)
        self._put(path, code, piece, is_named=True)

    def _read_unnamed(self, piece: Piece) -> None:
        if piece.text.startswith(">>>") or piece.tag in PLAIN_TAGS - {""}:
            return
        if (path := self._file_for(piece)) is None:
            if piece.tag not in PLAIN_TAGS | SHELL_TAGS:
                self.editor.notes.append(
                    phrase("edit.block_unused", line=gist(piece.text.split("\n")[0], 60))
                )
        elif self.editor.text(path) is None:
            self._put(path, piece.text, piece, is_named=True)
        elif code := without_trials(path, self._text(path), piece.text):
            if code != piece.text:
                self.editor.notes.append(phrase("edit.trial_left_out", path=path))
            self._put(path, code, piece, is_named=False)

    def _file_for(self, piece: Piece) -> str | None:
        """Return the file of a block under no path, or None for an example, a command or some output."""
        named = [name for name in piece.mentioned if piece.mentioned[name] and not is_test_name(name)]
        fitting = [path for path in dict.fromkeys([*named, *self.shown, *self.editor.files]) if fits(piece.tag, path)]
        programs = [path for path in fitting if _defines_function(path, piece.text)]
        holders = self._holders(piece, fitting)
        if not (holders or programs):
            return self._text_file_for(piece, named, fitting)
        if len(holders) > 1 or (holders and named and holders[0] not in named):
            choices = joined("join.names", dict.fromkeys([*named, *holders]))
            raise EditError(phrase("edit.file_unclear", paths=choices))
        unsure = [name for name in piece.mentioned if not piece.mentioned[name]]
        if not holders and (len(named) > 1 or unsure):
            raise EditError(phrase("edit.no_path"))
        return checked((holders or programs)[0], self.texts)

    def _holders(self, piece: Piece, paths: list[str]) -> list[str]:
        """Return the files that have some of the block's definitions, less any that another one outdoes."""
        shared = {path: _defined(path, piece.text) & _defined(path, self._text(path)) for path in paths}
        holders = [
            path for path in paths if shared[path] and not any(shared[path] < s for s in shared.values())
        ]
        preferred = [*piece.mentioned, *(self.shown[:1] if self.asked else ())]
        are_alike = all(shared[path] == shared[holders[0]] for path in holders)
        return [path for path in holders if are_alike and path in preferred] or holders

    def _text_file_for(self, piece: Piece, named: list[str], fitting: list[str]) -> str | None:
        """Return the file of a block that defines nothing: a new file that is named, or a script."""
        if not piece.tag or (piece.tag in SHELL_TAGS and not piece.text.startswith("#!")):
            return None
        if len(named) == 1 and named[0] not in self.texts and not is_program(named[0]):
            return checked(named[0], self.texts)
        is_unsure = any(piece.intro.endswith(name) for name in piece.mentioned)
        if is_unsure or (not self.shown and _defines_function("a.py", piece.text)):
            raise EditError(phrase("edit.no_path"))
        for path in (path for path in fitting[:1] if path in self.texts and is_program(path)):
            if is_whole(path, self._text(path), piece.text, is_named=False):
                return path
            if not language_of(path) or is_fragment(path, piece.text):
                self.refusal = EditError(phrase("edit.not_whole", path=path))
        return None

    def _put(self, path: str, code: str, piece: Piece, *, is_named: bool) -> None:
        text, original = self._text(path), self.editor.original(path)
        if text and original and text != original and matching(split_lines(original), split_lines(code)):
            return  # the reply shows how the code was before
        if not is_whole(path, text, code, is_named=is_named):
            self.editor.apply(PutDefinition(path, code, f"{piece.intro}\n{self.asked}"))
            if line := lacking_statement(path, text, code):
                self.editor.notes.append(phrase("edit.stays", path=path, names=f"`{line}`"))
        else:
            ending = "\n" if code and (text.endswith("\n") or not text) else ""
            self.editor.apply(WriteFile(path, code + ending))


def _defined(path: str, code: str) -> set[str]:
    """Return the names that the code defines, without their classes."""
    parts = named_parts(block_parts(path, code)[1]) if language_of(path) else ()
    return {part.name for _, part in parts if not part.name.startswith("__")}


def _defines_function(path: str, code: str) -> bool:
    if is_python(path) and any(map(DEFINITION_LINE.match, code.split("\n"))):  # also where it is broken
        return True
    return any(part.is_definition for _, part in named_parts(block_parts(path, code)[1]))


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
            files[path], lines = mend_imports(text, words - _defined(path, texts.get(path, "")))
            added += lines
    return edited._replace(files=files, imports=tuple(dict.fromkeys(added)))
