"""The imports of a block that its file lacks."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from ...phrases import phrase
from ..definitions import Part, Source, descendants
from ..languages import is_python
from .namesakes import Scope
from .outcome import EditError


class Imported(NamedTuple):
    """One of the things that an import statement brings in."""

    origin: str  # the module or the path, or ""
    item: str  # as written, such as `floor as f`

    @property
    def name(self) -> str:
        """The name that the file knows it by, or "" for `*`."""
        found = re.search(r'^(\w+) "|^(\w+)\.\w[\w.]*$|(\w+)[";]?$', self.item)
        return found[found.lastindex or 0] if found else ""


def imports_of(source: Source, parts: list[Part]) -> set[Imported]:
    return {each for part in parts if part.kind == "import" for each, _ in _items_of(source, part)}


def holds_imports(source: Source, part: Part) -> bool:
    """Whether the part is an import, or a statement around some, such as `if TYPE_CHECKING:`."""
    kinds = source.language.imports if source.language else ()
    is_plain = part.kind == "statement" and not part.members
    return part.kind == "import" or (is_plain and any(node.type in kinds for node in descendants(part.node)))


def new_import_lines(scope: Scope, block: Source, part: Part) -> list[str]:
    """Return an import less the items that the file has. Raises EditError for a name that is taken."""
    if part.kind != "import":
        return [] if scope.counterpart(block, part) else ["", *block.lines[part.start : part.end]]
    known, items = imports_of(scope.source, scope.parts), list(_items_of(block, part))
    taken = {*scope.named, *(each.name for each in known)} - {""}
    start, data = part.outer.start_byte, block.text_of(part.outer).encode()
    for each, node in reversed(items):
        if each in known:
            data = data[: node.start_byte - start] + re.sub(rb"\A,?\s*", b"", data[node.end_byte - start :])
        elif each.name in taken and (each.origin or not is_python(block.path)):  # `import a.b` beside `a.c`
            raise EditError(phrase("edit.import_hidden", name=each.name, path=block.path))
    text = re.sub(r", *(?=\Z|\}|from\b)", " ", data.decode()).rstrip()
    return [] if all(each in known for each, _ in items) else text.split("\n")


def _items_of(source: Source, part: Part) -> Iterator[tuple[Imported, Node]]:
    """Yield each thing that an import statement brings in, with its node."""
    field = part.node.child_by_field_name
    origin, items = field("module_name") or field("source"), part.node.children_by_field_name("name")
    if (argument := field("argument")) and (origin := argument.child_by_field_name("path")):  # Rust
        listed = argument.child_by_field_name("list")
        items = listed.named_children if listed else argument.named_children[1:]
    items = items or [node for node in descendants(part.node) if _is_item(node)] or [part.node]
    for node in items:
        yield Imported(source.text_of(origin).strip("'\""), " ".join(source.text_of(node).split())), node


def _is_item(node: Node) -> bool:
    """Whether the node is one name of a JavaScript import, or one package of Go's."""
    is_default = node.type == "identifier" and node.parent is not None and node.parent.type == "import_clause"
    return is_default or node.type in ("import_specifier", "namespace_import", "import_spec")
