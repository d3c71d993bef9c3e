"""A reply or a message as pieces of code, each with the file that it names."""

import re
from collections.abc import Collection, Iterator, Mapping
from itertools import pairwise
from pathlib import PurePosixPath
from typing import Literal, NamedTuple

from ..fences import PYTHON_TAG, Block, blocks_in
from ..languages import is_python, language_of
from ..python.syntax import DEFINITION_LINE, dedent, parse, split_lines
from ..python.unfenced import is_python_code, unfenced_blocks, without_closing_prose
from .paths import (
    COMMENT_MARK,
    PLAIN_TAGS,
    SHELL_TAGS,
    comment_heading,
    fits,
    heading_in,
    info_heading,
    mentioned_in,
)

DELETION = re.compile(rf"\s*{COMMENT_MARK} *delete: *`?(.+?)`? *(?:\*/|-->)?\s*", re.IGNORECASE)
FILE_RULE = re.compile(rf"{COMMENT_MARK} *[=-]{{3,}} *(?:file(?:name)?: *)?(\S.*?) *[=-]{{3,}}.{{0,4}}", re.I)


class Piece(NamedTuple):
    text: str
    kind: Literal["code", "diff", "search"] = "code"
    tag: str = ""
    path: str | None = None  # as its heading, its fence or a comment on its first line has it
    mentioned: Mapping[str, bool] = {}  # the files in the sentence before it, and whether each is sure
    intro: str = ""
    closed: bool = True
    caption: str = ""  # the comment that gave the path

    @property
    def sure(self) -> list[str]:
        """The mentioned files that exist or stand in backticks."""
        return [name for name, is_sure in self.mentioned.items() if is_sure]


def pieces_of(text: str, known: Collection[str] = ()) -> list[Piece]:
    """Return the blocks and the `# delete:` lines, in order. `known` are the paths that exist."""
    whole = without_closing_prose(dedent(split_lines(text)))
    is_bare_code = _defines(whole) and parse(whole) and not whole.startswith("~")  # `~~~py` parses
    if is_bare_code or FILE_RULE.fullmatch(whole.partition("\n")[0]):
        return list(_pieces(Block("", "", whole.split("\n"), closed=False), known))
    blocks = list(blocks_in(text))
    if not any(block.tag not in PLAIN_TAGS | SHELL_TAGS or _has_edit(block) for block in blocks):
        blocks = [each for block in blocks for each in _with_unfenced(block, alone=len(blocks) == 1)]
    return [piece for block in blocks for piece in _pieces(block, known)]


def python_in(text: str) -> Iterator[tuple[str, str]]:
    """Yield each stretch of Python, after the name of the file that it is said to be, or ""."""
    for piece in pieces_of(text):
        code = without_closing_prose(dedent(piece.text.split("\n")))
        is_meant = PYTHON_TAG.fullmatch(piece.tag) or (not piece.tag and is_python_code(code))
        if piece.kind == "code" and code and is_meant and not code.startswith(">>>"):
            names = [name for name in piece.mentioned if re.search(rf"{re.escape(name)}\W*$", piece.intro)]
            name = PurePosixPath(piece.path or "".join(names[-1:])).name
            yield name if is_python(name) else "", code


def _defines(code: str) -> bool:
    return any(map(DEFINITION_LINE.match, code.split("\n")))


def _has_edit(block: Block) -> bool:
    return block.is_search or block.is_diff or _defines("\n".join(block.lines))


def _with_unfenced(block: Block, alone: bool) -> Iterator[Block]:
    """Yield the Python in the words before a block, and then the block."""
    rest = block.intro
    for code in unfenced_blocks(rest.split("\n")):
        if _defines(code) or (alone and re.search(r"\bprint\(", code)):
            intro, _, rest = rest.partition(code.partition("\n")[0])
            yield Block(intro, "python", code.split("\n"))
    yield block


def _pieces(block: Block, known: Collection[str]) -> Iterator[Piece]:
    yield from (Piece(line) for line in block.intro.split("\n") if DELETION.fullmatch(line))
    lines = [line for line in block.intro.split("\n") if line.strip() and not DELETION.fullmatch(line)]
    *earlier, last = lines or [""]
    piece = Piece("\n".join(block.lines), "code", block.tag, intro=block.intro[-500:], closed=block.closed)
    if block.is_search or block.is_diff:
        piece = piece._replace(kind="search" if block.is_search else "diff", tag="")
    if (path := info_heading(block.info, known) or heading_in(last, known)) and _can_be(piece, path):
        piece = piece._replace(path=path)
    else:
        headings = [path for line in earlier if (path := heading_in(line, known))]
        names = dict.fromkeys(headings[-1:], True) or mentioned_in(last, known)
        piece = piece._replace(mentioned={name: names[name] for name in names if fits(piece.tag, name)})
    if piece.kind == "code" and PYTHON_TAG.fullmatch(piece.tag) and not (piece.path and piece.closed):
        piece = piece._replace(text=without_closing_prose(piece.text))
    if piece.kind != "code":
        yield piece
    elif block.lines or block.info:
        yield from _files_in(piece, known)


def _can_be(piece: Piece, path: str) -> bool:
    """Whether a block under this path is the file's, and not a command that uses it."""
    if fits(piece.tag, path) and (piece.tag not in SHELL_TAGS or piece.text.startswith("#!")):
        return True
    if piece.tag not in SHELL_TAGS:
        return not (PYTHON_TAG.fullmatch(piece.tag) and _defines(piece.text))  # `Stack.f` is no Fortran file
    commands = [line for line in piece.text.split("\n") if not line.startswith("#")]
    return not (language_of(path) or any(path in line for line in commands))


def _files_in(piece: Piece, known: Collection[str]) -> Iterator[Piece]:
    """Split a block that holds several files, each under a comment that names it."""
    lines, starts = piece.text.split("\n"), {0: piece}
    first = next((row for row, line in enumerate(lines) if line.strip() and not line.startswith("#!")), 0)
    for row, line in enumerate(lines):
        path = None
        if rule := FILE_RULE.fullmatch(line):
            path = rule[1] if "file:" in line else heading_in(rule[1], known)
        elif row == first or (starts[0].caption and not lines[row - 1].strip() and not line[:1].isspace()):
            path = comment_heading(line, known)
            path = path if path and fits(piece.tag, path) else None
        if piece.path:  # under a heading, a comment that names another file is only a comment
            path = piece.path if path and f"/{piece.path}".endswith(f"/{path}") else None
        if path:
            starts[0 if row == first else row] = piece._replace(path=path, mentioned={}, caption=line)
    for start, end in pairwise([*starts, len(lines)]):
        part, body = starts[start], lines[start:end]
        if part.caption:
            body.remove(part.caption)
        text = re.sub(r"\A\s*\n|\n\s*\Z", "", "\n".join(body))
        if text.strip() or part.path:
            yield part._replace(text=text, closed=part.closed or end < len(lines))
