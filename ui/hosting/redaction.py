"""Keeps the operator's keys, addresses and folders out of what a stranger is sent."""

import io
import json
import os
import re
import sys
import sysconfig
import tempfile
from base64 import b64decode, b64encode
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path, PureWindowsPath
from typing import Any
from zipfile import ZipFile

from markupsafe import escape

from ...core.engine.resources import Resources
from ...storage.backups import zipped

FOLDER = "…"
CACHES = "XDG_CACHE_HOME", "HF_HOME", "HF_HUB_CACHE"  # variables that move downloaded models

Rules = list[tuple[re.Pattern[str], str]]


def hidden_folders(*folders: Path) -> dict[str, str]:
    """Map these folders and the installation's to a stand-in, but for a short one such as /data."""
    own = Path(__file__).parents[2], Path.home() / ".cache", Path(sysconfig.get_path("stdlib"))
    libraries = [Path(each) for each in sys.path if each.endswith("-packages")]
    caches = [Path(folder).expanduser() for folder in map(os.environ.get, CACHES) if folder]
    places = *folders, *own, *libraries, *caches
    spellings = {path for each in places for path in (each.absolute(), each.resolve())}
    sandboxes = {str(Path(tempfile.gettempdir(), "greenroom-")): f"{FOLDER}/"}
    return {str(folder): FOLDER for folder in spellings if len(folder.parts) > 2} | sandboxes


class Redaction:
    def __init__(self, hidden: Mapping[str, str], resources: Resources) -> None:
        """Each key is replaced by its value, also where HTML, JSON or Markdown has escaped it."""
        self._hidden, self._resources = tuple(hidden.items()), resources

    def text(self, text: str) -> str:
        return _applied(self._rules(), text)

    def reply(self, reply: dict[str, Any]) -> dict[str, Any]:
        rules = self._rules()

        def redacted(value: Any) -> Any:
            match value:
                case str():
                    return _applied(rules, value)
                case {"name": str(name), "data": str(data)} if name.endswith(".zip"):
                    return {**value, "data": b64encode(_in_archive(rules, b64decode(data))).decode()}
                case dict():
                    return {key: redacted(each) for key, each in value.items()}
                case list() | tuple():
                    return [redacted(each) for each in value]
            return value

        return dict(redacted(reply))

    def _rules(self) -> Rules:
        """Return the rules, with one for each model that its server has turned out to call by a path."""
        names = [self._resources.model(name).status.name for name in (None, *self._resources.model_menu)]
        paths = [(name, path.name) for name in names if (path := PureWindowsPath(name)).anchor]
        return _compiled((*self._hidden, *paths))


def _applied(rules: Rules, text: str) -> str:
    for pattern, stand_in in rules:
        text = pattern.sub(stand_in, text)
    return text


def _in_archive(rules: Rules, data: bytes) -> bytes:
    with ZipFile(io.BytesIO(data)) as archive:
        texts = {name: archive.read(name).decode(errors="surrogateescape") for name in archive.namelist()}
    return zipped(
        (name, _applied(rules, text).encode(errors="surrogateescape")) for name, text in texts.items()
    )


@lru_cache(8)
def _compiled(hidden: tuple[tuple[str, str], ...]) -> Rules:
    spellings = {
        spelling: stand_in
        for text, stand_in in hidden
        for spelling in (text, str(escape(text)), json.dumps(text)[1:-1])
    }
    return [
        (_pattern(spelling), spellings[spelling]) for spelling in sorted(spellings, key=len, reverse=True)
    ]


def _pattern(text: str) -> re.Pattern[str]:
    """Match the text with or without backslashes. A plain first character makes the search quick."""
    rest = "".join(each if each.isalnum() else r"\\?" + re.escape(each) for each in text[1:])
    return re.compile(re.escape(text[0]) + rest)
