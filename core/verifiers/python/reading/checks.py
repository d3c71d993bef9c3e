"""The user's checks, from a task or from the checks box."""

import ast
import re
from collections.abc import Iterator

from ....errors import InputError
from ....phrases import phrase
from ....workspace.python.demos import is_main_guard, is_test
from ....workspace.python.syntax import (
    DEFINITION_LINE,
    Definition,
    block_end,
    bound_by,
    calls_in,
    dedent,
    indentation,
    is_literal,
    parse,
    split_lines,
    syntax_error,
)
from ...base import Check
from ..called_names import called_names
from ..conditions import asserts_something, is_condition
from .examples import read_example
from .refusals import excerpt, mentioned, only_prints, refuse_unused, refuse_vacuous, unreadable
from .task import read_task

_RESULT_IN_COMMENT = re.compile(r"\)\s*#\s*(?:[-=]+>|==?|returns?|should (?:be|return)|expected:?)?\s*(.+)$")


def find_checks(text: str) -> tuple[Check, ...]:
    """Return the asserts and `>>>` examples in a task, with the setup that they need."""
    return _finish(read_task(text))


def parse_checks(text: str) -> tuple[Check, ...]:
    """Return the checks in a text that holds nothing else. Raises InputError for a useless line."""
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
                raise unreadable(example.source, start)
            checks.append(example)
        else:
            row = block_end(lines, row)
            checks += _statements(dedent(lines[start:row]), start, checks)
    finished = _finish(checks)
    trees = [(check.kind, tree) for check in finished if (tree := parse(check.source))]
    helpers = [node for kind, tree in trees if kind == "setup" for node in tree.body]
    refuse_unused(helpers, {name for _, tree in trees for name in mentioned(tree)})
    cleans_up = bool(checks) and checks[-1].kind == "example" and any(check.want for check in checks)
    if checks and (not finished or (finished[-1].kind == "setup" and not cleans_up)):
        raise InputError(phrase("checks.checks_nothing", check=excerpt(checks[-1].source)))
    return finished


def show(check: Check) -> str:
    """Return the check as the user would type it."""
    if check.kind != "example":
        return check.source
    return "\n".join(filter(None, [">>> " + check.source.replace("\n", "\n... "), check.want]))


def label_of(check: Check) -> str:
    """Return the check's name in a report. An example's leaves out the expected value."""
    return show(Check(check.source, check.kind))


def _statements(source: str, row: int, earlier: list[Check]) -> Iterator[Check]:
    """Yield the checks in one line or block of the checks box."""
    if not (tree := parse(source)):
        raise unreadable(source, row)
    trees = [setup for check in earlier if check.kind == "setup" and (setup := parse(check.source))]
    helpers = {name for setup in trees if asserts_something(setup) for name in bound_by(setup)}
    for node in tree.body:
        text = source if len(tree.body) == 1 else ast.get_source_segment(source, node) or ""
        if is_main_guard(node) and isinstance(node, ast.If):
            yield from _statements("\n".join(map(ast.unparse, node.body)), row, earlier)
        elif isinstance(node, ast.FunctionDef) and _needs_no_test_runner(node):
            yield Check(f"{text}\n{node.name}()")
        elif isinstance(node, ast.AsyncFunctionDef) and _needs_no_test_runner(node):
            yield Check(f"{text}\nasyncio.run({node.name}())")
        elif isinstance(node, Definition) and is_test(node) and _is_meant_as_test(node):
            raise InputError(phrase("checks.line_needs_test_runner", line=row + 1, name=node.name))
        elif isinstance(node, Definition):
            yield Check(text, "setup")
        elif isinstance(node, ast.Expr) and is_condition(node.value):
            yield Check(f"assert {text}")
        elif asserts_something(node) or helpers.intersection(calls_in(node)):
            yield Check(text)
        elif _does_nothing(node) or (isinstance(node, ast.Expr) and _has_result_in_comment(text)):
            raise InputError(phrase("checks.line_checks_nothing", line=row + 1, check=excerpt(text)))
        else:
            yield Check(text, "setup")


def _needs_no_test_runner(node: ast.FunctionDef | ast.AsyncFunctionDef) -> bool:
    marks = " ".join(map(ast.unparse, node.decorator_list))
    return is_test(node) and not node.args.args and not re.search("skip|xfail|expectedFailure", marks)


def _is_meant_as_test(node: ast.AST) -> bool:
    returned = (part.value for part in ast.walk(node) if isinstance(part, ast.Return) and part.value)
    return asserts_something(node) or any(map(is_condition, returned))


def _does_nothing(node: ast.stmt) -> bool:
    """Whether the statement has no effect. A call such as `stack.push(1)` has one, unless it only prints."""
    match node:
        case ast.AnnAssign(value=None):
            return True
        case ast.Expr(value) if not isinstance(value, ast.Call | ast.Await | ast.ListComp):
            return True
    return only_prints(node)


def _has_result_in_comment(text: str) -> bool:
    """Whether a comment gives the expected value, as in `f(2)  # => 4`."""
    return bool((comment := _RESULT_IN_COMMENT.search(text)) and is_literal(comment[1]))


def _finish(checks: list[Check]) -> tuple[Check, ...]:
    """Refuse checks that cannot fail, and drop skipped examples and a pasted copy of the function."""
    checks = [check for check in checks if not re.search(r"# *doctest:.*\+SKIP", check.source)]
    for tree in filter(None, (parse(check.source) for check in checks if not check.want)):
        refuse_vacuous(tree)
    shows_output = any(check.want for check in checks)
    checks = [_without_output(c, shows_output) if c.kind == "example" and not c.want else c for c in checks]
    if not called_names(checks):
        # The function under test was pasted too. Checking that copy would say nothing of the team's.
        checks = [c for c in checks if not (c.kind == "setup" and _is_pasted_function(c.source))]
    return tuple(checks) if any(check.kind != "setup" for check in checks) else ()


def _is_pasted_function(source: str) -> bool:
    return bool(DEFINITION_LINE.match(source) and (tree := parse(source)) and not asserts_something(tree))


def _without_output(example: Check, others_show_output: bool) -> Check:
    """Read an example with no expected output as an assert, a setup, or an example that shows nothing."""
    match tree := parse(example.source):
        case ast.Module([ast.Expr(value)]) if is_condition(value):
            return Check(f"assert {example.source}")
        case ast.Module([ast.Expr() | ast.For() | ast.If() as node]) if others_show_output:
            if not any(isinstance(part, ast.Assert) for part in ast.walk(node)):
                return example  # it shows nothing, as doctest would have it
    asserts = tree and tree.body and not isinstance(tree.body[0], Definition) and asserts_something(tree)
    return Check(example.source, "assert" if asserts else "setup")
