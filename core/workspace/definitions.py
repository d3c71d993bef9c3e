"""A source file as its definitions, imports and other statements, read by tree-sitter."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from typing import Literal, NamedTuple

from tree_sitter import Node

from .languages import Language, is_python, language_of

Kind = Literal["function", "class", "variable", "import", "docstring", "statement"]
MAIN = "__main__"  # the name of Python's `if __name__ == "__main__":`
MAX_DEPTH = 40

_DECORATORS = ("decorator", "attribute_item", "annotation", "marker_annotation")
_NO_MORE_CODE = re.compile(rb"[ \t\r\f;,]*(\n|\Z|#|//|/\*)")
_HOLDERS = re.compile(r"expression_statement|(lexical|variable|const|var|type|field)_declaration")


class Part(NamedTuple):
    """One statement of a file or a class. Rows count from 0, and `end` is the row after it."""

    kind: Kind  # a type with no methods in it counts as a function
    name: str  # "" for an import or a plain statement; a Go method's includes its type
    node: Node  # without `export`, `const` and the like
    outer: Node  # with them
    decorators: list[Node]  # those on rows of their own
    start: int
    header: int  # the row after the decorators
    end: int
    members: list["Part"]  # a class's statements, or the definitions inside another statement

    @property
    def is_definition(self) -> bool:
        return self.kind in ("function", "class")

    @property
    def body_row(self) -> int:
        """The row after the colon or brace that ends the header."""
        colon = next((child for child in self.node.children if child.type == ":"), None)
        return (colon or self.node.child_by_field_name("body") or self.node).start_point[0] + 1


class Source:
    """A parsed file. Broken code gives the parts that can be told, and a file with no grammar gives none."""

    def __init__(self, path: str, text: str) -> None:
        self.path, self.text, self.lines = path, text, text.split("\n")
        self.language = language_of(path)
        self.data = text.encode(errors="replace")
        self.root = self.language.parse(self.data) if self.language else None
        self.is_broken = bool(self.root and self.root.has_error)

    @cached_property
    def parts(self) -> list[Part]:
        return list(self._parts(self.language, self.root, 0)) if self.language and self.root else []

    @cached_property
    def named(self) -> dict[str, Part]:
        """Every part that has a name, by its full name. Of namesakes it has the last."""
        return dict(named_parts(self.parts))

    @cached_property
    def classes(self) -> list[tuple[str, Part]]:
        return [(name, part) for name, part in named_parts(self.parts) if part.kind == "class"]

    def text_of(self, node: Node | None) -> str:
        return self.data[node.start_byte : node.end_byte].decode(errors="replace") if node else ""

    def words(self, part: Part) -> list[str]:
        """Return the part's tokens, which are the same however it is laid out or quoted."""
        return re.findall(r"\w+|\S", self.text_of(part.outer).replace("'", '"'))

    def margin(self, part: Part) -> str:
        return margin_of(self.lines[part.start])

    def node_at(self, row: int, column: int) -> Node | None:
        """Return the innermost node at a character."""
        offset = len(self.lines[row][:column].encode(errors="replace"))
        return self.root and self.root.descendant_for_point_range((row, offset), (row, offset + 1))

    def is_comment(self, row: int) -> bool:
        """Whether the row holds a comment and nothing else."""
        line = self.lines[row].rstrip()
        ends = (self.node_at(row, column) for column in (len(margin_of(line)), len(line) - 1))
        return bool(line) and all(node and is_in(node, "comment") for node in ends)

    def top(self, part: Part) -> int:
        """Return the first row of the comments above a part. A comment that opens the file is the file's."""
        row, not_its_own = part.start, ("//!", "#!", f"{self.margin(part)}    #")
        while row and self.is_comment(row - 1) and not self.lines[row - 1].startswith(not_its_own):
            row -= 1
        return row if row or self.text.startswith(("///", "/**")) else part.start

    def shares_a_row(self, part: Part) -> bool:
        """Whether other code stands on its first or last row, as in `a = 1; b = 2`."""
        before = self.data[part.outer.start_byte - part.outer.start_point[1] : part.outer.start_byte]
        return bool(before.strip()) or not _NO_MORE_CODE.match(self.data, part.outer.end_byte)

    def _parts(self, language: Language, parent: Node, depth: int) -> Iterator[Part]:
        decorators: list[Node] = []
        is_first = True
        for outer in parent.named_children if depth < MAX_DEPTH else ():
            if outer.type in language.decorators:
                decorators.append(outer)
            elif "comment" not in outer.type:
                yield self._part(language, outer, decorators, is_first, depth)
                decorators, is_first = [], False

    def _part(self, language: Language, outer: Node, before: list[Node], is_first: bool, depth: int) -> Part:
        node = _unwrapped(language, outer)
        kind, name = self._named(language, node)
        if is_first and node.type == "string" and is_python(self.path):
            kind, name = "docstring", "__doc__"
        members: list[Part] = []
        if kind == "class":
            members = list(self._parts(language, self._class_body(node), depth + 1))
        elif kind in ("statement", "variable") and node.type not in ("string", "dictionary", "list", "array"):
            inside = self._parts(language, node, depth + 1)
            members = [each for part in inside for each in ([part] if part.is_definition else part.members)]
        modifiers = [child for child in node.named_children[:1] if child.type == "modifiers"]
        holders = [outer, *([] if node == outer else [node]), *modifiers] if name else []
        decorators = [*before, *(n for each in holders for n in each.named_children if n.type in _DECORATORS)]
        named_at = (node.child_by_field_name("name") or node).start_point[0]
        decorators = [each for each in decorators if _end(each) <= named_at]
        start = (before[0] if before else outer).start_point[0]
        header = _end(decorators[-1]) if decorators else start
        return Part(kind, name, node, outer, decorators, start, header, self._end(outer, kind), members)

    def _named(self, language: Language, node: Node) -> tuple[Kind, str]:
        field, kind = node.child_by_field_name, node.type
        if kind in language.imports or kind.startswith("package_"):
            return "import", ""
        if kind in language.classes and field("body") and (name := field("name") or field("type")):
            return "class", _type_name(self.text_of(name))
        if kind in (*language.functions, *language.types) and field("name"):
            receiver = _type_name(self.text_of(field("receiver")))
            return "function", ".".join(filter(None, [receiver, self.text_of(field("name"))]))
        if kind in language.bindings:
            name, value = map(field, language.bindings[kind])
            path = re.sub(r"^(module\.)?exports\.|prototype\.", "", self.text_of(name).strip("'\""))
            return "function" if value and value.type in language.lambdas else "variable", path
        if kind == "call_expression" and (arguments := field("arguments")):
            given = arguments.named_children  # test("adds", () => ...), or app.get("/cart", () => ...)
            if any(each.type in language.lambdas for each in given[1:]) and "string" in given[0].type:
                is_suite = self.text_of(field("function")).startswith(("describe", "suite"))
                return "class" if is_suite else "function", self.text_of(given[0])[1:-1]
        if kind == "if_statement" and self.text_of(field("condition")).startswith("__name__"):
            return "variable", MAIN
        name = field("left" if kind == "assignment" else "name")
        is_variable = name and name.type.endswith("identifier") and kind != "method_invocation"
        return ("variable", self.text_of(name)) if is_variable else ("statement", "")

    def _class_body(self, node: Node) -> Node:
        """Return the node that holds the members. A suite of tests has them in its last argument."""
        arguments = node.child_by_field_name("arguments")
        return (arguments.named_children[-1] if arguments else node).child_by_field_name("body") or node

    def _end(self, node: Node, kind: Kind) -> int:
        """Return the row after the node. Python's grammar leaves out a body that is only comments."""
        end = _end(node)
        if kind in ("function", "class") and is_python(self.path):
            inside = re.compile(rf"{margin_of(self.lines[node.start_point[0]])}\s+#")
            while end < len(self.lines) and inside.match(self.lines[end]):
                end += 1
        return end


@lru_cache(16)
def parsed(path: str, text: str) -> Source:
    """Return the file's `Source`, which is shared and so must not be changed."""
    return Source(path, text)


def named_parts(parts: Iterable[Part], owner: str = "") -> Iterator[tuple[str, Part]]:
    """Yield every part that has a name, with its full name such as `Cart.total`, in the order of the file."""
    for part in parts:
        if part.name and part.kind != "docstring":
            yield owner + part.name, part
        yield from named_parts(part.members, f"{owner}{part.name}." if part.kind == "class" else owner)


def descendants(node: Node) -> Iterator[Node]:
    """Yield the node and all the named nodes in it, in the order of the file."""
    pending = [node]
    while pending:
        yield (node := pending.pop())
        pending += reversed(node.named_children)


def is_in(node: Node, kind: str) -> bool:
    """Whether the node or its parent is of a kind such as "comment" or "string"."""
    return kind in node.type or bool(node.parent and kind in node.parent.type)


def margin_of(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]


def _unwrapped(language: Language, node: Node) -> Node:
    """Return the definition inside `export`, a decorated definition or a declaration of one name."""
    while node.type in language.wrappers or _HOLDERS.fullmatch(node.type):
        inner = [child for child in node.named_children if child.type not in (*_DECORATORS, "comment")]
        inner = node.children_by_field_name("declarator") or inner
        if len(inner) != 1:
            break
        node = inner[0]
    return node


def _end(node: Node) -> int:
    row, column = node.end_point
    return row + bool(column)


def _type_name(text: str) -> str:
    """Return `Cart` for `Cart<T>`, or for Go's `(c *Cart[T])`."""
    words = re.split(r"[<\[]", text)[0].strip("()").replace("*", " ").split()
    return words[-1].rpartition("::")[2] if words else text
