"""Reads the events of format 1, in which coding's fields stood among the others and a version was one text.

One row gives one event, so that positions, keys and seeds stay. Every field is moved by name, since the
decoder drops one that it does not know in silence. The patterns here are those of that release, for good.
"""

import re
from collections.abc import Callable
from typing import Any

import msgspec

from ..core.coding import domain as coding
from ..core.log.events import Event
from ..core.log.log import Log
from ..core.log.prompts import prompts_beside
from ..core.log.registry import Registry
from ..core.log.team import USER
from ..core.workspace.files import File
from ..core.workspace.python.modules import UNNAMED, is_source
from ..core.workspace.workspace import Version, Workspace
from .event_format import FORMAT, decoded
from .format1_modes import mode_of
from .format2 import read_format2

Row = dict[str, Any]

_HEADINGS = re.compile(r"(?:\A|\n)# ===== file: ([^/\\\n]+\.py) =====\n")
_POSTED = "report", "drafts", "probes", "checks", "pasted"


def event_readers() -> dict[int, Callable[[bytes], Event]]:
    """Return the reader of each format, for the rows of one chat in their order."""
    return {1: Format1().read, 2: read_format2, FORMAT: decoded}


class Format1:
    """Give it a chat's rows in order, from the first: a packed text's meaning depends on the files."""

    def __init__(self) -> None:
        self._registry = Registry()
        self._registry.domain = coding.CodingLog()
        self._registry.prompts |= prompts_beside(coding.__file__)
        self._log = Log(lambda position, events: None, self._registry)
        self._versions: dict[str, Version] = {}  # of this run
        self._ratings: list[tuple[int, str]] = []  # each rated message's score and key, in this run

    def read(self, body: bytes) -> Event:
        """Raises msgspec.DecodeError."""
        row = msgspec.json.decode(body, type=Row)
        try:
            event = read_format2(msgspec.json.encode(self._converted(row)))
            self._log.fold([event])
        except (LookupError, AttributeError, TypeError) as error:
            raise msgspec.DecodeError(f"its events do not fit together ({error!r:.100})") from error
        return event

    def _converted(self, row: Row) -> Row:
        match row["type"]:
            case "started":
                self._versions, self._ratings = {}, []
                row["detail"] = row.pop("files", [])
            case "asked":
                for ask in row["asks"]:
                    ask |= {"detail": self._version(ask), "produces": ask.pop("writes_code", False)}
            case "answered" if version := self._version(row):
                row["detail"] = {"version": version, "imports": row.pop("imports", [])}
            case "checked" | "probed":
                row["version"] = self._version(row)
            case "said":
                detail = {name: row.pop(name) for name in _POSTED if name in row}
                for draft in detail.get("drafts", ()):
                    draft["version"] = self._version(draft)
                detail["version"] = self._version(row)
                detail |= self._request(row["text"], detail) if row["source"] == USER else {}
                row["detail"] = detail if any(detail.values()) else None
                if row.get("rubric"):
                    row["keeps"] = self._best_rated(row["rubric"])
        return row

    def _best_rated(self, rubric: Row) -> str:
        """Note the rating of the last message, and return the key of the best so far, or the later of two."""
        score = rubric["correctness"] + rubric["completeness"] + rubric["efficiency"]
        self._ratings.append((score, list(self._log.run.closed)[-1]))
        return max(reversed(self._ratings), key=lambda rating: rating[0])[1]

    def _request(self, text: str, detail: Row) -> Row:
        """A task's checks replaced the earlier ones, and only the user's own code had a mode."""
        run = self._log.run
        pasted = msgspec.convert(detail.get("pasted", ()), list[File])
        mode = mode_of(text) if run.state.workspace.modules or any(map(is_source, pasted)) else None
        if run.messages:
            return {"mode": mode}
        return {"mode": mode or "change", "dropped": run.state.checks if detail.get("checks") else ()}

    def _version(self, holder: Row) -> Version | None:
        if not (code := holder.pop("code", None)):
            return None
        return self._versions.setdefault(code, _unpacked(code, self._log.run.state.workspace))


def _unpacked(code: str, workspace: Workspace) -> Version:
    """The text was the target file, or several files under headings. It never held the user's tests."""
    if not workspace.modules:
        return {UNNAMED: code}
    before, *parts = _HEADINGS.split(code)
    found = {} if before else dict(zip(parts[::2], parts[1::2], strict=True))
    allowed: Version = {
        name: found[name] for name in found if name in workspace.modules or name not in workspace.files
    }
    return allowed or {workspace.target: code}
