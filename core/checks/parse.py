"""The user's checks, from a task or from the checks box."""

import ast
import re
from collections.abc import Iterator
from typing import Literal

from ..errors import InputError
from .asserts import ASSERT, is_check, is_meant_as_check, read_assert
from .base import Check
from .blocks import OPENING_FENCE, PYTHON_TAG
from .demos import is_main_guard, is_test
from .examples import read_example
from .names import called_names
from .syntax import (
    DEFINITION_LINE,
    Definition,
    bound_by,
    calls_in,
    dedent,
    free_names,
    indentation,
    names_in,
    parse,
    split_lines,
    statement_end,
    syntax_error,
)

__all__ = ["called_names", "find_checks", "parse_checks", "show"]

_PROMPT = re.compile(r"""\s*(?:[-*] +|\"\"\"\s*|'''\s*|[^`>]*[:：.。]\s*(?=>>> *[\w.]+\())?(>>>)(?!>)""")
_BULLET = re.compile(r"\s*(?:(?:[-*+•>]|\d+[.)、]) *)?[`*]*")
_COMPOUND = re.compile(r"\s*(for|while|with|if|try)\b.*:")
_CLAUSE = re.compile(r"\s*(elif|else|except|finally)\b.*:")
_PLAIN_TAGS = {"", "console", "doctest", "markdown", "md", "plain", "plaintext", "pycon", "text", "txt"}


def find_checks(text: str) -> tuple[Check, ...]:
    """The asserts and `>>>` examples in a task, with the setup that they need."""
    return _finish(_without_spare_setup(list(_TaskReader(text).read())))


def parse_checks(text: str) -> tuple[Check, ...]:
    """The checks in a text that holds nothing else."""
    lines = split_lines(text)
    checks: list[Check] = []
    row = 0
    while row < len(lines):
        start, line = row, lines[row].strip()
        if not line or line.startswith(("#", "```", "~~~")):
            row += 1
        elif line.startswith(">>>"):
            example, row = read_example(lines, row, indentation(lines[row]), exact=True)
            if syntax_error(example.source):
                raise _unreadable(example.source, start)
            checks.append(example)
        else:
            row = _block_end(lines, row)
            checks += _statements(dedent(lines[start:row]), start, checks)
    finished = _finish(checks)
    if checks and not finished:
        raise InputError(
            f"This checks nothing: {_excerpt(checks[-1].source)}. Say what should come out,"
            " as in `assert f(1) == 2`, or put the expected output under a `>>>` example."
        )
    return finished


def show(check: Check) -> str:
    """The check as the user would type it."""
    if check.kind != "example":
        return check.source
    return "\n".join(filter(None, [">>> " + check.source.replace("\n", "\n... "), check.want]))


class _TaskReader:
    def __init__(self, text: str) -> None:
        self.lines = split_lines(text)
        self.row = 0
        self.fence: str | None = None  # the tag of the open fence
        self.body_margin: int | None = None  # the indentation of the pasted `def` that we are in
        self.in_docstring = False
        self.variables: set[str] = set()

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
            if self.body_margin is None:
                self.body_margin, self.row = indentation(line), statement_end(self.lines, self.row)
        elif self.in_docstring:
            yield from self._asserts(line, may_own_line=False)
        elif self.body_margin is None and not self._follows_traceback_line():
            yield from self._statement(line) or self._asserts(line)
        if fence:
            self.fence = fence[3].lower() if self.fence is None else None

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
            raise _unreadable(example.source, self.row)

    def _statement(self, line: str) -> list[Check]:
        """A loop of asserts, or something that may turn out to be setup."""
        start = self.row
        end = _block_end(self.lines, start) if _COMPOUND.match(line) else statement_end(self.lines, start)
        source = dedent(self.lines[start:end])
        if item := re.fullmatch(r"(?:[-*+] +)?`([^`]+)`|[-*+] +(.+)", source):
            source = item[1] or item[2]
        tree = parse(source)
        if not tree or not tree.body or is_main_guard(first := tree.body[0]):
            return []
        if isinstance(first, ast.Assert) or (isinstance(first, ast.AnnAssign) and ASSERT.search(source)):
            return []
        self.row = end
        if not isinstance(first, ast.Import | ast.ImportFrom | ast.AnnAssign):
            self.variables |= bound_by(tree)
        return [Check(source, "assert" if _asserts_something(tree) else "setup")]

    def _asserts(self, line: str, may_own_line: bool = True) -> Iterator[Check]:
        row, column = self.row, 0
        while word := ASSERT.search(line, column):
            before, column = line[: word.start()], word.end()
            text = "\n".join(["assert" + line[column:], *self.lines[row + 1 : row + 500]])
            plain = word[0] == "assert"
            source = read_assert(text)
            if source is None:
                leads = plain and bool(_BULLET.fullmatch(before))
                if "that" not in word[0] and is_meant_as_check(text.partition("\n")[0], leads):
                    raise _unreadable(text.partition("\n")[0], row)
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


def _block_end(lines: list[str], start: int) -> int:
    """The row after the statement at `start` and the block under it."""
    margin = indentation(lines[start])
    end = row = statement_end(lines, start)
    if lines[start].lstrip().startswith("@") and end < len(lines):
        return _block_end(lines, end)
    while row < len(lines) and (_COMPOUND.match(lines[start]) or DEFINITION_LINE.match(lines[start])):
        if not lines[row].strip():
            row += 1
        elif indentation(lines[row]) > margin or _CLAUSE.match(lines[row]):
            end = row = statement_end(lines, row)
        else:
            break
    return end


def _statements(source: str, row: int, earlier: list[Check]) -> Iterator[Check]:
    """The checks in one piece of the checks box."""
    if not (tree := parse(source)):
        raise _unreadable(source, row)
    trees = [setup for check in earlier if check.kind == "setup" and (setup := parse(check.source))]
    helpers = {name for setup in trees if _asserts_something(setup) for name in bound_by(setup)}
    for node in tree.body:
        text = source if len(tree.body) == 1 else ast.get_source_segment(source, node) or ""
        if is_main_guard(node) and isinstance(node, ast.If):
            yield from _statements("\n".join(map(ast.unparse, node.body)), row, earlier)
        elif isinstance(node, ast.FunctionDef) and is_test(node) and not node.args.args:
            yield Check(f"{text}\n{node.name}()")
        elif isinstance(node, Definition):
            yield Check(text, "setup")
        elif _asserts_something(node) or helpers.intersection(calls_in(node)):
            yield Check(text)
        elif isinstance(node, ast.Expr) and _is_condition(node.value):
            yield Check(f"assert {text}")
        elif _does_nothing(node):
            raise InputError(
                f"Line {row + 1} checks nothing: {_excerpt(text)}. Write it like `assert f(1) == 2`."
            )
        else:
            yield Check(text, "setup")


def _does_nothing(node: ast.stmt) -> bool:
    """A call may prepare a later check, as `stack.push(1)` does, unless it only prints."""
    match node:
        case ast.Expr(ast.Call(ast.Name("print"))) | ast.AnnAssign(value=None):
            return True
        case ast.Expr(value):
            return not isinstance(value, ast.Call | ast.Await)
    return False


def _is_condition(node: ast.expr) -> bool:
    match node:
        case ast.Compare() | ast.UnaryOp(ast.Not()) | ast.Call(ast.Attribute(attr="isclose")):
            return True
        case ast.BoolOp(values=values):
            return all(map(_is_condition, values))
    return False


def _asserts_something(tree: ast.AST) -> bool:
    for node in ast.walk(tree):
        match node:
            case ast.Assert():
                return True
            case ast.Call(ast.Name(name) | ast.Attribute(attr=name)) if re.match("assert|raises$", name):
                return True
    return False


def _without_spare_setup(checks: list[Check]) -> list[Check]:
    """Of the other Python in a task, keeps what gives a value to a later check, or changes one."""
    trees = [parse(check.source) or ast.Module([], []) for check in checks]
    statements = (node for tree in trees for node in tree.body)
    variables = {name for node in statements if isinstance(node, ast.Assign) for name in bound_by(node)}
    needed: set[str] = set()
    kept = []
    for check, tree in zip(reversed(checks), reversed(trees), strict=True):
        if check.kind == "setup":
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


def _finish(checks: list[Check]) -> tuple[Check, ...]:
    checks = [check for check in checks if not re.search(r"# *doctest:.*\+SKIP", check.source)]
    shows_output = any(check.want for check in checks)
    checks = [_without_output(c, shows_output) if c.kind == "example" and not c.want else c for c in checks]
    if not called_names(checks):
        # The function under test was pasted too. Checking that copy would say nothing of the team's.
        checks = [c for c in checks if not (c.kind == "setup" and _is_pasted_function(c.source))]
    return tuple(checks) if any(check.kind != "setup" for check in checks) else ()


def _is_pasted_function(source: str) -> bool:
    return bool(DEFINITION_LINE.match(source) and (tree := parse(source)) and not _asserts_something(tree))


def _without_output(example: Check, others_show_output: bool) -> Check:
    """What an example means when nothing is written under it."""
    kind: Literal["assert", "example", "setup"] = "setup"
    match tree := parse(example.source):
        case ast.Module([ast.Expr(value)]) if _is_condition(value):
            return Check(f"assert {example.source}")
        case ast.Module([ast.Expr(ast.Call(ast.Name(name)))]) if others_show_output and name != "print":
            kind = "example"  # it returns None
        case ast.Module([first, *_]) if not isinstance(first, Definition) and _asserts_something(tree):
            kind = "assert"
    return Check(example.source, kind)


def _unreadable(source: str, row: int) -> InputError:
    error = syntax_error(source)
    cause = error.msg if error else "it does not end where a check would"
    code = re.sub(r"""'[^'\n]*'|"[^"\n]*\"""", "", source)
    if re.search("[“”‘’]", code):
        cause = "it has curly quotes; use straight ones (' or \")"
    elif wide := re.search("[\uff01-\uff5e\u3000-\u3011]", code):
        cause = f"it has full-width punctuation ({wide[0]}); use the ASCII kind"
    return InputError(f"The check on line {row + 1} is not valid Python: {cause}.\n  {_excerpt(source)}")


def _excerpt(source: str) -> str:
    line = source.partition("\n")[0]
    return line if len(line) <= 200 else line[:200] + "…"
