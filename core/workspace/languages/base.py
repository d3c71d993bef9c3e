"""What Greenroom knows about a programming language."""

import importlib
import math
from collections.abc import Callable, Mapping
from functools import cache
from typing import TYPE_CHECKING

from msgspec import Struct

from .cases import Suite
from .environment import Environment

if TYPE_CHECKING:
    import tree_sitter

_CHUNK = 1024  # bytes that the parser gets at a time
_MOST_REREADINGS = 20


class Language(Struct, frozen=True, kw_only=True, eq=False):
    name: str  # as a person says it
    suffixes: tuple[str, ...]  # with their dots, the usual one first
    grammar: str  # "module:function" of its tree-sitter package

    # Kinds of tree-sitter node.
    functions: tuple[str, ...]
    classes: tuple[str, ...] = ()  # definitions whose `body` holds other definitions
    types: tuple[str, ...] = ()  # definitions that hold none
    imports: tuple[str, ...] = ()
    wrappers: tuple[str, ...] = ()  # a parent that belongs to the definition, such as `export`
    decorators: tuple[str, ...] = ()  # an earlier sibling that belongs to the definition
    lambdas: tuple[str, ...] = ()
    bindings: Mapping[str, tuple[str, str]] = {}  # may name a lambda: the fields of the name and the value

    # A statement that throws, under a condition, so that a compiler accepts the code after it.
    throw: str = ""

    # Its tests, by regular expressions.
    test_names: str = ""  # the start of a function's name that makes it a test, where no mark does
    tampering: bytes  # code that reaches for the test runner

    # Its projects. Names of files and folders are fnmatch patterns, separated by spaces.
    test_files: str = ""  # wherever they lie, besides the names that tests have in any language
    runner_files: str = ""  # they steer the test runner
    build_files: str  # they say how the project is built, and so may steer the test runner too
    runner_folders: str = ""
    installed: str = ""  # what installing leaves in a project, where git ignores it
    workspaces: Mapping[str, str] = {}  # a file at the top of a workspace, and a text that it then holds
    manifests: tuple[str, ...]  # a file that makes a folder a package
    runners: str  # a regular expression for the commands that report each test
    not_downloaded: str  # a regular expression for what its tools print when they would have to download
    usual_command: Callable[[Environment, list[str]], str | None]  # is given its test files
    add_toolchain: Callable[[Environment], None]
    read_output: Callable[[str], list[Suite]] | None = None  # for a runner that writes no report file

    def parse(self, source: bytes) -> "tree_sitter.Node":
        """Return the root of the syntax tree. Broken code gives a tree with `has_error`.

        Some broken code, such as thousands of unclosed comments, makes the parser read the file over and
        over. It is then given up on, and the tree is a single error.
        """
        from tree_sitter import Parser

        reads_left = _MOST_REREADINGS * (len(source) / _CHUNK + 100)

        def read(offset: int, _: object) -> bytes:
            nonlocal reads_left
            reads_left -= 1
            return source[offset : offset + _CHUNK] if reads_left > 0 else b""

        parser = Parser(_load_grammar(self.grammar))
        tree = parser.parse(read)
        if reads_left <= 0:
            return parser.parse(b")").root_node
        reads_left = math.inf  # a node's text is read through the same function
        return tree.root_node


@cache
def _load_grammar(grammar: str) -> "tree_sitter.Language":
    import tree_sitter

    module, _, function = grammar.partition(":")
    return tree_sitter.Language(getattr(importlib.import_module(module), function)())
