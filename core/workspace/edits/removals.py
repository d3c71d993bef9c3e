"""Deleting a definition, and naming the definitions and lines that a version lacks."""

import json
import tomllib
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress

from ...phrases import joined, phrase
from ...text import gist
from ..definitions import Part, margin_of, named_parts, parsed
from ..files import as_file, changed_stretches
from ..languages import is_python
from ..python.syntax import parse
from ..workspace import Version
from .namesakes import variant
from .outcome import EditError

LINES_QUOTED = 5


def removals(before: Mapping[str, str], version: Version) -> list[str]:
    """Return every file and definition that went, such as `old.py` and `cart.py: Cart.total`."""
    found = []
    for path, text in version.items():
        if path in before and text is None:
            found.append(path)
        elif path in before and text is not None:
            found += [f"{path}: {name}" for name in lacking(path, before[path], text)]
    return found


def notes_on_lost_lines(before: Mapping[str, str], version: Version) -> Iterator[str]:
    """Yield a note for each file that lost lines, other than those of the definitions that went."""
    for path, text in version.items():
        if text is not None and (lines := _lost_lines(path, before.get(path, ""), text)):
            quoted = joined("join.names", (f"`{gist(line, 60)}`" for line in lines[:LINES_QUOTED]))
            more = len(lines) - LINES_QUOTED
            name = "edit.many_lines_went" if more > 0 else "edit.lines_went"
            yield phrase(name, path=path, lines=quoted, more=more)


def lacking(path: str, before: str, after: str) -> list[str]:
    """Return the names that only the first text defines. A class stands for its members too."""
    gone = _names(path, before) - _names(path, after)
    names = {name for _, name in gone}
    return [f"{kind} {name}".strip() for kind, name in gone if name.rpartition(".")[0] not in names]


def definitions_named(path: str, text: str, name: str) -> dict[str, list[Part]]:
    """Return the definitions that a name such as `total` can mean, by their full names."""
    found: dict[str, list[Part]] = {}
    for full, part in named_parts(parsed(path, text).parts):
        if f".{full}".endswith(f".{name}"):
            found.setdefault(full, []).append(part)
    return {name: found[name]} if name in found else found


def without_definition(path: str, text: str, name: str) -> str:
    """Delete a definition, with the comments above it and one of the gaps around it."""
    source, found = parsed(path, text), definitions_named(path, text, name)
    if not found:
        raise EditError(phrase("edit.nothing_to_delete", name=name, paths=path))
    if len(found) > 1:
        raise EditError(phrase("edit.name_unclear", name=name, names=joined("join.names", found), path=path))
    lines = list(source.lines)
    for part in reversed(found.popitem()[1]):
        if source.shares_a_row(part):
            raise EditError(phrase("edit.shared_line", code=name, path=path))
        start, end, margin = source.top(part), part.end, margin_of(lines[part.start])
        above = next((row + 1 for row in reversed(range(start)) if lines[row].strip()), 0)
        below = next((row for row in range(end, len(lines)) if lines[row].strip()), None)
        is_last = below is None or len(margin_of(lines[below])) < len(margin)
        if below is None or is_last or 0 < start - above <= below - end:
            shorter = lines[:above] + lines[end:]
        else:
            shorter = lines[:start] + lines[below:]
        leaves_no_body = is_python(path) and margin and not parse("\n".join(shorter))
        lines = [*lines[:start], f"{margin}pass", *lines[end:]] if leaves_no_body else shorter
    return "\n".join(lines)


def data_in(path: str, text: str) -> object:
    """Return what a JSON or TOML file holds. None for any other file, and for one that does not parse."""
    with suppress(ValueError, RecursionError):
        if path.endswith((".json", ".toml")):
            return json.loads(text) if path.endswith(".json") else tomllib.loads(text)
    return None


def _names(path: str, text: str) -> Counter[tuple[str, str]]:
    """Count the definitions by variant and name, or the keys of data. A variable counts once."""
    source = parsed(path, text)
    parts = list(named_parts(source.parts))
    once = [*(name for name, part in parts if not part.is_definition), *_keys(data_in(path, text))]
    definitions = Counter((variant(source, part), name) for name, part in parts if part.is_definition)
    return definitions + Counter({("", name): 1 for name in once})


def _keys(data: object, within: str = "") -> Iterator[str]:
    for key, value in data.items() if isinstance(data, dict) else ():
        yield within + key
        yield from _keys(value, f"{within}{key}.")


def _lost_lines(path: str, before: str, after: str) -> list[str]:
    """Return the lines of each changed stretch that became shorter, but for those that only moved."""
    old, new = ([line.strip() for line in as_file(path, text).text.split("\n")] for text in (before, after))
    names = set(lacking(path, before, after))
    for name, part in named_parts(parsed(path, before).parts) if names else ():
        if name in names:
            old[part.start : part.end] = [""] * (part.end - part.start)
    old, new = list(filter(None, old)), list(filter(None, new))
    if not (gone := Counter(old) - Counter(new)):
        return []
    shortened = (was for was, now in changed_stretches(old, new) if len(was) > len(now))
    return [old[row] for rows in shortened for row in rows if old[row] in gone]
