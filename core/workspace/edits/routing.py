"""Which file a block under no path is for."""

from collections.abc import Sequence

from ...phrases import joined, phrase
from ..definitions import named_parts, parsed
from ..languages import is_program, is_python
from ..python.modules import UNNAMED, is_test_name
from ..python.program import definitions_in
from .apply import Editor
from .namesakes import is_method
from .outcome import EditError
from .paths import PLAIN_TAGS, SHELL_TAGS, checked, fits
from .pieces import Piece
from .replacing import matching
from .splicing import block_parts


def file_for(piece: Piece, editor: Editor, shown: Sequence[str], is_asked: bool) -> str | None:
    """Return the file that has the block's definitions, or else the one mentioned, or else the first shown.

    None is for a block that defines nothing. `is_asked` says that Coder was asked to change the first shown.
    """
    named = [name for name in piece.sure if not is_test_name(name)]
    paths = [path for path in dict.fromkeys([*named, *shown, *editor.files]) if fits(piece.tag, path)]
    shared = {path: redefined(path, editor.text(path) or "", piece.text) for path in paths}
    every_name = set[str]().union(*shared.values())
    holders = [path for path in paths if every_name and shared[path] == every_name]
    holders = [path for path in holders if path in (named or (shown[:1] if is_asked else ()))] or holders
    if every_name and (len(holders) != 1 or (named and holders[0] not in named)):
        choices = joined("join.names", (path for path in paths if shared[path] or path in named))
        raise EditError(phrase("edit.file_unclear", paths=choices))
    if holders:
        return holders[0]
    programs = [path for path in paths if _defines_function(path, piece.text)]
    is_vague = len(named) > 1 or not all(piece.mentioned.values())
    is_homeless = not shown and not paths and fits(piece.tag, UNNAMED) and definitions_in(piece.text)
    # `Release notes.md` may be a path with a space, or a sentence.
    last_words = (name for name in piece.mentioned if name not in piece.sure and piece.intro.endswith(name))
    ends_in_a_name = any(piece.tag or not is_program(name) for name in last_words)
    if (programs and is_vague) or is_homeless or ends_in_a_name:
        raise EditError(phrase("edit.no_path"))
    is_data = piece.tag not in PLAIN_TAGS | SHELL_TAGS and len(named) == 1 and not is_program(named[0])
    if is_data and editor.text(named[0]) is None:
        return checked(named[0], editor.texts)
    if is_data and not matching((editor.text(named[0]) or "").split("\n"), piece.text.split("\n")):
        raise EditError(phrase("edit.no_path"))  # it may be all of that file, or some of it
    return checked(programs[0], editor.texts) if programs else None


def redefined(path: str, text: str, code: str) -> set[str]:
    """Return the names of the file's definitions and variables that the block gives again."""
    block, parts = block_parts(path, code)
    if not any(part.name and part.name in text for part in parts):
        return set()  # without parsing the file
    known = parsed(path, text).named
    members = {part.name for part in known.values()}
    given = (p for p in parts if p.name in (members if is_method(block, p) or block.margin(p) else known))
    return {part.name for part in given if not part.name.startswith("__")}


def _defines_function(path: str, code: str) -> bool:
    if is_python(path) and definitions_in(code):  # also where it is broken
        return True
    return any(part.is_definition for _, part in named_parts(block_parts(path, code)[1]))
