"""The names of files and the tags of fences in any language, from Pygments' table of lexers."""

import re
from fnmatch import fnmatchcase
from functools import cache, lru_cache


@lru_cache(256)
def lexers_for(file_name: str) -> list[str]:
    """Return the names of the lexers that claim a file. Pygments' own search is slow to compile."""

    def matches(pattern: str) -> bool:
        ending = re.split(r"[]*?]", pattern)[-1]
        return file_name.endswith(ending) and fnmatchcase(file_name, pattern)

    return [name for name, _, patterns, _ in _lexers() if any(map(matches, patterns))]


@lru_cache(256)
def patterns_for(tag: str) -> tuple[str, ...]:
    """Return the patterns of file names for a tag, which may be a language's name or its suffix."""
    named = [patterns for _, aliases, patterns, _ in _lexers() if tag in aliases]
    if (named or tag == "sqlite") and re.search("sql$|postgres|^sqlite", tag):
        return ("*.sql",)
    if named:
        return named[-1]
    return (f"*.{tag}",) if lexers_for(f"file.{tag}") else ()


def suffix_for(tag: str) -> str | None:
    """Return the usual suffix of the tag's language, with its dot."""
    suffixes = [pattern[1:] for pattern in patterns_for(tag) if re.fullmatch(r"\*\.\w+", pattern)]
    return f".{tag}" if f".{tag}" in suffixes and tag != "bash" else next(iter(suffixes), None)


@cache
def _lexers() -> list[tuple[str, tuple[str, ...], tuple[str, ...], tuple[str, ...]]]:
    from pygments.lexers import get_all_lexers

    return list(get_all_lexers(plugins=False))
