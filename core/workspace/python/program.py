"""What a Python program defines, and whether two programs are the same."""

import ast
import hashlib
from collections.abc import Sequence
from contextlib import suppress

from .syntax import DEFINITION_LINE, Definition, bound_by, parse, split_lines


def fingerprint(code: str) -> str:
    """Return a hash that is equal for programs which differ only in layout and comments."""
    shape = " ".join(code.split())
    if tree := parse(code):
        with suppress(RecursionError, ValueError):  # a sum of 1,000 terms, a number of 5,000 digits
            shape = ast.dump(tree)
    return hashlib.sha256(shape.encode(errors="replace")).hexdigest()[:16]


def defined_functions(code: str) -> list[str]:
    """Return the public functions and classes at the top level, in order."""
    return [name for name in definitions_in(code) if not name.startswith("_")]


def definitions_in(code: str, wanted: Sequence[str] = ()) -> list[str]:
    """Return the top-level functions and classes, and the first of `wanted` if it is only assigned."""
    if not (tree := parse(code)):
        headers = (DEFINITION_LINE.match(line) for line in split_lines(code) if not line[:1].isspace())
        return list(dict.fromkeys(header[1] or header[2] for header in headers if header))
    names = []
    for node in tree.body:
        if isinstance(node, Definition):
            names.append(node.name)
        elif isinstance(node, ast.Assign):
            names += bound_by(node) if isinstance(node.value, ast.Lambda) else bound_by(node) & {*wanted[:1]}
    return list(dict.fromkeys(names))
