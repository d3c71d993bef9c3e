"""The program in a reply to a task that came with no files, in Python or another language."""

import ast
import re
import sys
from collections.abc import Sequence
from pathlib import PurePosixPath

from ...phrases import phrase
from ..definitions import parsed
from ..languages import is_program, is_python
from ..languages.lexers import suffix_for
from ..python.demos import is_test, without, without_demos
from ..python.imports import mend_imports
from ..python.modules import UNNAMED
from ..python.program import definitions_in
from ..python.syntax import Definition, bound_by, free_names, names_in, parse, top_level
from .kinds import PutDefinition
from .outcome import Edited, EditError, cut_off_error
from .paths import SHELL_TAGS, checked
from .pieces import Piece, pieces_of, python_in
from .splicing import spliced

_SCRIPT = re.compile(
    r"\A#!|^\s*(for|while|until|if|case|function)\b|\(\) *\{|\| *(?!(sudo +)?(ba)?sh\b)\w", re.M
)


def new_program(reply: str, wanted: Sequence[str], *, cut_off: bool) -> Edited | None:
    """Return None if the reply is prose. `wanted` are the names that the checks call. Raises EditError."""
    if code := extract_code(reply, wanted):
        code, imports = mend_imports(code)
        made = Edited({UNNAMED: code}, imports)
    else:
        made = _other_languages(pieces_of(reply))
    if made.files and cut_off:
        raise cut_off_error()
    return made if made.files else None


def extract_code(reply: str, wanted: Sequence[str] = ()) -> str | None:
    """Return the Python of a reply as one program, or None. A later definition replaces an earlier one."""
    blocks = [code for _, code in python_in(reply)]
    defining = [block for block in blocks if definitions_in(block, wanted)]
    solutions = [block for block in defining if not _only_tests(block, wanted)] or defining
    solutions = solutions or [block for block in blocks if not block.startswith("assert")][-1:] or blocks[-1:]
    main = [block for block in solutions if set(wanted[:1]) & set(definitions_in(block, wanted))] or solutions
    if not any(map(parse, main)):
        return main[-1] if main else None
    code = ""
    for block in reversed(blocks):
        if (tree := parse(block)) and (code or block in solutions):
            rest = without(block, _superseded(tree, code) if block in solutions else _unneeded(tree, code))
            code = "\n\n\n".join(filter(None, [without_demos(rest, wanted) if code else rest, code]))
    code = without(code, _imports_of_itself(code)) if len(blocks) > 1 else code
    return without_demos(code, wanted) if set(wanted[:1]) & set(definitions_in(code, wanted)) else code


def _only_tests(block: str, wanted: Sequence[str]) -> bool:
    definitions = [node for node in top_level(block) if isinstance(node, Definition)]
    return bool(definitions) and all(is_test(node) and node.name not in wanted for node in definitions)


def _superseded(tree: ast.Module, later: str) -> list[ast.stmt]:
    """Return the definitions that the later code has again."""
    names = definitions_in(later)
    return [node for node in tree.body if isinstance(node, Definition) and node.name in names]


def _unneeded(tree: ast.Module, later: str) -> list[ast.stmt]:
    """Return all the statements but the imports and constants that the later code lacks."""
    lacking, spare = free_names(later), []
    for node in reversed(tree.body):
        if bound_by(node) & lacking:
            lacking |= names_in(node)
        else:
            spare.append(node)
    return spare


def _imports_of_itself(code: str) -> list[ast.stmt]:
    """Return each `from utils import helper` where the reply showed `helper` as another file."""
    defined = set(definitions_in(code))
    imports = [node for node in top_level(code) if isinstance(node, ast.ImportFrom)]
    return [n for n in imports if n.module not in sys.stdlib_module_names and bound_by(n) <= defined]


def _other_languages(pieces: list[Piece]) -> Edited:
    if any(piece.kind != "code" for piece in pieces):
        return Edited({})  # the reply is about a file that we do not have
    blocks: dict[str, list[str]] = {}
    for piece in pieces:
        if piece.text and (path := _path(piece)) and not is_python(path):
            blocks.setdefault(path, []).append(piece.text)
    files = {path: _joined(path, texts) + "\n" for path, texts in blocks.items()}
    partial = (path for path, texts in blocks.items() if not all(text in files[path] for text in texts))
    return Edited({**files}, (), tuple(phrase("edit.examples_left_out", path=path) for path in partial))


def _path(piece: Piece) -> str | None:
    """Name a block's file. Data is a file only under a name, and shell only where it is a script."""
    if piece.path:
        return checked(piece.path, ())
    if not (suffix := suffix_for(piece.tag)) or (piece.tag in SHELL_TAGS and not _SCRIPT.search(piece.text)):
        return None
    if not is_program(path := str(PurePosixPath(UNNAMED).with_suffix(suffix))):
        return None
    named = [name for name in piece.sure if name[0] not in "/~."]
    return checked(named[0], ()) if len(named) == 1 else path


def _joined(path: str, texts: list[str]) -> str:
    """Join the blocks that define something. Without any, take the longest, or all of them in SQL."""
    if path.endswith(".sql"):
        return "\n\n".join(texts)
    defining = [text for text in texts if any(part.is_definition for part in parsed(path, text).parts)]
    program, *later = defining or [max(texts, key=len)]
    for text in later:
        try:
            program = spliced(program, PutDefinition(path, text))[0]
        except EditError:
            program = text  # it cannot be a part of the earlier one, so it is another attempt
    return program
