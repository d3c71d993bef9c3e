"""The files that our recorders, jest and vitest write."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from ....workspace.languages.cases import Case, Suite
from ....workspace.languages.javascript import read_jest

_MALFORMED = (ValueError, KeyError, TypeError, AttributeError, msgspec.MsgspecError)


def read_recorded(folder: Path, read: Callable[[Path], Any]) -> tuple[list[Suite], list[str]]:
    """Return the suites, and the places where code ended a process of node:test."""
    suites, exits = [], []
    for path in sorted(folder.glob("*.jsonl")):
        suite = Suite("")
        try:
            for fields in read(path):
                if "runner" in fields:
                    suites.append(suite := Suite(str(fields["runner"])))
                elif "complete" in fields:
                    suite.complete = fields["complete"] is True
                elif "exited_at" in fields:
                    exits.append(str(fields["exited_at"]))
                else:
                    suite.cases.append(msgspec.convert(fields, Case))
            with suppress(IndexError):
                if suite.runner in ("jest", "vitest"):
                    suite.cases, suite.complete = read_jest(read(path.with_suffix(".json"))[0]), True
        except _MALFORMED:
            suites.append(Suite(suite.runner))
    return suites, exits
