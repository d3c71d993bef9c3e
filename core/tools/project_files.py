"""Reading, listing and searching text files by path, within the room that one result has."""

import heapq
import re
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice

from ..text import gist

PATHS = 100
HITS = 30
PATTERN_SECONDS = 5.0  # a model's regular expression may never finish
_FOOTER = 100  # characters


def read_lines(text: str, start: int, end: int, room: int) -> str:
    """Return as many whole lines of the range as fit, and say which these are unless they are all."""
    lines = text.removesuffix("\n").split("\n")
    start, end = max(start, 1), min(end, len(lines)) if end > 0 else len(lines)
    if start > end:
        return f"That range is empty. The file has {len(lines)} lines."
    room -= _FOOTER
    last, size = start, len(lines[start - 1])
    while last < end and (size := size + len(lines[last]) + 1) <= room:
        last += 1
    shown = "\n".join(lines[start - 1 : last])
    if len(shown) > room:
        return f"{shown[:room]}\n[Line {start} of {len(lines)} is cut here. It has {len(shown)} characters.]"
    if (start, last) == (1, len(lines)):
        return text
    more = f" Next: start={last + 1}" if last < end else ""
    return f"{shown}\n[Lines {start}-{last} of {len(lines)}.{more}]"


def under(paths: Iterable[str], place: str) -> list[str]:
    """Return the paths in a folder, or the one that `place` names."""
    return [path for path in paths if not place or path == place or path.startswith(f"{place}/")]


def list_paths(paths: Iterable[str], folder: str) -> list[str]:
    """List the folder's files. Where they are many, each subfolder is one line with a count."""
    found = sorted(under(paths, folder))
    if len(found) <= PATHS:
        return found
    skip = len(folder) + 1 if folder else 0
    entries = Counter(path[: path.find("/", skip) + 1] or path for path in found)
    folders_first = sorted(entries, key=lambda entry: not entry.endswith("/"))
    lines = [f"{entry} ({entries[entry]} files)" if entry.endswith("/") else entry for entry in folders_first]
    if len(lines) > PATHS:
        lines[PATHS:] = [f"[{len(lines) - PATHS} more. Search for them by name.]"]
    return lines


def matching_lines(files: Mapping[str, str], paths: list[str], query: str) -> list[str]:
    """Return the lines and paths that hold the query; failing that, its pattern; failing that, its words."""
    hits = _hits(files, paths, lambda text: query in text)
    if not (found := list(islice(hits, HITS))):
        hits = _pattern_hits(files, paths, query)
        found = list(islice(hits, HITS))
    if not found:
        return _word_hits(files, paths, query)
    more = sum(1 for _ in hits)
    return [*found, f"[{more} more. Narrow the query or the path.]"] if more else found


def _hits(files: Mapping[str, str], paths: list[str], matches: Callable[[str], object]) -> Iterator[str]:
    yield from filter(matches, paths)
    for path in paths:
        for number, line in enumerate(files[path].split("\n"), 1):
            if matches(line):
                yield f"{path}:{number}: {gist(line, 160)}"


def _pattern_hits(files: Mapping[str, str], paths: list[str], query: str) -> Iterator[str]:
    import regex  # type: ignore[import-untyped]  # slow to import, but it has a timeout

    try:
        pattern = regex.compile(query, regex.IGNORECASE)
    except regex.error:
        return iter(())
    deadline = time.monotonic() + PATTERN_SECONDS
    return _hits(
        files, paths, lambda text: pattern.search(text, timeout=max(deadline - time.monotonic(), 0.01))
    )


def _word_hits(files: Mapping[str, str], paths: list[str], query: str) -> list[str]:
    words = set(re.findall(r"\w+", query.casefold()))

    def score(text: str) -> int:
        return sum(map(text.casefold().__contains__, words))

    best = heapq.nlargest(HITS // 3, _hits(files, paths, score), key=score)
    return ["[No exact match. These have some of the words.]", *best] if best else []
