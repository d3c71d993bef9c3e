"""Making a tool's words fit for a prompt and the log."""

import re
from collections.abc import Sequence

from ..phrases import phrase
from ..text import gist
from .base import Output, Source

MAX_HITS = 5
EXCERPT_CHARACTERS = 500
TITLE_CHARACTERS = 150

_FOLDERS = re.compile(r"""(?<![\w:/\\.~)\]-])(?:[A-Za-z]:)?[/\\]{1,2}(?:[^\s/\\'"]+[/\\]{1,2})+""")


def both_ends(text: str, limit: int) -> str:
    """Shorten a long text by leaving out its middle."""
    if len(text) <= limit:
        return text
    keep = (limit - 50) // 2
    return f"{text[:keep]}\n[{len(text) - 2 * keep:,} characters were left out]\n{text[-keep:]}"


def without_folders(message: str) -> str:
    """Remove folders from an error's paths, so that it does not show where this machine keeps files."""
    return _FOLDERS.sub("…/", message)


def source(title: str, address: str, text: str) -> Source:
    return Source(gist(title.strip() or address, TITLE_CHARACTERS), address, gist(text, EXCERPT_CHARACTERS))


def listing(hits: Sequence[Source]) -> Output:
    """Return a search's hits as a numbered list. Finding nothing is no failure."""
    best = tuple(hits[:MAX_HITS])
    entries = (f"[{rank}] {hit.title} ({hit.address})\n{hit.excerpt}" for rank, hit in enumerate(best, 1))
    return Output("\n\n".join(entries) or phrase("search.nothing_found"), sources=best)
