"""Shows which changed functions the tests reach, in languages whose lines cannot be traced.

A function is reached if a test fails once the function starts by throwing.
"""

from collections.abc import Collection, Iterator

from ..screening.source import Source, walk


def traps(source: Source, lines: Collection[int]) -> Iterator[tuple[int, bytes]]:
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
        rest = (
            data[start + 1 :]
            if body.type.endswith(("block", "body"))
            else b"return " + data[start:end] + b"}" + data[end:]
        )
        yield rows[0], data[:start] + f"{{ {source.language.throw} ".encode() + rest
