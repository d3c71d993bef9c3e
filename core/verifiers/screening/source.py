"""Reads the tests in a file: where each is, and what it says apart from layout and comments."""

import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import PurePosixPath
from typing import Literal, NamedTuple

from tree_sitter import Node

from ...workspace.languages import language_of

JAVASCRIPT = (".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx")
PROSE = (".md", ".rst", ".txt")
_PYTHON_TEST_CODE = re.compile(
    r"[Tt]est|(pytestmark|__test__|load_tests)$|(?i:(setup|teardown)_?(module|function))"
)
_PYTHON_EXAMPLE = re.compile(rb"(?m)^[ \t]*>>>.*(\n(?![ \t\r]*$|[ \t]*>>>).+)*")
_TEST_MARK = re.compile(r"#\[(\w+::)*(test|rstest|test_case)\b|@\w*Test\b")
_RUST_TEST_CODE = re.compile(r"#!?\[cfg\((all\(([^()]*,)?)?test\b")
_RUST_FENCE = re.compile(rb"(?m)^([ \t]*(?://[/!]|\*)?[ \t]*)(```+|~~~+)(.*)\n((?s:.*?))^\1\2[ \t\r]*$")
_RUST_ITEM = re.compile(rb"(?m)^[^/\n]*?\b(?:fn|struct|enum|trait|mod|type|macro_rules!) +(\w+)")
_RUST_EXAMPLE_TAGS = {b"rust", b"should_panic", b"no_run", b"compile_fail"}
_JAVASCRIPT_TEST = re.compile(r"(?:await +)?(test|it|describe|suite)[.(]|if *\( *import\.meta\.vitest")
_REQUIRE = re.compile(r"(const|let|var)\b[^=]+= *require\([^()]*\)[\w.]*;?")
_ASSIGNMENT = re.compile(r"(?:(?:const|let|var) +|(?:module\.)?exports\.)?(\w+)[\w.]* *=(?!=)")


class Part(NamedTuple):
    """A statement or a member of a file, or the examples in a piece of its documentation."""

    kind: Literal["test", "example", "group", "import", "other"]  # a group is a class, module or `describe`
    name: str  # with the names of the groups around it. Empty if it binds none
    meaning: str
    start: int  # in bytes, with its decorators
    end: int
    node: Node | None = None
    only_for_tests: bool = False

    @property
    def key(self) -> tuple[str, str, str]:
        """The same for two parts that differ only in place, layout and comments."""
        return self.kind, self.name, self.meaning

    @property
    def own_name(self) -> str:
        return self.name.rpartition("::")[2]


class Source:
    """A file's bytes, and their syntax where the language is known."""

    def __init__(self, path: str, data: bytes) -> None:
        self.path, self.data, self.suffix = path, data, PurePosixPath(path).suffix
        self.language = language_of(path)
        self.root = self.language.parse(data) if self.language else None
        self.is_broken = bool(self.root and self.root.has_error)

    def text(self, part: Part) -> str:
        return self.data[part.start : part.end].decode(errors="replace")

    @cached_property
    def parts(self) -> list[Part]:
        """Every statement. A group is followed by its members."""
        return list(self._parts(self.root, "")) if self.root else []

    @cached_property
    def examples(self) -> list[Part]:
        """Python's doctests and Rust's documentation tests."""
        if self.suffix == ".rs" or (self.suffix == ".md" and b">>>" not in self.data):
            return list(_rust_examples(self.data))
        if self.suffix == ".py" and self.root:
            return list(_docstrings(self.root, PurePosixPath(self.path).stem))
        whole = Part("example", PurePosixPath(self.path).name, _examples_in(self.data), 0, len(self.data))
        return [whole] if self.suffix in PROSE else []

    @property
    def tests(self) -> list[Part]:
        return [part for part in self.parts if part.kind == "test"]

    @property
    def functions(self) -> list[Part]:
        """Functions and methods, and variables that hold a function."""
        kinds = (*self.language.functions, *self.language.lambdas) if self.language else ()
        statements = (part for part in self.parts if part.kind == "other" and part.name)
        return [part for part in statements if any(node.type in kinds for node in walk(part.node))]

    def _parts(self, parent: Node, within: str) -> Iterator[Part]:
        assert self.language
        decorators: list[Node] = []
        for node in filter(is_code, parent.named_children):
            if node.type in self.language.decorators:
                decorators.append(node)
                continue
            part, body = self._part(node, decorators, within)
            yield part
            if body:
                yield from self._parts(body, f"{part.name}::" if part.name else within)
            decorators = []

    def _part(self, node: Node, decorators: list[Node], within: str) -> tuple[Part, Node | None]:
        """Return the part, and the node that holds its members if it is a group."""
        assert self.language
        inner = node.child_by_field_name("definition") or node.child_by_field_name("declaration") or node
        name, body = _name(inner), inner.child_by_field_name("body")
        before_body = self.data[(decorators or [node])[0].start_byte : (body or node).start_byte]
        heading = "".join(before_body.decode(errors="replace").split())
        is_function = inner.type in self.language.functions
        names = self.language.test_names
        is_test = is_function and bool(re.match(names, name) if names else _TEST_MARK.search(heading))
        only_for_tests = bool(_RUST_TEST_CODE.search(heading))
        members = body if inner.type in self.language.classes else None
        if self.suffix == ".py":
            is_fixture = re.search(r"^@[^(]*\bfixture|\(.*TestCase\b", heading)
            only_for_tests = bool(_PYTHON_TEST_CODE.match(name) or (is_fixture and not within))
        elif self.suffix in JAVASCRIPT and (call := _JAVASCRIPT_TEST.match(text_of(node))):
            title = next((each for each in walk(node) if each.type == "string_fragment"), None)
            name, is_test, only_for_tests = text_of(title), call[1] in ("test", "it"), True
            members = None if is_test else next((n for n in walk(node) if n.type == "statement_block"), None)
        is_import = node.type in self.language.imports or _REQUIRE.fullmatch(text_of(node))
        part = Part(
            "group" if members else "test" if is_test else "import" if is_import else "other",
            within + name if name else "",
            " ".join(tokens(each) for each in (*decorators, node)),
            (decorators or [node])[0].start_byte,
            node.end_byte,
            node,
            is_test or only_for_tests,
        )
        return part, members


def walk(top: Node | None) -> Iterator[Node]:
    """Yield a node and all that are under it, in the order of the text."""
    pending = [top] if top else []
    while pending:
        yield (node := pending.pop())
        pending += node.named_children[::-1]


def text_of(node: Node | None) -> str:
    return ((node and node.text) or b"").decode(errors="replace")


def is_code(node: Node) -> bool:
    """Whether it is neither a comment nor a docstring."""
    is_bare_string = node.type == "expression_statement" and node.children[0].type == "string"
    return not (node.type.endswith("comment") or is_bare_string)


def tokens(top: Node) -> str:
    """Return the code of a node in a form that layout and comments do not change."""
    found: list[str] = []
    pending: list[Node | None] = [top]
    while pending:
        if (node := pending.pop()) is None:
            found.append("⏎")  # the end of a block, which Python shows only by indentation
        elif not is_code(node):
            continue
        elif node.children and "string" not in node.type:
            pending += [None] * (node.type == "block") + node.children[::-1]
        else:
            found.append(text_of(node).replace("\r\n", "\n"))
    return " ".join(found)


def _name(statement: Node) -> str:
    """Return the name that a statement defines or assigns to."""
    if (named := statement.child_by_field_name("name")) and "import" not in statement.type:
        return text_of(named)
    assigned = _ASSIGNMENT.match(text_of(statement))
    return assigned[1] if assigned else ""


def _docstrings(module: Node, module_name: str) -> Iterator[Part]:
    """Yield each docstring's examples, if any, under the name of the definition that holds it."""
    for node in walk(module):
        if node.type == "expression_statement" and not is_code(node):
            names, parent = [], node.parent
            while parent:
                names += [text_of(parent.child_by_field_name("name"))]
                parent = parent.parent
            name = "::".join(filter(None, reversed(names))) or module_name
            examples = _examples_in(text_of(node).rstrip("\"'").encode())
            yield Part("example", name, examples, node.start_byte, node.end_byte)


def _examples_in(text: bytes) -> str:
    lines = (line.strip() for found in _PYTHON_EXAMPLE.finditer(text) for line in found[0].splitlines())
    return b"\n".join(lines).decode(errors="replace")


def _rust_examples(source: bytes) -> Iterator[Part]:
    for block in _RUST_FENCE.finditer(source):
        tags = {tag for tag in re.findall(rb"\w+", block[3]) if not tag[-1:].isdigit()}  # not an edition
        if tags <= _RUST_EXAMPLE_TAGS:
            lines = [line.removeprefix(block[1].rstrip()).strip() for line in block[4].splitlines()]
            meaning = b"\n".join([block[3].strip(), *filter(None, lines)]).decode(errors="replace")
            item = None if b"!" in block[1] else _RUST_ITEM.search(source, block.end())
            yield Part("example", item[1].decode() if item else "crate", meaning, *block.span())
