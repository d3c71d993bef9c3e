"""Finding where a model wrote `...` in place of code. What it stands for is never guessed."""

import re
from collections import Counter
from collections.abc import Iterator

from tree_sitter import Node

from ...phrases import phrase
from ..definitions import Part, Source, descendants, is_in, parsed
from .outcome import EditError
from .paths import COMMENT_MARK

_ELLIPSIS = re.compile(r"\.\.\.|…")
_OPENS_WITH_ELLIPSIS = re.compile(rf"\s*(?:(?:{COMMENT_MARK}|\"\"\")[\s(\[]*(?:\.\.\.|…)|(?:\.\.\.|…),?\s*$)")
_ENDS_IN_ELLIPSIS = re.compile(r"(?:\.\.\.|…)\W{0,8}$")


def refuse_elisions(path: str, before: str, after: str, *, is_exact: bool) -> None:
    """Refuse an elision that the file did not have. `# Wait for it...` is one only if lines go with it.

    An exact edit quotes every line that goes. There a comment is an elision only as in `# ... the rest ...`.
    """
    old, new = (Counter(line.strip() for line in text.split("\n")) for text in (before, after))
    added = {line for line in new - old if _ELLIPSIS.search(line)}
    loses_lines = any(old - new)
    if not added:
        return
    source = parsed(path, after)
    for row in elided_rows(source):
        line = source.lines[row].strip()
        opens, ends = bool(_OPENS_WITH_ELLIPSIS.match(line)), bool(_ENDS_IN_ELLIPSIS.search(line))
        is_elision = (loses_lines and opens and ends) if is_exact else (loses_lines or opens)
        if line in added and is_elision:
            raise EditError(phrase("edit.elision", path=path, line=line))


def elided_rows(source: Source) -> Iterator[int]:
    """Yield the rows with an ellipsis in a comment, or as a statement or an item of a list."""
    for row, line in enumerate(source.lines):
        if found := _ELLIPSIS.search(line):
            if node := source.node_at(row, found.start()):
                if _is_elision(node, line):
                    yield row
            elif _OPENS_WITH_ELLIPSIS.match(line) or re.match(rf"\s*{COMMENT_MARK}", line):
                yield row


def is_stub(source: Source, part: Part) -> bool:
    """Whether a function's body is only a comment or `...`, beside a docstring or `pass` at most."""
    function = part.node.child_by_field_name("value") or part.node
    if part.kind != "function" or not (body := function.child_by_field_name("body")):
        return False
    statements = [source.text_of(node) for node in body.named_children if "comment" not in node.type]
    if any(text not in ("...", "pass") and not text.startswith(('"', "'")) for text in statements):
        return False
    has_comment = any("comment" in node.type for node in descendants(function))
    return "..." in statements or has_comment or part.end > function.end_point[0] + 1


def _is_elision(node: Node, line: str) -> bool:
    if node.type == "ellipsis" and node.parent:
        return node.parent.type in ("expression_statement", "list", "set") and not _is_body(node.parent)
    if is_in(node, "string"):
        return line.lstrip().startswith(('"""...', '"""…')) and line.count('"""') == 2
    return is_in(node, "comment") or bool(_OPENS_WITH_ELLIPSIS.match(line))


def _is_body(statement: Node) -> bool:
    """Whether the statement is all that a definition holds beside a docstring, as in a Protocol."""
    if not (block := statement.parent) or not block.parent or "definition" not in block.parent.type:
        return False
    others = (each for each in block.named_children if each != statement)
    return all(each.children and each.children[0].type == "string" for each in others)
