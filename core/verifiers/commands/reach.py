"""Finds the changed code that a test command does not run.

Python's lines are traced. In other languages, a function is reached if making it throw fails a test.
"""

from collections.abc import Collection, Iterator

from ...workspace.languages import is_python
from ...workspace.python.syntax import parse
from ..base import Scrutiny, Spot
from ..python.examining.examiner import Lines
from ..python.examining.marks import own_lines, statements_in
from ..screening.files import Changes, Files
from ..screening.source import Source, walk
from .runner import Verification

TRAPPED_FUNCTIONS = 30  # each costs a run, so with more it is not measured which of them the tests reach


def reach(tests: Verification, files: Files, changed: Changes, lines: Lines) -> Scrutiny:
    """Return which of these lines no test runs, once the changes are made to the files."""
    files = files.after(changed)
    statements = [
        (path, own_lines(each))
        for path in filter(is_python, lines)
        for each in statements_in(parse(files.text(path)), lines[path])
    ]
    traps = [(path, *trap) for path in lines for trap in _traps(Source(path, files.data(path)), lines[path])]
    paths = sorted({path for path, _ in statements})
    covered = tests.covered(changed, paths) if paths else {}
    if (paths and not covered) or len(traps) > TRAPPED_FUNCTIONS:
        return Scrutiny()
    ran = {(path, row) for test in covered.values() for path, rows in test.items() for row in rows}
    unreached = [Spot(path, rows[0]) for path, rows in statements if all((path, n) not in ran for n in rows)]
    unreached += [
        Spot(path, row) for path, row, data in traps if not tests.breaks_a_test({**changed, path: data})
    ]
    return Scrutiny(len(statements) + len(traps), unreached=tuple(unreached))


def _traps(source: Source, lines: Collection[int]) -> Iterator[tuple[int, bytes]]:
    """Yield the first line of each function that holds one of the lines, and the file with a throw there."""
    if not (source.language and source.language.throw):
        return
    kinds = (*source.language.functions, *source.language.lambdas)
    tests = [range(part.start, part.end) for part in source.parts if part.only_for_tests]
    left = set(lines)
    for function in reversed([node for node in walk(source.root) if node.type in kinds]):  # inner ones first
        body, data = function.child_by_field_name("body"), source.data
        rows = range(function.start_point.row + 1, function.end_point.row + 2)
        if not body or left.isdisjoint(rows) or any(function.start_byte in span for span in tests):
            continue
        left -= set(rows)
        start, end = body.start_byte, body.end_byte
        is_block = body.type.endswith(("block", "body"))  # or else it is an arrow function's expression
        rest = data[start + 1 :] if is_block else b"return " + data[start:end] + b"}" + data[end:]
        yield rows[0], data[:start] + f"{{ {source.language.throw} ".encode() + rest
