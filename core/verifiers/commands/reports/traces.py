"""The places in a project that a traceback or a compiler's message names."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection
from functools import cached_property

from ...base import Trace

_PLACE = re.compile(r'File "([^"\n]+)", line (\d+)|(?<![\w./@+-])([\w./@+-]{1,300}\.\w+)(?::\[|[:(])(\d+)')
_LENGTH = 12


class Places:
    def __init__(self, paths: Collection[str]) -> None:
        self._paths = paths

    def trace(self, text: str) -> Trace:
        """Return the places in the text, the innermost last. Languages other than Python print it first."""
        named = [(found[1] or found[3], int(found[2] or found[4])) for found in _PLACE.finditer(text)]
        places = [(path, line) for name, line in named if (path := self.find(name))]
        if not all(path.endswith(".py") for path, _ in places):
            places.reverse()
        return tuple(reversed(dict.fromkeys(reversed(places))))[-_LENGTH:]

    def find(self, name: str) -> str:
        """Return the one path that is or ends in this name, or "". Go gives only a file's bare name."""
        name = posixpath.normpath(name)
        if name in self._paths:
            return name
        matches = [path for path in self._by_name[posixpath.basename(name)] if path.endswith(f"/{name}")]
        return matches[0] if len(matches) == 1 else ""

    @cached_property
    def _by_name(self) -> defaultdict[str, list[str]]:
        paths = defaultdict(list)
        for path in self._paths:
            paths[posixpath.basename(path)].append(path)
        return paths
