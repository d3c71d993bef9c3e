"""Reads an `assert` inside a sentence: where it ends, and whether it is a check at all."""

import ast
import builtins
import re
import sys
from itertools import islice

from ....workspace.python.syntax import calls_in, free_names, outer_positions, parse

ASSERT = re.compile(r"(?<![A-Za-z0-9_.])[Aa]ssert(?: +that(?= ))?(?=[\s(（])")

_CALL = r"\s*\(?(not +)?[A-Za-z_][\w.]*[(（\[]"
_STOP = re.compile(
    r"""\s*(`|(\*\*|[.!?;,)"'|。；，！）])*\s*$|[.!?;,:)]+\s+[^\W\d]|[。；，、！？]\s*[^\W\d])"""
)
_WORDS = re.compile(r"\s+(\(|[-–—] +)?[^\W\d]|[\u3400-\u9fff]")
_PASSES = re.compile(r"\s*((should|must|has to|to) +)?(pass|hold|succeed|assert\b|and\b|but\b|成立|通过|和)")
_NEVER_INSIDE = re.compile(r"[#`]|\.\s|\bassert\b")
_MORE_CODE = re.compile(rf"\s+(and|or)\b{_CALL}")


def read_assert(text: str) -> str | None:
    """Return the assert statement with which the text starts, without the sentence that goes on after it."""
    ends = []
    for end in islice(outer_positions(text), 2000):
        ends.append(end)
        if end and _NEVER_INSIDE.match(text, end):
            break
    for end in reversed(ends):
        source, rest = text[:end], text[end:].partition("\n")[0]
        at_stop = _STOP.match(rest)
        if source[-1:] in " .,;" or not (at_stop or _WORDS.match(rest) or rest.lstrip().startswith("#")):
            continue
        match parse(source):
            case ast.Module([ast.Assert() as node]) if not _includes_prose(node):
                # "assert f(1) equals 2" must not become `assert f(1)`.
                complete = at_stop or isinstance(node.test, ast.Compare) or _PASSES.match(rest)
                return source if complete and not _MORE_CODE.match(rest) else None
    return None


def is_check(source: str, known: set[str], own_line: bool) -> bool:
    """Tell `assert f(1) == 2` from "it should assert len(items) > 0". `known` are the task's variables."""
    tree, free = parse(source), free_names(source)
    if not tree:
        return False
    if free & known or (own_line and re.search(r"[(\[<>=]|\w\.\w", source)):
        return True
    calls = set(calls_in(tree))
    outside = {name for name in free if not hasattr(builtins, name) and name not in sys.stdlib_module_names}
    variables = {name for name in outside - calls if name.islower()}
    if variables:
        return bool(calls & outside) and "==" in source
    return bool(calls or outside) and "(" in source


def is_meant_as_check(line: str, own_line: bool) -> bool:
    """Whether a line that starts with `assert` and does not parse is a broken check, and not prose."""
    rest = line.removeprefix("assert")
    calls, compares = bool(re.match(_CALL, rest)), bool(re.search(r"[=＝]", rest))
    if own_line:
        return calls or bool(re.match(r"\s*\S+( *\(.*\))? *(==|＝)", rest))
    return calls and compares


def _includes_prose(node: ast.Assert) -> bool:
    """Whether the assert includes words of the sentence, as `== 2 and make` or `== 2 in Python` do."""
    if isinstance(node.msg, ast.Name):
        return True
    match node.test:
        case ast.BoolOp(values=[*_, ast.Name() | ast.UnaryOp(operand=ast.Name())]):
            return True
        case ast.BoolOp(values=[*_, ast.Compare(ast.Name(), [ast.Is() | ast.In()], [ast.Name()])]):
            return True
        case ast.Compare(ops=[ast.Eq(), *_, ast.Is() | ast.In() | ast.IsNot()]):
            return True
        case ast.Compare(comparators=[*_, ast.BinOp(ast.Constant() | ast.List(), ast.Sub(), ast.Name())]):
            return True
        case ast.Compare(comparators=[*_, ast.Name(name)]):
            return bool(re.match(r"(True|False|None)[^\x00-\x7f]", name))
    return False
