"""The blocks of code in a reply or a message, each with the words before it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from .python.syntax import DEFINITION_LINE, dedent, indentation, split_lines, syntax_error

PYTHON_TAG = re.compile(r"i?py(thon)?[\d.]*|\w+\.py", re.IGNORECASE)
# A fence may follow a sentence, but then it ends the line; elsewhere the backticks are in a string.
OPENING_FENCE = re.compile(
    r"(?:(?:\s*+|[^`]*+(?=`++ ?[\w+#.-]*+\s*$))(`{3,}+)|\s*+(~{3,}))[ \t]*[{.]*([\w+#.-]*+)[^`]*$"
)
SEARCH = re.compile(r"\s*<{4,} *(SEARCH|ORIGINAL)\b.*", re.IGNORECASE)
REPLACE = re.compile(r"\s*>{4,} *(REPLACE|UPDATED)\b.*", re.IGNORECASE)

_DIFF_START = re.compile(r"diff --git |@@( |$)|--- \S.*\n\+\+\+ \S|\*\*\* (Begin Patch|\w+ File: )")
_DIFF_LINE = re.compile(r"[-+ \\]|$|@@|diff |index |\*\*\* |(new|deleted) file |rename |similarity ")
_INLINE = re.compile(r"```(?:py(?:thon)?3? +)?([^`]+)```")


class Block(NamedTuple):
    intro: str  # the prose since the last block
    info: str  # all that follows the opening fence
    lines: list[str]
    closed: bool = True

    @property
    def tag(self) -> str:
        return re.split(r"[^\w+#.-]", self.info.lstrip("{."))[0].lower()

    @property
    def is_search(self) -> bool:
        return any(map(SEARCH.fullmatch, self.lines))

    @property
    def is_diff(self) -> bool:
        has_signs = self.tag in ("diff", "patch", "udiff") and any(ln[:1] in "+-" for ln in self.lines if ln)
        return has_signs or bool(_DIFF_START.match("\n".join(self.lines[:5]).lstrip("\n")))


def blocks_in(text: str) -> Iterator[Block]:
    """Yield the blocks, and then an empty one with the closing words. A diff or a search needs no fence."""
    lines = split_lines(text)
    row = told = 0
    while row < len(lines):
        line, intro = lines[row], slice(told, row)
        if (inline := _INLINE.search(line)) and DEFINITION_LINE.match(inline[1]):
            block, row = Block("", "python", [inline[1].strip()]), row + 1
        elif opening := OPENING_FENCE.match(line):
            block, row = _fenced(lines, row, opening[1] or opening[2])
        elif end := _unfenced_end(lines, row):
            block, row = Block("", "", lines[row:end], closed=end < len(lines)), end
        else:
            row += 1
            continue
        yield block._replace(intro="\n".join([*lines[intro], block.intro]).strip("\n"))
        told = row
    yield Block("\n".join(lines[told:]), "", [])


def _unfenced_end(lines: list[str], start: int) -> int | None:
    later = range(start + 1, len(lines))
    if SEARCH.fullmatch(lines[start]):
        return next((row + 1 for row in later if REPLACE.fullmatch(lines[row])), len(lines))
    if _DIFF_START.match("\n".join(lines[start : start + 2])):
        return next((row for row in later if not _DIFF_LINE.match(lines[row])), len(lines))
    return None


def _fenced(lines: list[str], start: int, mark: str) -> tuple[Block, int]:
    """Return the block that opens at this row, and the row after it."""
    words, _, info = lines[start].partition(mark)
    margin = "" if words.strip() else words
    block = Block(words, info.strip(), [line.removeprefix(margin) for line in lines[start + 1 :]])
    body, length, closed = _body(block, mark)
    if not all(line.startswith(margin) for line in lines[start + 1 :][: len(body)] if line.strip()):
        body = lines[start + 1 :][: len(body)]  # only the fence was indented
    return block._replace(lines=body, closed=closed), start + 1 + length


def _body(rest: Block, mark: str) -> tuple[list[str], int, bool]:
    """Return the lines up to the closing fence, how many they are with it, and whether there is one."""
    closing = re.compile(rf"\s*{mark}{mark[0]}*(?P<tag>[\w+#]*)(\s.*)?|(?P<code>[^#]*?[^`~\s]){mark}\s*")
    lines, in_diff = rest.lines, rest.is_diff
    is_markdown = rest.tag in ("md", "markdown") or rest.tag.endswith(".md")
    searching = nested = False
    first = None
    for row, line in enumerate(lines):
        searching = bool(SEARCH.fullmatch(line) or (searching and not REPLACE.fullmatch(line)))
        if searching or not (fence := closing.fullmatch(line)) or (in_diff and line[0] in "+- "):
            continue
        if fence["code"] and fence["code"].strip() in ("///", "//!", "*"):  # an example in a doc comment
            continue
        if not fence["code"] and 3 < indentation(line) != indentation(lines[0]):
            continue
        if is_markdown and (nested or fence["tag"] or _opens_inner_fence(lines, row, mark)):
            nested = not nested
            continue
        body = [*lines[:row], fence["code"]] if fence["code"] else lines[:row]
        # A tagged fence opens the next block: the model forgot to close this one.
        ending = body, row if fence["tag"] else row + 1, True
        if not _ends_in_string(rest.tag, body):
            return ending
        first = first or ending
    return first if first and _ends_in_string(rest.tag, lines) else (lines, len(lines), False)


def _opens_inner_fence(lines: list[str], row: int, mark: str) -> bool:
    """Whether a bare fence in Markdown follows a gap or a colon, has text under it, and is closed again."""
    follows = row > 0 and lines[row - 1].strip()[-1:] in ("", ":")
    return follows and "".join(lines[row + 1 : row + 2]).strip() != "" and mark in lines[row + 1 :]


def _ends_in_string(tag: str, body: list[str]) -> bool:
    error = syntax_error(dedent(body)) if not tag or PYTHON_TAG.fullmatch(tag) else None
    return error is not None and "triple-quoted" in error.msg
