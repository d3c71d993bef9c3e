"""What a block of code is for its file: the whole of it, or some definitions."""

import ast
import re

from ...phrases import phrase
from ...text import gist
from ..definitions import Part, Source, descendants, margin_of, named_parts, parsed
from ..languages import is_python
from ..python.demos import demos_in, is_main_guard, is_test, without
from ..python.modules import is_test_name
from ..python.program import definitions_in
from ..python.syntax import bound_by, calls_in, names_in, parse
from .elisions import elided_rows, is_stub
from .imports import holds_imports, imports_of
from .outcome import EditError
from .removals import data_in, lacking


def is_whole(path: str, text: str, code: str, *, is_named: bool) -> bool:
    """Whether the block is plainly the whole file. Raises EditError if it could be read in both ways.

    `is_named` says that it stands under the file's path.
    """
    file, block = parsed(path, text), parsed(path, code)
    if not text.strip():
        return True
    if isinstance(old := data_in(path, text), dict) and isinstance(new := data_in(path, code), dict):
        return old.keys() <= new.keys() and (_spans(text, code, is_named) or not lacking(path, text, code))
    if not _has_definitions(file):
        is_partial = _has_definitions(block) and not _statements(block) and bool(file.language)
        return _spans(text, code, is_named) and not (is_partial or _lacks_variables(file, block))
    if (
        lacking(path, text, code)
        or _leaves_out(file, block)
        or (file.is_broken and not _spans(text, code, True))
    ):
        return False
    is_bare = all(part.is_definition for part in block.parts)
    if _has_title(file) and not _has_title(block) and (is_bare or not is_named):
        return False
    statements = [] if file.is_broken or _statements(block) else _statements(file)
    if is_named and statements and len(block.parts) == 1:
        raise EditError(
            phrase("edit.whole_or_part", path=path, line=gist(file.lines[statements[0].start], 60))
        )
    return is_named or not (len(block.parts) == 1 or file.parts[-1] in statements)


def lacking_statement(path: str, text: str, code: str) -> str:
    """Return a statement of the file that a block with all of its definitions lacks, or ""."""
    file, block = parsed(path, text), parsed(path, code)
    given = [block.words(part) for part in _statements(block)]
    others = (part for part in _statements(file) if file.words(part) not in given)
    return (
        "" if lacking(path, text, code) else next((gist(file.lines[part.start], 60) for part in others), "")
    )


def without_trials(path: str, text: str, code: str) -> str:
    """Drop the model's own tests, asserts and examples from Python that is under no path."""
    if not is_python(path) or is_test_name(path) or not (tree := parse(code)):
        return code
    file = parse(text) or ast.Module([], [])
    known, defined, is_complete = set(map(ast.dump, file.body)), bound_by(file), not lacking(path, text, code)
    demos = [node for node in demos_in(tree, ()) if not bound_by(node) & defined]
    is_script = is_complete and _statements(parsed(path, text))  # whose prints are the program
    if is_script or not any(isinstance(node, ast.Assert) or "print" in calls_in(node) for node in demos):
        demos = []
    if any(map(is_main_guard, file.body)) and not is_complete:
        demos += filter(is_main_guard, tree.body)
    tests = [node for node in tree.body if is_test(node) and not bound_by(node) & defined]
    trials = [node for node in [*demos, *tests] if ast.dump(node) not in known]
    rest = ast.Module([node for node in tree.body if node not in trials], [])
    needless = (names_in(tree) - names_in(rest)) | set(definitions_in(code))
    imports = (
        n for n in tree.body if isinstance(n, ast.Import | ast.ImportFrom) and ast.dump(n) not in known
    )
    trials += [node for node in imports if bound_by(node) <= needless]
    return without(code, trials) if trials else code


def is_fragment(path: str, code: str) -> bool:
    """Whether code that defines nothing is a piece of some body, and not an example that could be run."""
    block = parsed(path, code)
    return block.is_broken or bool(margin_of(code)) or any("return" in part.node.type for part in block.parts)


def _has_definitions(source: Source) -> bool:
    return any(part.is_definition for _, part in named_parts(source.parts))


def _statements(source: Source) -> list[Part]:
    return [part for part in source.parts if not (part.name or part.members or holds_imports(source, part))]


def _has_title(source: Source) -> bool:
    """Whether the file opens with a comment or a docstring."""
    return source.is_comment(0) or any(part.kind == "docstring" for part in source.parts[:1])


def _lacks_variables(file: Source, block: Source) -> bool:
    """Whether a block of settings has only some of the file's. A script's variables are its own affair."""
    return bool(file.language and not _statements(block) and lacking(file.path, file.text, block.text))


def _leaves_out(file: Source, block: Source) -> bool:
    """Whether the block shortens code, is indented, or needs an import that only the file has."""
    stubs = [{name for name, part in named_parts(s.parts) if is_stub(s, part)} for s in (block, file)]
    old_lines, defined = set(file.lines), {name for name, _ in named_parts(file.parts)}
    if (stubs[0] - stubs[1]) & defined or any(
        block.lines[row] not in old_lines for row in elided_rows(block)
    ):
        return True
    missing = {each.name for each in imports_of(file)} - {each.name for each in imports_of(block)}
    missing -= {part.name for part in block.parts}
    nodes = descendants(block.root) if missing and block.root else ()
    uses = (
        node
        for node in nodes
        if node.type.endswith("identifier") and not _is_attribute(block, node.start_byte)
    )
    lacks_package = file.parts[0].node.type.startswith("package_") and "package" not in block.text
    return (
        bool(margin_of(block.text)) or lacks_package or any(block.text_of(node) in missing for node in uses)
    )


def _is_attribute(source: Source, offset: int) -> bool:
    return source.data[offset - 1 : offset] == b"."


def _spans(text: str, code: str, is_named: bool) -> bool:
    """Whether a block covers a text that has no definitions: it is as long, or has its first and last lines."""
    old, new = (
        [line.strip() for line in each.split("\n") if re.search(r"\w", line)] for each in (text, code)
    )
    if not is_named and len(old) > 1 and set(old).isdisjoint(new):
        return False
    return len(new) >= len(old) or (old[:1], old[-1:]) == (new[:1], new[-1:])
