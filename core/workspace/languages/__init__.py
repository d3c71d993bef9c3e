"""The programming languages that Greenroom knows well. Each has one file here, and a place in `LANGUAGES`."""

import posixpath
import re
from functools import lru_cache

from .base import Language
from .go import GO
from .java import JAVA
from .javascript import JAVASCRIPT, TSX, TYPESCRIPT
from .python import PYTHON
from .rust import RUST

__all__ = ["LANGUAGES", "Language", "is_program", "is_python", "language_of"]

LANGUAGES = (RUST, GO, JAVA, JAVASCRIPT, TYPESCRIPT, TSX, PYTHON)

_BY_SUFFIX = {suffix: language for language in LANGUAGES for suffix in language.suffixes}
_NOT_PROGRAMS = re.compile(  # names of Pygments' lexers
    r"text|json.*|ya?ml|toml|ini|properties|xml|markdown|restructuredtext|tex|diff|http|.*(console|session).*"
    r"|.*(output|traceback|log)s?(?<!prolog)(?<!verilog)"
)


def language_of(path: str) -> Language | None:
    return _BY_SUFFIX.get(posixpath.splitext(path)[1])


def is_python(path: str) -> bool:
    return language_of(path) is PYTHON


def is_program(path: str) -> bool:
    """Whether the file is code in any language, as against data, settings and prose."""
    suffix = posixpath.splitext(path)[1]
    return suffix in _BY_SUFFIX or _has_program_lexer(f"file{suffix}" if suffix else posixpath.basename(path))


@lru_cache(256)
def _has_program_lexer(name: str) -> bool:
    from pygments.lexers import find_lexer_class_for_filename

    lexer = find_lexer_class_for_filename(name)
    return lexer is not None and not _NOT_PROGRAMS.fullmatch(lexer.name.lower().removesuffix(" only"))
