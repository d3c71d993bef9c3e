"""Finds the checks among the prose and the pasted code of a task."""

import ast
import re
import sys
from collections.abc import Callable, Iterator

from ....workspace.fences import OPENING_FENCE, PYTHON_TAG
from ....workspace.python.demos import is_main_guard, is_test
from ....workspace.python.imports import BUILTINS
from ....workspace.python.syntax import (
    COMPOUND,
    DEFINITION_LINE,
    STATEMENT_LINES,
    block_end,
    bound_by,
    calls_in,
    dedent,
    free_names,
    indentation,
    names_in,
    parse,
    split_lines,
    statement_end,
)
from ...base import Check
from ..conditions import asserts_something, callee, is_condition, is_question
from .asserts import ASSERT, is_check, is_meant_as_check, read_assert
from .examples import read_example
from .refusals import unreadable

_PROMPT = re.compile(r"""\s*+(?:[-*] +|\"\"\"\s*|'''\s*|[^`>]*[:：.。]\s*(?=>>> *[\w.]+\())?(>>>)(?!>)""")
_AFTER_SENTENCE = re.compile(r"(?!(?:for|while|with|if|try|else)\b)[^=(\n]*(?:[.:] +|[。：])(\w+ *=[^=].*)")
_BULLET = re.compile(r"\s*(?:(?:[-*+•>]|\d+[.)、]) *)?[`*]*")
_NEAR = 20  # lines
_PLAIN_TAGS = {"", "console", "doctest", "markdown", "md", "plain", "plaintext", "pycon", "text", "txt"}


def read_task(text: str) -> list[Check]:
    reader = _TaskReader(text)
    checks = list(reader.read())
    stated = [check for check in checks if check.kind != "setup" and check not in reader.implicit]
    called = {name for check in stated if (tree := parse(check.source)) for name in calls_in(tree)}
    # Where nothing else is a check, `f(1) == 2` is prose. Beside an assert, it is not.
    meant = [c for c in checks if c not in reader.implicit or (stated and reader.implicit[c](called))]
    return _without_unused_setup(meant, set(reader.implicit))


class _TaskReader:
    def __init__(self, text: str) -> None:
        self.lines = split_lines(text)
        self.row = 0
        self.fence: str | None = None  # the tag of the open fence
        self.body_margin: int | None = None  # the indentation of the pasted `def` that we are in
        self.in_docstring = False
        self.variables: set[str] = set()
        # Lines without an `assert` that may be checks. Each has a function that decides that, given the
        # names that the certain checks call.
        self.implicit: dict[Check, Callable[[set[str]], bool]] = {}

    def read(self) -> Iterator[Check]:
        while self.row < len(self.lines):
            start = self.row
            yield from self._read_line(self.lines[start])
            self.row = max(self.row, start + 1)
            if self.body_margin is not None:
                quotes = re.findall("\"\"\"|'''", "\n".join(self.lines[start : self.row]))
                self.in_docstring ^= len(quotes) % 2 == 1

    def _read_line(self, line: str) -> Iterator[Check]:
        if not line.strip() or line.lstrip().startswith("#"):
            return
        if self.body_margin is not None and not self.in_docstring and indentation(line) <= self.body_margin:
            self.body_margin = None
        fence = OPENING_FENCE.match(line)
        if self.fence and self.fence not in _PLAIN_TAGS and not PYTHON_TAG.fullmatch(self.fence):
            pass  # another language
        elif prompt := _PROMPT.match(line):
            yield from self._example(prompt.start(1))
        elif DEFINITION_LINE.match(line):
            if self.body_margin is None and not line.rstrip().endswith(")"):  # a bare signature has no body
                yield from self._helper()
                self.body_margin, self.row = indentation(line), statement_end(self.lines, self.row)
        elif self.in_docstring:
            yield from self._asserts(line, may_own_line=False)
        elif self.body_margin is None and not self._follows_traceback_line():
            yield from self._statement(line) or self._asserts(line)
        if fence:
            self.fence = fence[3].lower() if self.fence is None else None

    def _helper(self) -> Iterator[Check]:
        """Yield a check that calls the function here, if that takes and returns nothing, and asserts."""
        source = dedent(self.lines[self.row : block_end(self.lines, self.row)])
        match parse(source):
            case ast.Module([ast.FunctionDef(name, ast.arguments([], [])) as node]) if not is_test(node):
                asserts = [part for part in node.body if asserts_something(part)]
                subjects = {subject for part in asserts for subject in calls_in(part)} - BUILTINS
                if not any(isinstance(part, ast.Return | ast.Global) for part in ast.walk(node)):
                    check = Check(f"{source}\n{name}()")
                    self.implicit[check] = lambda called: bool(called & subjects) and name not in called
                    yield check

    def _follows_traceback_line(self) -> bool:
        return self.row > 0 and bool(re.match(r'\s*File ".*", line \d', self.lines[self.row - 1]))

    def _example(self, column: int) -> Iterator[Check]:
        exact = self.fence is not None and not self.in_docstring
        example, end = read_example(self.lines, self.row, column, exact)
        if tree := parse(example.source):
            self.variables |= bound_by(tree)
            self.row = end
            # A line of an email that was quoted three times may parse too.
            if re.search(r"[(\[=.]|import ", example.source) or names_in(tree) & self.variables:
                yield example
        elif re.match(r"(assert +)?[\w.]+[(（]", example.source):
            raise unreadable(example.source, self.row)

    def _statement(self, line: str) -> list[Check]:
        """Return the statement here as a check or a setup. Nothing, if it is prose or a plain assert."""
        start = self.row
        end = block_end(self.lines, start) if COMPOUND.match(line) else statement_end(self.lines, start)
        source = dedent(self.lines[start:end])
        if item := re.fullmatch(r"(?:[-*+] +)?`([^`]+)`|[-*+] +(.+)", source):
            source = item[1] or item[2]
        if inline := _AFTER_SENTENCE.fullmatch(source):
            source = inline[1] if source[0].isupper() or not parse(source) else source
        tree = parse(source)
        if not tree or not tree.body or is_main_guard(first := tree.body[0]):
            return []
        if isinstance(first, ast.Assert) or (isinstance(first, ast.AnnAssign) and ASSERT.search(source)):
            return []
        if isinstance(first, ast.Expr) and isinstance(first.value, ast.Constant):
            return []  # a docstring, whose lines may hold examples
        if re.match(r"(if|with|while) \w+:", source) and source.split()[1][:-1] not in self.variables:
            return []  # "with tests:"
        self.row = end
        if not isinstance(first, ast.Import | ast.ImportFrom | ast.AnnAssign):
            self.variables |= bound_by(tree)
        if any(isinstance(node, ast.Assert | ast.With) for node in ast.walk(tree)):
            return [Check(source, "assert" if asserts_something(tree) else "setup")]
        return [self._bare(source, tree, self._is_beside_a_check(start, end))]

    def _bare(self, source: str, tree: ast.Module, beside_a_check: bool) -> Check:
        """Read a statement that has no `assert`. One with unknown variables is a formula, and no check."""
        first, calls = tree.body[0], set(calls_in(tree))
        if any(callee(node).startswith("assert") for node in ast.walk(tree)):
            return Check(source)
        unknown = free_names(source) - calls - self.variables - BUILTINS - {*sys.stdlib_module_names, "np"}
        if any(name.islower() for name in unknown) or not (calls or names_in(tree) & self.variables):
            return Check(source, "setup")
        if asserts_something(tree):
            is_bare = isinstance(first, ast.Expr) and is_condition(first.value)
            check = Check(f"assert {source}" if is_bare else source)
            self.implicit[check] = lambda called: beside_a_check or bool(called & calls)
            return check
        check = Check(source, "setup")
        if isinstance(first, ast.Expr) and beside_a_check and not re.search(r"#|\b(print|input)\(", source):
            name = callee(first.value)
            if name in calls and not names_in(tree) & self.variables:
                check = Check(f"assert {source}") if is_question(name) else check
                self.implicit[check] = lambda called: is_question(name) or name in called
        return check

    def _is_beside_a_check(self, start: int, end: int) -> bool:
        """Whether only lines of code lie between these rows and an assert."""
        for lines in (self.lines[max(start - _NEAR, 0) : start][::-1], self.lines[end : end + _NEAR]):
            for line in lines:
                if line.lstrip().startswith(("assert ", ">>>")):
                    return True
                if not parse(line.strip()):
                    break
        return False

    def _asserts(self, line: str, may_own_line: bool = True) -> Iterator[Check]:
        row, column = self.row, 0
        while word := ASSERT.search(line, column):
            before, column = line[: word.start()], word.end()
            text = "\n".join(["assert" + line[column:], *self.lines[row + 1 : row + STATEMENT_LINES]])
            plain = word[0] == "assert"
            source = read_assert(text)
            if source is None:
                leads = plain and bool(_BULLET.fullmatch(before))
                if "that" not in word[0] and is_meant_as_check(text.partition("\n")[0], leads):
                    raise unreadable(text.partition("\n")[0], row)
                continue
            for span in re.findall(r"`([^`]+)`", before):
                if (tree := parse(span)) and (names := bound_by(tree) - self.variables):
                    self.variables |= names
                    yield Check(span, "setup")
            if is_check(source, self.variables, may_own_line and plain and not before.strip()):
                yield Check(source)
                if "\n" in source:
                    self.row = row + source.count("\n") + 1
                    return
                column += len(source) - len("assert")


def _without_unused_setup(checks: list[Check], needed_anyway: set[Check]) -> list[Check]:
    """Drop each setup that neither defines nor changes a variable that a later check uses."""
    trees = [parse(check.source) or ast.Module([], []) for check in checks]
    statements = (node for tree in trees for node in tree.body)
    variables = {name for node in statements if isinstance(node, ast.Assign) for name in bound_by(node)}
    needed: set[str] = set()
    kept = []
    for check, tree in zip(reversed(checks), reversed(trees), strict=True):
        if check.kind == "setup" and check not in needed_anyway:
            is_pasted_code = any(isinstance(getattr(node, "value", None), ast.Lambda) for node in tree.body)
            changes = names_in(tree) & needed & variables and not {"print", "input"} & set(calls_in(tree))
            binds = bound_by(tree) & needed and "input" not in calls_in(tree)
            acts = not bound_by(tree) and re.search(r"[(=]", check.source)
            if not (binds or (changes and (acts or isinstance(tree.body[0], ast.For)))):
                continue
            if is_pasted_code and bound_by(tree) & {name for later in trees for name in calls_in(later)}:
                continue
        needed |= free_names(check.source) | names_in(tree)
        kept.append(check)
    return kept[::-1]
