"""The files that make up a project when there is no git to say."""

import time
from collections.abc import Callable, Iterator, Mapping

from ...credential_files import is_credential_file
from ...errors import InputError
from ...phrases import phrase
from .gitignore import Rule, ignores, rules_in
from .paths import is_reserved

SECONDS_TO_LIST = 20
DESKTOP_LITTER = frozenset({"__MACOSX", ".DS_Store", "Thumbs.db", "desktop.ini"})
GENERATED = frozenset(
    {"node_modules", ".venv", ".tox", ".nox", "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache"}
    | {".hypothesis", ".cache", ".ipynb_checkpoints", ".hg", ".svn"}
)
MARKS_OF_GENERATED = frozenset({"pyvenv.cfg", "conda-meta", "CACHEDIR.TAG"})  # whatever the folder's name


def walk(children: Callable[[str], Mapping[str, bool]], read: Callable[[str], bytes]) -> Iterator[str]:
    """Yield the paths, but not what .gitignore files ignore, environments, caches and .env files.

    `children` takes "" or "a/b/", and gives each name in that folder with whether to enter it.
    """
    deadline = time.monotonic() + SECONDS_TO_LIST
    waiting: list[tuple[str, list[Rule]]] = [("", [])]
    while waiting:
        folder, rules = waiting.pop()
        names = children(folder)
        if folder and not MARKS_OF_GENERATED.isdisjoint(names):
            continue
        if names.get(".gitignore") is False:
            rules = rules + rules_in(read(folder + ".gitignore"), folder.count("/"))
        for name, is_folder in names.items():
            if time.monotonic() > deadline:
                raise InputError(phrase("snapshot.listing_timed_out", seconds=SECONDS_TO_LIST))
            unwanted = name in GENERATED or name in DESKTOP_LITTER or is_reserved(name)
            if unwanted or ignores(rules, folder + name, is_folder):
                continue
            if is_folder:
                waiting.append((f"{folder}{name}/", rules))
            elif not (name.startswith(".env") and is_credential_file(name)):
                yield folder + name
