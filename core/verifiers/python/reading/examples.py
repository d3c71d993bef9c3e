"""Reads `>>>` examples. The doctest module would take closing quotes and the next sentence for output."""

import ast
import re

from ....workspace.python.syntax import (
    DEFINITION_LINE,
    STATEMENT_LINES,
    dedent,
    indentation,
    parse,
    statement_end,
)
from ...base import Check

_CLOSING_QUOTES = re.compile(r"""\s*(\"\"\"|''')\s*$""")
_NOT_OUTPUT = re.compile(r"""\s*($|>>>|```|~~~|\"\"\"\s*$|'''\s*$|([-*] +)?`?assert\b.*[(=])""")
_EXCEPTION = re.compile(r"[A-Za-z_][\w.]*(:|$)")
_SILENT = ast.Assign | ast.Import | ast.ImportFrom | ast.Assert  # statements that show nothing
_SENTENCE = re.compile(r"[^\W\d][\w']*,?( +\S+){2,}|[\u3400-\u9fff].{5,}|Thank")


def read_example(lines: list[str], row: int, column: int, exact: bool) -> tuple[Check, int]:
    """Return the example whose `>>>` is at `lines[row][column]`, and the row after it.

    `exact` says that no prose can follow, as in a fence or the checks box.
    """
    source = [_unquoted(lines[row][column + 3 :].strip())]
    margin = min(indentation(lines[row]), column)
    row += 1
    while row < len(lines) and (more := re.match(r"\s*\.\.\.(?: (.*))?$", lines[row])):
        source.append(more[1] or "")
        row += 1
    if len(source) == 1 and not parse(source[0]):  # open brackets, continued without dots
        rest = [source[0], *lines[row : row + STATEMENT_LINES]]
        if parse("\n".join(joined := rest[: statement_end(rest, 0)])):
            source, row = joined, row + len(joined) - 1

    output: list[str] = []
    for line in lines[row:]:
        if _NOT_OUTPUT.match(line) or DEFINITION_LINE.match(line) or (output and indentation(line) < margin):
            break
        output.append(_unquoted(line))
        if output[-1] != line:
            break
    code = "\n".join(source).rstrip()
    if not exact:
        output = output[: _output_length(code, [line.strip() for line in output])]
    margin = min([margin, *map(indentation, output)])
    want = "\n".join(line[margin:].rstrip() for line in output)
    return Check(code, "example", want), row + len(output)


def _unquoted(line: str) -> str:
    """Return the line without the quotes that close the docstring around it."""
    closing = _CLOSING_QUOTES.search(line)
    return line[: closing.start()] if closing and line.count(closing[1]) % 2 else line


def _output_length(source: str, lines: list[str]) -> int:
    """Return how many of the lines are the example's output. The rest are prose."""
    if not lines:
        return 0
    if lines[0].startswith("Traceback"):
        return next((row + 1 for row, line in enumerate(lines) if _EXCEPTION.match(line)), len(lines))
    tree = parse(source)
    if tree and all(isinstance(node, _SILENT) for node in tree.body):
        return 0
    if _SENTENCE.match(lines[0]) and not _is_value(lines[0]):
        return 0 if tree and tree.body and _is_comparison(tree.body[0]) else len(lines)
    for row, line in enumerate(lines[1:], 1):
        is_text = re.match(r"[(*#-]* ?[^\W\d]", line) and not _is_value(line)
        if is_text and (_is_value(dedent(lines[:row])) or (_SENTENCE.match(line) and _balanced(lines[:row]))):
            return row
    return len(lines)


def _is_comparison(node: ast.stmt) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Compare)


def _is_value(text: str) -> bool:
    """Whether the text reads as one repr, like `[1, 2]` or `Point(x=1)`."""
    match parse(text):
        case ast.Module([ast.Expr(value)]):
            return not isinstance(value, ast.Name | ast.Compare | ast.BoolOp | ast.Attribute)
    return False


def _balanced(lines: list[str]) -> bool:
    text = "".join(lines)
    return sum(map(text.count, "([{")) <= sum(map(text.count, ")]}"))
