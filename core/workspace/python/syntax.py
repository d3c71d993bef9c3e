"""Reading Python that may be broken, or surrounded by prose."""

import ast
import re
import symtable
import warnings
from collections.abc import Iterator
from contextlib import suppress
from threading import Lock

Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
Import = ast.Import | ast.ImportFrom
DEFINITION_LINE = re.compile(r"[ \t]*(?:(?:async +)?def +(\w+) *[(\[]|class +(\w+) *(?:\(.*\))? *:)")
COMPOUND = re.compile(r"\s*((?:async +)?(?:for|with)|while|if|try)\b.*:")
_CLAUSE = re.compile(r"\s*(elif|else|except|finally)\b.*:")
STATEMENT_LINES = 1000  # how far to look for a closing bracket

_FILENAME = "<greenroom text>"
_TOKEN = re.compile(
    r"""'''.*?'''|\"\"\".*?\"\"\"|'(?:\\.|[^'\\\n])*'|"(?:\\.|[^"\\\n])*"|\#[^\n]*|\\\n|.""", re.DOTALL
)

# Some releases of CPython 3.11 and 3.12 raise SystemError when two threads build trees at once.
_parsing = Lock()

# A stray "\d" in someone else's string is no reason to write to the terminal.
warnings.filterwarnings("ignore", module=_FILENAME)


def parse(source: str) -> ast.Module | None:
    tree = _parse(source)
    return tree if isinstance(tree, ast.Module) else None


def top_level(source: str) -> list[ast.stmt]:
    """Return the statements of a module, or none if it does not parse."""
    return tree.body if (tree := parse(source)) else []


def syntax_error(source: str) -> SyntaxError | None:
    error = _parse(source)
    return error if isinstance(error, SyntaxError) else None


def is_literal(source: str) -> bool:
    match parse(source):
        case ast.Module([ast.Expr(value)]):
            with suppress(ValueError, TypeError):
                ast.literal_eval(value)
                return True
    return False


def _parse(source: str) -> ast.Module | SyntaxError:
    try:
        with _parsing:
            return ast.parse(source, _FILENAME)
    except SyntaxError as error:
        return error
    except (ValueError, RecursionError, MemoryError) as error:
        return SyntaxError(str(error) or "too deeply nested")


def split_lines(text: str) -> list[str]:
    """Split the text only where Python does."""
    return re.split(r"\r\n?|\n", text)


def indentation(line: str) -> int:
    return len(line) - len(line.lstrip())


def dedent(lines: list[str]) -> str:
    """Remove the first line's indentation. A string's contents further left do not prevent that."""
    margin = next((indentation(line) for line in lines if line.strip()), 0)
    return "\n".join(line[min(margin, indentation(line)) :] for line in lines).strip("\n").rstrip()


def outer_positions(text: str) -> Iterator[int]:
    """Yield the offsets in the first statement that lie outside strings and brackets; the last is its end."""
    depth = 0
    for token in _TOKEN.finditer(text):
        if depth <= 0:
            yield token.start()
            if token[0] == "\n":
                return
        depth += (token[0] in "([{") - (token[0] in ")]}")
        if depth > 50:  # not Python that anyone wrote
            return
    if depth <= 0:
        yield len(text)


def statement_end(lines: list[str], start: int) -> int:
    """Return the row after the lines that brackets, strings or backslashes join to `lines[start]`."""
    text = "\n".join(lines[start : start + STATEMENT_LINES]) + "\n"
    end = max(outer_positions(text))
    closed = text[end : end + 1] == "\n"
    return start + 1 + (text.count("\n", 0, end) if closed else 0)


def block_end(lines: list[str], start: int) -> int:
    """Return the row after the statement at `start` and the block under it."""
    margin = indentation(lines[start])
    end = row = statement_end(lines, start)
    if lines[start].lstrip().startswith("@") and end < len(lines):
        return block_end(lines, end)
    while row < len(lines) and (COMPOUND.match(lines[start]) or DEFINITION_LINE.match(lines[start])):
        if not lines[row].strip():
            row += 1
        elif indentation(lines[row]) > margin or _CLAUSE.match(lines[row]):
            end = row = statement_end(lines, row)
        else:
            break
    return end


def walk(node: ast.AST) -> Iterator[ast.AST]:
    """Yield every node, outer before inner and left before right."""
    pending = [node]
    while pending:
        yield (node := pending.pop())
        pending += reversed(list(ast.iter_child_nodes(node)))


def is_docstring(node: ast.AST) -> bool:
    match node:
        case ast.Expr(ast.Constant(str())):
            return True
    return False


def names_in(node: ast.AST) -> set[str]:
    return {child.id for child in ast.walk(node) if isinstance(child, ast.Name)}


def calls_in(node: ast.AST) -> list[str]:
    calls = (child.func for child in walk(node) if isinstance(child, ast.Call))
    return [function.id for function in calls if isinstance(function, ast.Name)]


def bound_by(node: ast.AST) -> set[str]:
    """Return the names that a statement gives a value in its own scope."""
    bound, pending = set(), [node]
    while pending:
        match child := pending.pop():
            case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
                bound.add(name)
            case ast.Name(name, ast.Store()):
                bound.add(name)
            case ast.alias(name, alias):
                bound.add(alias or name.partition(".")[0])
            case _ if not isinstance(child, ast.comprehension):
                pending += ast.iter_child_nodes(child)
    return bound


def free_names(source: str) -> set[str]:
    """Return the global names that the source reads and never binds, builtins included."""
    try:
        module = symtable.symtable(source, _FILENAME, "exec")
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return set()
    read, bound, scopes = set(), set(), [module]
    for scope in scopes:
        scopes += scope.get_children()
        for symbol in scope.get_symbols():
            is_global = symbol.is_declared_global() or (symbol.is_global() and not symbol.is_local())
            if scope is module or is_global:
                if symbol.is_assigned() or symbol.is_imported():
                    bound.add(symbol.get_name())
                elif symbol.is_referenced():
                    read.add(symbol.get_name())
    return read - bound
