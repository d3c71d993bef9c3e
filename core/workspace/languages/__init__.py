"""The programming languages that Greenroom knows well. Each has one file here, and a place in `LANGUAGES`."""

import posixpath
import re

from .base import Language
from .go import GO
from .java import JAVA
from .javascript import JAVASCRIPT, TSX, TYPESCRIPT
from .lexers import lexers_for
from .python import PYTHON
from .rust import RUST

__all__ = ["LANGUAGES", "Language", "is_program", "is_python", "language_of"]

LANGUAGES = (RUST, GO, JAVA, JAVASCRIPT, TYPESCRIPT, TSX, PYTHON)

_BY_SUFFIX = {suffix: language for language in LANGUAGES for suffix in language.suffixes}
_NOT_PROGRAMS = re.compile(  # names of Pygments' lexers
    r"text only|json.*|ya?ml|toml|ini|properties|xml|markdown|restructuredtext|tex|diff|http"
    r"|.*(console|session).*|.*(output|traceback|log)s?(?<!prolog)(?<!verilog)"
)


def language_of(path: str) -> Language | None:
    return _BY_SUFFIX.get(posixpath.splitext(path)[1])


def is_python(path: str) -> bool:
    return language_of(path) is PYTHON


def is_program(path: str) -> bool:
    """Whether the file is code in any language, as against data, settings and prose."""
    suffix = posixpath.splitext(path)[1]
    if suffix in _BY_SUFFIX:
        return True
    names = lexers_for(f"file{suffix}" if suffix else posixpath.basename(path))
    return bool(names) and not any(_NOT_PROGRAMS.fullmatch(name.lower()) for name in names)
