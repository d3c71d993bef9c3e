"""Values and errors as short text that is the same in every process."""

from __future__ import annotations

import opcode
from collections.abc import Iterator
from itertools import islice
from types import TracebackType

_LENGTH = 400
_ITEMS = 1000  # of an iterator, which may be endless


def brief(text: str) -> str:
    return text if len(text) <= _LENGTH else f"{text[: _LENGTH - 100]} … {text[-90:]}"


def shown(value: object) -> str:
    """Return a value as text for people to read."""
    return brief(_safely(value, canonical=False))


def glimpse(value: object) -> str:
    """Return `shown(value)` for built-in types, and "" for others, whose `repr` might change them."""
    pending, looked = [value], 0
    while pending and looked < _ITEMS:
        item, looked = pending.pop(), looked + 1
        if type(item) in (list, tuple, set, frozenset, dict):
            parts = item.items() if type(item) is dict else item
            pending += islice(parts, _ITEMS)  # type: ignore[call-overload]
        elif type(item) not in (bool, bytes, complex, float, int, str, type(None)):
            return ""
    return "" if pending else shown(value)


def canonical(value: object) -> str:
    """Return text to compare programs by. Iterators are listed, dicts sorted, and long texts hashed."""
    if isinstance(value, Iterator):
        return f"iter({canonical(list(islice(value, _ITEMS)))})"
    if len(text := _safely(value, canonical=True)) <= _LENGTH:
        return text
    import zlib

    return f"{brief(text)} (crc {zlib.crc32(text.encode(errors='replace')):08x})"


def error_line(error: BaseException) -> str:
    message = without_addresses(str(error))
    return f"{type(error).__name__}: {message}" if message else type(error).__name__


def explain(error: BaseException, filename: str, code: str, path: str = "") -> str:
    """Return the error's type and message, and the line of `code` that it came from."""
    rows = [step.tb_lineno for step in _steps(error) if step.tb_frame.f_code.co_filename == filename]
    text = brief(error_line(error))
    if isinstance(error, SyntaxError) and error.filename == filename:
        text, rows = f"{type(error).__name__}: {error.msg}", [error.lineno or 1]
    elif isinstance(error, SystemExit):
        text = f"The program exited early ({text})"
    elif isinstance(error, ModuleNotFoundError) and error.name:
        text += f". The package {error.name.partition('.')[0]} is not installed"
    elif isinstance(error, MemoryError):
        text = "MemoryError: over the memory limit"
    elif isinstance(error, EOFError):
        text += ". The program is given no input"
    lines = code.split("\n")
    if rows and 0 < (rows[-1] or 0) <= len(lines):
        place = f"{path}, line {rows[-1]}" if path else f"line {rows[-1]}"
        text += f" ({place}: {brief(lines[rows[-1] - 1].strip())})"
    return text


def places_behind(error: BaseException) -> list[tuple[str, int]]:
    """Return the files and lines that the error passed through, the innermost last."""
    places = [(step.tb_frame.f_code.co_filename, step.tb_lineno or 0) for step in _steps(error)]
    if isinstance(error, SyntaxError) and error.filename:
        places.append((error.filename, error.lineno or 0))
    return places


def is_refusal(error: BaseException, filename: str) -> bool:
    """Whether the program raised this on purpose, with a `raise` or an `assert` of its own."""
    last = _steps(error)[-1]
    code = last.tb_frame.f_code
    raised = code.co_filename == filename and opcode.opname[code.co_code[last.tb_lasti]] == "RAISE_VARARGS"
    return raised and isinstance(error, Exception) and not isinstance(error, NotImplementedError)


def _steps(error: BaseException) -> list[TracebackType]:
    steps, step = [], error.__traceback__
    while step:
        steps.append(step)
        step = step.tb_next
    return steps


def _safely(value: object, canonical: bool) -> str:
    try:
        return _text(value, canonical, ())
    except Exception as error:
        return f"<{type(value).__name__} that cannot be shown: {type(error).__name__}>"


def _text(value: object, canonical: bool, parents: tuple[int, ...]) -> str:
    if isinstance(value, (str, bytes, float, type(None))):
        return repr(value)
    if isinstance(value, int):
        return repr(value) if value.bit_length() < 14_000 else hex(value)  # repr refuses 4,300 digits
    if id(value) in parents or len(parents) > 50:
        return "..."

    def inner(item: object) -> str:
        return _text(item, canonical, (*parents, id(value)))

    def first(items: object) -> list[object]:
        # Two programs are compared on everything; a reader sees a few hundred characters at most.
        return list(islice(items, None if canonical and not isinstance(items, Iterator) else _ITEMS))  # type: ignore[call-overload]

    kind = type(value)
    if kind is list or (canonical and isinstance(value, Iterator)):
        return f"[{', '.join(map(inner, first(value)))}]"
    if kind is tuple:
        items = first(value)
        return f"({', '.join(map(inner, items))}{',' * (len(items) == 1)})"
    if isinstance(value, (set, frozenset)) and value:
        text = "{" + ", ".join(sorted(map(inner, value), key=lambda item: (len(item), item))) + "}"
        return text if kind is set else f"{kind.__name__}({text})"
    if isinstance(value, dict) and (canonical or kind is dict):
        pairs = [f"{inner(key)}: {inner(item)}" for key, item in value.items()]
        return "{" + ", ".join(sorted(pairs) if canonical else pairs) + "}"
    if kind.__repr__ is object.__repr__ and hasattr(value, "__dict__"):
        return f"{kind.__name__}({', '.join(f'{name}={inner(item)}' for name, item in vars(value).items())})"
    return without_addresses(repr(value))


def without_addresses(text: str) -> str:
    head, *rest = text.split(" at 0x")
    return head + "".join(part.lstrip("0123456789abcdef") for part in rest)
