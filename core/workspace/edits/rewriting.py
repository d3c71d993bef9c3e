"""One part of a block, as it is to stand in its file: indented as the file is, and with what it omitted."""

import re

from ...phrases import phrase
from ..definitions import Part, Source, is_in, margin_of, named_parts
from ..languages import is_python
from .elisions import elided_rows
from .outcome import EditError


class Rewriter:
    def __init__(self, file: Source, block: Source) -> None:
        self.file, self.block = file, block
        self._units = _unit_of(block), _unit_of(file)
        self._elided = set(elided_rows(block))

    def moved(self, part: Part, start: int, end: int, margin: str) -> list[str]:
        """Return these rows of the block with the part at `margin`. What a string holds stays as it is."""
        own, (given, unit) = self.block.margin(part), self._units
        lines = self.block.lines[start:end]
        if own == margin and (given == unit or not (given and unit)):
            return lines
        for step, line in enumerate(lines):
            if line.strip() and line.startswith(own) and not self._is_quoted(start + step):
                rest, depth = line.removeprefix(own), 0
                while given and unit and rest.startswith(given):
                    rest, depth = rest.removeprefix(given), depth + 1
                lines[step] = margin + unit * depth + rest
        return lines

    def comments(self, part: Part, margin: str) -> list[str]:
        """Return the comments right above a part of the block, but for an elision among them."""
        start = part.start
        while start and self.block.is_comment(start - 1) and start - 1 not in self._elided:
            start -= 1
        return self.moved(part, start, part.start, margin)

    def head(self, old: Part, new: Part) -> list[str]:
        """Return the comments and decorators for `new`: its own, and those of `old` that it omits."""
        margin, top = self.file.margin(old), self.file.top(old)
        comments = self.comments(new, margin)
        if comments[:top] == self.file.lines[:top]:
            del comments[:top]  # they open the file, and stay there
        kept = _decorators(self.file, old)
        given = _decorators(self.block, new)
        decorators = [self.moved(new, rows.start, rows.stop, margin) for _, rows in given]
        old_names, new_names = ([name for name, _ in each] for each in (kept, given))
        omitted = [name for name in old_names if old_names.count(name) > new_names.count(name)]
        if omitted and (set(new_names) - set(old_names) or set(new_names) & set(omitted)):
            raise EditError(phrase("edit.decorators_unclear", name=old.name, path=self.file.path))
        for index, (name, rows) in enumerate(kept):
            if name in omitted:
                decorators.insert(index, self.file.lines[rows.start : rows.stop])
        return [*(comments or self.file.lines[top : old.start]), *(ln for each in decorators for ln in each)]

    def definition(self, old: Part, new: Part, end: int) -> list[str]:
        """Return the rows of `new` from its header to `end`, with the `export` and docstring of `old`."""
        margin = self.file.margin(old)
        lines = self.moved(new, _header(self.block, new), end, margin)
        exported = re.match(r"\s*export (default )?", self.file.lines[_header(self.file, old)])
        if exported and not lines[0].lstrip().startswith("export "):
            lines[0] = exported[0] + lines[0].lstrip()
        if (docstring := _docstring(self.file, old)) and not _docstring(self.block, new) and end == new.end:
            at = new.body_row - _header(self.block, new)
            if 0 < at < len(lines):
                indent = margin_of(next(line for line in lines[at:] if line.strip()))
                lines[at:at] = [indent + docstring[0].lstrip(), *docstring[1:]]
        return lines

    def _is_quoted(self, row: int) -> bool:
        """Whether the row begins inside a string other than a docstring."""
        node = self.block.node_at(row, 0)
        if not node or not is_in(node, "string"):
            return False
        while node.parent and "string" in node.parent.type:
            node = node.parent
        is_docstring = node.parent is not None and node.parent.type == "expression_statement"
        return node.start_point[0] < row and not is_docstring


def _header(source: Source, part: Part) -> int:
    """Return the row after the decorators, and after any comments among them."""
    return next((row for row in range(part.header, part.end) if not source.is_comment(row)), part.header)


def _decorators(source: Source, part: Part) -> list[tuple[str, range]]:
    """Return each decorator's name and rows."""
    starts = [*(node.start_point[0] for node in part.decorators), _header(source, part)]
    names = (re.split(r"[(\]=]", source.text_of(node))[0].strip() for node in part.decorators)
    return [(name, range(starts[index], starts[index + 1])) for index, name in enumerate(names)]


def _docstring(source: Source, part: Part) -> list[str]:
    """Return the lines of a Python function's docstring."""
    body = part.node.child_by_field_name("body") if is_python(source.path) else None
    first = body.named_child(0) if body and body.named_child_count and part.kind == "function" else None
    if not first or first.type != "expression_statement" or first.children[0].type != "string":
        return []
    return source.lines[max(first.start_point[0], part.body_row) : first.end_point[0] + 1]


def _unit_of(source: Source) -> str:
    """Return one level of the file's indentation, or "" if no definition shows it."""
    for _, part in named_parts(source.parts):
        body = part.node.child_by_field_name("body") if part.is_definition else None
        if body and body.named_child_count and (row := body.named_children[0].start_point[0]) > part.header:
            return margin_of(source.lines[row]).removeprefix(source.margin(part))
    return ""
