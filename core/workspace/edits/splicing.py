"""Putting a block's definitions into a file, each in place of the file's own of that name."""

from ...phrases import joined, phrase
from ...text import gist
from ..definitions import MAIN, Part, Source, descendants, parsed
from ..languages import is_python
from .elisions import is_stub
from .imports import holds_imports, new_import_lines
from .kinds import PutDefinition
from .namesakes import Scope, class_for, header_words
from .outcome import EditError
from .rewriting import Rewriter

NAMES_TOLD = 8

Change = tuple[int, int, list[str]]  # rows of the file, and the lines that take their place
Pairs = list[tuple[Part | None, Part]]  # each part of a block, after the file's part that it stands for


def spliced(text: str, edit: PutDefinition) -> tuple[str, list[str]]:
    """Return the text with the edit made, and notes for the user. Raises EditError."""
    file, (block, parts) = parsed(edit.path, text), block_parts(edit.path, edit.code)
    if not block.root:
        raise EditError(phrase("edit.not_whole", path=edit.path))
    if block.is_broken:
        error = next((node for node in descendants(block.root) if node.is_error), block.root)
        line = gist(block.lines[error.start_point[0]], 80)
        raise EditError(phrase("edit.does_not_parse", path=edit.path, line=line))
    splice = _Splice(file, block)
    by_class: dict[int, tuple[Scope, list[Part]]] = {}
    for part in parts:
        owner = class_for(file, block, part, edit.about)
        if (key := owner.node.id if owner else 0) not in by_class:
            by_class[key] = Scope(file, owner.members if owner else file.parts, owner), []
        by_class[key][1].append(part)
    for scope, members in by_class.values():
        splice.merge(scope, members)
    lines = list(file.lines)
    for start, end, new in sorted(splice.changes, key=lambda change: change[:2])[::-1]:
        lines[start:end] = new
    after = "\n".join(lines)
    if not is_python(edit.path) and parsed(edit.path, after).is_broken and not file.is_broken:
        raise EditError(phrase("edit.not_whole", path=edit.path))
    return after, splice.notes


def block_parts(path: str, code: str) -> tuple[Source, list[Part]]:
    """Parse a block. Methods that parse only inside a class are read inside one."""
    block = parsed(path, code)
    if block.is_broken and not (inside := parsed(path, f"class _ {{\n{code}\n}}")).is_broken and inside.parts:
        return inside, inside.parts[0].members
    return block, block.parts


class _Splice:
    """The changes that a block makes to a file."""

    def __init__(self, file: Source, block: Source) -> None:
        self.file, self.block, self.rewriter = file, block, Rewriter(file, block)
        self.changes: list[Change] = []
        self.notes: list[str] = []

    def merge(self, scope: Scope, parts: list[Part]) -> None:
        """Merge the block's parts into the file or one class of it."""
        parts = [part for part in parts if part.node.type not in ("ellipsis", "pass_statement")]
        pairs = [(scope.counterpart(self.block, p), p) for p in parts if not holds_imports(self.block, p)]
        if pairs and pairs[0][0] is None and pairs[0][1].kind == "docstring":
            self._insert_at_top(scope, [*self._lines(pairs.pop(0)[1], scope), ""])
        self._add_imports(scope, [part for part in parts if holds_imports(self.block, part)])
        last = {old.node.id: new for old, new in pairs if old}  # of two attempts, the later counts
        # A new plain statement may be meant to replace one of the file's, or be a piece of some body.
        is_unclear = _unmet_statements(scope, pairs) or not any(part.is_definition for part in parts)
        anchor, waiting = None, list[Part]()
        for old, new in pairs:
            if old is None:
                if not new.name and is_unclear:
                    code = gist(self.block.lines[new.start], 60)
                    raise EditError(phrase("edit.statement_unplaced", code=code, path=self.file.path))
                waiting.append(new)
                continue
            self._insert(scope, waiting, after=anchor, before=old)
            if last[old.node.id] is new:
                self._replace(old, new)
            anchor, waiting = (None if old.kind == "docstring" else old), []
        self._insert(scope, waiting, after=anchor, before=None)
        self.notes += _what_stays(scope, self.block, pairs)

    def _replace(self, old: Part, new: Part) -> None:
        if not new.name or self._is_repeated(old, new):
            return
        if is_stub(self.block, new) and not is_stub(self.file, old):
            self.notes.append(phrase("edit.body_kept", name=old.name, path=self.file.path))
            return
        if self.file.shares_a_row(old) or self.block.shares_a_row(new):
            raise EditError(phrase("edit.shared_line", code=old.name, path=self.file.path))
        head, top = self.rewriter.head(old, new), self.file.top(old)
        if not self._merges_members(old, new):
            self.changes.append((top, old.end, head + self.rewriter.definition(old, new, new.end)))
            return
        header = self.file.lines[old.header : old.body_row]
        # `class Cart:` only says where the methods go, and takes nothing from `class Cart(Base):`.
        if not set(header_words(self.block, new)) <= set(header_words(self.file, old)):
            header = self.rewriter.definition(old, new, new.body_row)
        self.changes.append((top, old.body_row, head + header))
        self.merge(Scope(self.file, old.members, old), new.members)

    def _is_repeated(self, old: Part, new: Part) -> bool:
        margin = self.file.margin(old)
        given = self.rewriter.moved(new, new.start, new.end, margin)
        return not self.rewriter.comments(new, margin) and given == self.file.lines[old.start : old.end]

    def _merges_members(self, old: Part, new: Part) -> bool:
        """Whether a class is merged member by member. If it cannot be, the block must hold all of it."""
        old_names, new_names = ({member.name for member in each.members} - {""} for each in (old, new))
        if old.kind != "class" or new.kind != "class" or not old_names:
            return False
        shared = [*map(self.file.shares_a_row, old.members), *map(self.block.shares_a_row, new.members)]
        return not (any(shared) and old_names <= new_names)

    def _insert(self, scope: Scope, parts: list[Part], after: Part | None, before: Part | None) -> None:
        """Add new parts beside their neighbour in the block, or else after the scope's last definition."""
        if not parts:
            return
        named = [part for part in scope.parts if part.name not in ("", MAIN, "module.exports")]
        if after and not after.is_definition and any(part.is_definition for part in parts):
            after = None  # a function does not go among the settings
        neighbour = after or before or next(reversed(named or scope.parts), None)
        beside = next((part for part in scope.parts if neighbour in [part, *part.members]), None)
        if beside is None and not scope.owner:
            self._insert_at_top(scope, ["", *self.block.lines[parts[0].start : parts[-1].end]])
            return
        if beside is None or self.file.shares_a_row(beside) or any(map(self.block.shares_a_row, parts)):
            raise EditError(phrase("edit.shared_line", code=parts[0].name, path=self.file.path))
        goes_before = before is not None and after is None
        lines: list[str] = []
        for previous, part, following in zip([beside, *parts], parts, [*parts[1:], beside], strict=False):
            gap = self._gap(scope, part, following if goes_before else previous)
            lines += self._lines(part, scope) + gap if goes_before else gap + self._lines(part, scope)
        row = self.file.top(beside) if goes_before else beside.end
        self.changes.append((row, row, lines))

    def _lines(self, part: Part, scope: Scope) -> list[str]:
        margin = self.file.margin(scope.parts[0]) if scope.parts else ""
        return self.rewriter.comments(part, margin) + self.rewriter.moved(part, part.start, part.end, margin)

    def _gap(self, scope: Scope, one: Part, other: Part) -> list[str]:
        if one.kind == other.kind == "variable" and MAIN not in (one.name, other.name):
            return []
        return ["", ""] if is_python(self.file.path) and not scope.owner else [""]

    def _insert_at_top(self, scope: Scope, lines: list[str]) -> None:
        """Add lines after the docstring and the comments that open the file."""
        first = next((part for part in scope.parts if part.kind != "docstring"), None)
        row = self.file.top(first) if first else len(self.file.text.rstrip("\n").split("\n"))
        self.changes.append((row, row, lines))

    def _add_imports(self, scope: Scope, parts: list[Part]) -> None:
        """Add the imports that the file lacks, after those that open it."""
        first = next((part.start for part in scope.parts if part.is_definition), len(self.file.lines))
        opening = [part.end for part in scope.parts if part.start < first and holds_imports(self.file, part)]
        lines: list[str] = []
        for part in parts:
            if part.node.type == "future_import_statement":
                self._insert_at_top(scope, new_import_lines(scope, self.block, part))
            else:
                lines += new_import_lines(scope, self.block, part)
        if scope.owner and scope.parts:
            lines = [self.file.margin(scope.parts[0]) + line.lstrip() for line in lines]
        if lines and opening:
            self.changes.append((opening[-1], opening[-1], lines))
        elif lines:
            self._insert_at_top(scope, [*lines, "", ""] if is_python(self.file.path) else [*lines, ""])


def _unmet_statements(scope: Scope, pairs: Pairs) -> list[Part]:
    """Return the plain statements of the scope that the block does not repeat."""
    repeated = {old.node.id for old, _ in pairs if old}
    plain = (part for part in scope.parts if not (part.name or holds_imports(scope.source, part)))
    return [part for part in plain if part.node.id not in repeated]


def _what_stays(scope: Scope, block: Source, pairs: Pairs) -> list[str]:
    """Return a note on the definitions that a block lacks, where it may have meant them to go."""
    file, met = scope.source, {old.node.id for old, _ in pairs if old}
    lacking = [part for part in scope.parts if part.name not in ("", "__doc__") and part.node.id not in met]
    if not lacking and (statements := _unmet_statements(scope, pairs)):
        line = gist(file.lines[statements[0].start], 60)
        return [phrase("edit.stays", path=file.path, names=f"`{line}`")]
    added = [new for old, new in pairs if old is None and new.is_definition]
    versions = [(file.words(old), block.words(new)) for old, new in pairs if old]

    def supplants(new: Part, old: Part) -> bool:
        """Whether `new` is `old` under another name, or is now used where `old` was."""
        is_copy = [old.name if word == new.name else word for word in block.words(new)] == file.words(old)
        is_used = any(old.name in was and old.name not in now and new.name in now for was, now in versions)
        return is_copy or is_used

    # A block that adds or merely repeats as many definitions as it lacks may be meant as the whole file.
    repeats = sum(was == now for was, now in versions)
    lacking = [part for part in lacking if repeats or part.is_definition]
    if len(lacking) > len(added) + repeats:
        lacking = [old for old in lacking if any(supplants(new, old) for new in added)]
    old, new = (joined("join.names", (f"`{p.name}`" for p in each[:NAMES_TOLD])) for each in (lacking, added))
    note = phrase("edit.stays_beside" if new else "edit.stays", path=file.path, names=old, new=new)
    return [note] if old else []
