"""Telling Python from the prose around it, where no fence does."""

import ast
import re
from collections.abc import Iterator
from itertools import takewhile

from .syntax import DEFINITION_LINE, dedent, indentation, parse, statement_end

_CODE_LINE = re.compile(
    r"""\s*(?: (?:async\ +)?def\ +\w+\ *[(\[] | @[\w.]+(?:\(|\s*$) | from\ +[\w.]+\ +import\b
    | import\ +[\w.]+(?:\ +as\ +\w+|,\ *[\w.]+)*\s*(?:\#|;|$) | assert\b.*[(=] | [\w.]+\(
    | (?:class|if|elif|else|for|while|with|try|except|finally)\b.*:\s*(?:\#.*)?$
    | [\w.]+(?:\[.*\]|(?:,\ *\w+)+|:\ *[\w\[\], |]+)?\ *[-+*/|]?=[^=] )""",
    re.VERBOSE | re.ASCII,
)
_SENTENCE = re.compile(r"[*#\d. -]*(?:[A-Z][a-z']*(?:[ ,:!.*]|$)|[A-Z]{4,}\W*$|[^\x00-\x7f])")


def unfenced_blocks(lines: list[str]) -> Iterator[str]:
    """Yield the runs of lines that read as Python."""
    row = 0
    while row < len(lines):
        start, row = row, row + 1
        if not _CODE_LINE.match(lines[start]):
            continue
        margin, row = indentation(lines[start]), statement_end(lines, start)
        end = row
        while row < len(lines):
            line = lines[row]
            if not line.strip() or line.lstrip().startswith("#"):
                row += 1
            elif indentation(line) > margin or (indentation(line) == margin and _is_statement(lines, row)):
                end = row = statement_end(lines, row)
            else:
                break
        if is_python_code(block := without_closing_prose(dedent(lines[start:end]))):
            yield block


def _is_statement(lines: list[str], row: int) -> bool:
    """Whether a statement starts at the row, such as `f(2)` and unlike "f(2) gives 4"."""
    text = dedent(lines[row : statement_end(lines, row)])
    opens_block = text.startswith("@") or DEFINITION_LINE.match(text) or re.search(r":\s*(#.*)?$", text)
    return bool(_CODE_LINE.match(text) and (opens_block or parse(text)))


def without_closing_prose(code: str) -> str:
    """Drop an explanation that runs on after the code. A line of broken code stays."""
    lines = code.split("\n")
    if tree := parse(code):
        remarks = list(takewhile(_is_remark, reversed(tree.body[1:])))
        return "\n".join(lines[: remarks[-1].lineno - 1]).rstrip() if remarks else code
    for row, line in enumerate(lines):
        is_prose = _SENTENCE.match(line) and not line.startswith(("#", "    ")) and not _CODE_LINE.match(line)
        if row and is_prose and parse(head := "\n".join(lines[:row]).rstrip()):
            return code if any(map(DEFINITION_LINE.match, lines[row:])) else head
    return code


def _is_remark(node: ast.stmt) -> bool:
    """Whether the statement is valid Python by accident, as `APPROVE` and `Output: Done` are."""
    match node:
        case ast.Expr(ast.Name(word), col_offset=0) | ast.AnnAssign(ast.Name(word), value=None, col_offset=0):
            return not word.islower()
    return False


def is_python_code(text: str) -> bool:
    """Whether the text is code. Output such as `[1, 2]` or `Result: 3` parses too, but does nothing."""
    if not (tree := parse(text)):
        return any(map(DEFINITION_LINE.match, text.split("\n"))) and not text.startswith(">>>")
    return any(
        isinstance(node.value, ast.Call) if isinstance(node, ast.Expr | ast.AnnAssign) else True
        for node in tree.body
    )
