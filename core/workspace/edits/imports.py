"""The imports of a block that its file lacks."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from ..definitions import Part, Source, descendants

if TYPE_CHECKING:
    from tree_sitter import Node


class Imported(NamedTuple):
    """One of the things that an import statement brings in."""

    origin: str  # the module or the path, or ""
    item: str  # as written, such as `floor as f`

    @property
    def name(self) -> str:
        """The name that the file knows it by, or "" for `*`."""
        found = re.search(r'^(\w+) "|^(\w+)\.\w[\w.]*$|(\w+)[";]?$', self.item)
        return found[found.lastindex or 0] if found else ""


def imports_of(source: Source) -> set[Imported]:
    return {each for part in source.parts if part.kind == "import" for each, _ in items_of(source, part)}


def holds_imports(source: Source, part: Part) -> bool:
    """Whether the part is an import, or a statement around some, such as `if TYPE_CHECKING:`."""
    kinds = source.language.imports if source.language else ()
    is_plain = part.kind == "statement" and not part.members
    return part.kind == "import" or (is_plain and any(node.type in kinds for node in descendants(part.node)))


def without_known(source: Source, part: Part, known: set[Imported]) -> str:
    """Return the import statement less the items that are known, or "" if all are."""
    items, start = list(items_of(source, part)), part.outer.start_byte
    if all(each in known for each, _ in items):
        return ""
    data = source.data[start : part.outer.end_byte]
    for each, node in reversed(items):
        if each in known:
            after = re.sub(rb"\A,?\s*", b"", data[node.end_byte - start :])
            data = data[: node.start_byte - start] + after
    return re.sub(r",\s*\Z|, *(?=\}| from\b)|,\s*(?=from\b)", " ", data.decode()).rstrip()


def items_of(source: Source, part: Part) -> Iterator[tuple[Imported, "Node"]]:
    """Yield each thing that an import statement brings in, with its node."""
    field = part.node.child_by_field_name
    origin, items = field("module_name") or field("source"), part.node.children_by_field_name("name")
    if (argument := field("argument")) and (origin := argument.child_by_field_name("path")):  # Rust
        listed = argument.child_by_field_name("list")
        items = listed.named_children if listed else argument.named_children[1:]
    items = items or [node for node in descendants(part.node) if _is_item(node)] or [part.node]
    for node in items:
        yield Imported(source.text_of(origin).strip("'\""), " ".join(source.text_of(node).split())), node


def _is_item(node: "Node") -> bool:
    """Whether the node is one name of a JavaScript import, or one package of Go's."""
    is_default = node.type == "identifier" and node.parent is not None and node.parent.type == "import_clause"
    return is_default or node.type in ("import_specifier", "namespace_import", "import_spec")
