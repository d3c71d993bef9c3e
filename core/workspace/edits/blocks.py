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
from ..python.syntax import Import, bound_by, calls_in, names_in, parse
from .elisions import elided_rows, is_stub
from .imports import holds_imports, imports_of
from .outcome import EditError
from .removals import data_in, lacking


def is_whole(path: str, text: str, code: str, *, is_named: bool) -> bool:
    """Whether the block is plainly the whole file. Raises EditError if it could be read in both ways.

    `is_named` says that it stands under the file's path.
    """
    file, block = parsed(path, text), parsed(path, code)
    is_complete, spans = not lacking(path, text, code), _spans(text, code, is_named)
    if not text.strip():
        return True
    if isinstance(old := data_in(path, text), dict) and isinstance(new := data_in(path, code), dict):
        return is_complete or (spans and old.keys() <= new.keys())
    if not _has_definitions(file):  # prose, a script or settings, of which a block may be only some
        return spans and bool(_statements(block) or (is_complete and not _has_definitions(block)))
    if not is_complete or _is_shortened(file, block) or _needs_an_import(file, block):
        return False
    if file.is_broken:  # some of its definitions may not have been seen
        return spans
    is_bare = all(part.is_definition for part in block.parts)
    if _has_title(file) and not _has_title(block) and (is_bare or not is_named):
        return False
    is_lone, omitted = len(block.parts) == 1, [] if _statements(block) else _statements(file)
    if is_named and is_lone and omitted:
        line = gist(file.lines[omitted[0].start], 60)
        raise EditError(phrase("edit.whole_or_part", path=path, line=line))
    return is_named or not (is_lone or file.parts[-1] in omitted)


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
    imports = (node for node in tree.body if isinstance(node, Import))
    trials += [node for node in imports if bound_by(node) <= needless and ast.dump(node) not in known]
    return without(code, trials) if trials else code


def is_fragment(path: str, code: str) -> bool:
    """Whether code that defines nothing is a piece of some body, and not an example that could be run."""
    block = parsed(path, code)
    returns = any("return" in part.node.type for part in block.parts)
    return not block.language or block.is_broken or bool(margin_of(code)) or returns


def _has_definitions(source: Source) -> bool:
    return any(part.is_definition for _, part in named_parts(source.parts))


def _statements(source: Source) -> list[Part]:
    return [part for part in source.parts if not (part.name or part.members or holds_imports(source, part))]


def _has_title(source: Source) -> bool:
    """Whether the file opens with a comment or a docstring."""
    return source.is_comment(0) or any(part.kind == "docstring" for part in source.parts[:1])


def _is_shortened(file: Source, block: Source) -> bool:
    """Whether the block is indented, has an elision, or leaves out the body of a function."""
    new, old = ({name for name, part in named_parts(s.parts) if is_stub(s, part)} for s in (block, file))
    elisions = {block.lines[row] for row in elided_rows(block)} - set(file.lines)
    return bool(margin_of(block.text) or elisions or (new - old) & file.named.keys())


def _needs_an_import(file: Source, block: Source) -> bool:
    """Whether the block uses a name that only the file imports, or lacks the file's `package` line."""
    old, new = ({each.name for each in imports_of(s, s.parts)} for s in (file, block))
    missing = old - new - {part.name for part in block.parts}
    has_package = [any(part.node.type.startswith("package_") for part in s.parts) for s in (file, block)]
    nodes = descendants(block.root) if missing and block.root else ()
    names = (n for n in nodes if n.type.endswith("identifier") and block.data[n.start_byte - 1] != ord("."))
    return has_package == [True, False] or any(block.text_of(node) in missing for node in names)


def _spans(text: str, code: str, is_named: bool) -> bool:
    """Whether a block covers a text: it has as many lines, or the text's first and last."""
    old, new = ([ln.strip() for ln in each.split("\n") if re.search(r"\w", ln)] for each in (text, code))
    if not is_named and len(old) > 1 and set(old).isdisjoint(new):
        return False
    return len(new) >= len(old) or (old[:1], old[-1:]) == (new[:1], new[-1:])
