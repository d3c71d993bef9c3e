"""The language of the call in hand, and Greenroom's words in it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path

from ...core.phrases import Phrase, english
from ...core.text import read_table
from ...storage.format1_sentences import ids, recognised

ENGLISH = "en"
CATALOGS = {path.stem: path for path in sorted(Path(__file__).parent.glob("*.toml"))}
# By primary subtag, so that every Chinese browser gets the one Chinese that there is.
LANGUAGES = {tag.partition("-")[0]: tag for tag in (ENGLISH, *CATALOGS)}
VALUE = re.compile(r"\{(\w+)\}")

_spoken = ContextVar("language", default=ENGLISH)


@contextmanager
def speaking(wanted: str) -> Iterator[None]:
    """`wanted` is a language tag or an Accept-Language header. One with no catalog gets English."""
    primary = re.split("[-_,;]", wanted.lower(), maxsplit=1)[0]
    before = _spoken.set(LANGUAGES.get(primary, ENGLISH))
    try:
        yield
    finally:
        _spoken.reset(before)


def language() -> str:
    return _spoken.get()


def catalog() -> dict[str, str]:
    """Return the translations in the language being spoken, each named `table.key`. English has none."""
    return _catalog(language())


def _(message: str) -> str:
    """Translate the page's own words, where they are written."""
    return catalog().get(f"text.{message}", message)


def counted(one: str, many: str, count: int) -> str:
    """Like `_`, for words with a number. A language that has no singular translates only `many`."""
    message = one if count == 1 else many
    return catalog().get(f"text.{message}") or catalog().get(f"text.{many}", message)


def reworded(text: str) -> str:
    """Translate what Greenroom has stored or raised. The names and values in it stay as they are."""
    return _translated(recognised(text) if catalog() and not isinstance(text, Phrase) else text)


def stock(text: str) -> str:
    """Translate a built-in description, brief or example. Anyone's own stays as it is."""
    return "\n\n".join(catalog().get(f"stock.{part}", part) for part in text.split("\n\n"))


def speech(text: str) -> str:
    """Translate a message if it is one of the fixed ones that Greenroom puts in a speaker's mouth."""
    is_old = ids().get(text, "").startswith("speech.")
    return reworded(text) if is_old or isinstance(text, Phrase) else text


def _translated(text: str) -> str:
    if not (isinstance(text, Phrase) and text.id in catalog()):
        return english(text)
    return VALUE.sub(lambda slot: _translated(text.values.get(slot[1], "")), catalog()[text.id])


@cache
def _catalog(tag: str) -> dict[str, str]:
    return read_table(CATALOGS[tag]) if tag in CATALOGS else {}
