"""Small things to do with any text."""

import re
import tomllib
from collections.abc import Iterable
from pathlib import Path

FENCED = r"(?P<fence>`{3,}|~{3,})(?s:.*?)(?:(?P<closed>(?P=fence))|\Z)"
CODE_SPAN = re.compile(r"(?<!`)`([^`\r\n]+)`(?!`)")


def same_or(text: str, changed: str) -> str:
    """Return `changed`, or the text itself if they are equal, so that a phrase keeps its id."""
    return text if text == changed else changed


def gist(text: str, length: int) -> str:
    """Return the text on one line, cut to that length."""
    line = " ".join(text.split())
    return same_or(text, line if len(line) <= length else line[: length - 1] + "…")


def bare_words(text: str) -> str:
    """Return the text without case, punctuation or markup."""
    return " ".join(re.findall(r"\w+", text.casefold()))


def storable(text: str) -> str:
    """Replace lone surrogates, which come of a JSON escape or of invalid bytes in a terminal."""
    return text.encode(errors="replace").decode()


def fenced(code: str, language: str = "python") -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    return f"{fence}{language}\n{code.rstrip()}\n{fence}"


def paragraphs(*texts: str) -> str:
    """Join the texts that are not empty, with a blank line between them."""
    return "\n\n".join(filter(None, texts))


def bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {line}" for line in lines)


def read_table(path: Path) -> dict[str, str]:
    """Return a TOML file's texts, each named `section.key`."""
    tables = tomllib.loads(path.read_text(encoding="utf-8"))
    return {f"{table}.{name}": text for table, texts in tables.items() for name, text in texts.items()}
