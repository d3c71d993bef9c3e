"""The files that our recorders, jest and vitest write."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from ....workspace.languages.cases import Case, Status, Suite

_JEST_STATUSES: dict[str, Status] = {"passed": "passed", "failed": "failed"}
_MALFORMED = (ValueError, KeyError, TypeError, AttributeError, msgspec.MsgspecError)


def read_recorded(folder: Path, read: Callable[[Path], Any]) -> tuple[list[Suite], list[str]]:
    """The suites, and the places where code ended a process of node:test."""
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
                    suite.cases, suite.complete = _jest_cases(read(path.with_suffix(".json"))[0]), True
        except _MALFORMED:
            suites.append(Suite(suite.runner))
    return suites, exits


def _jest_cases(report: Any) -> list[Case]:
    cases = []
    for file in report["testResults"]:
        for test in file["assertionResults"]:
            details = "\n".join(test.get("failureMessages") or [])
            status, line = (
                _JEST_STATUSES.get(test["status"], "skipped"),
                (test.get("location") or {}).get("line", 0),
            )
            error = details.partition("\n    at ")[0]
            cases.append(Case(test["fullName"].strip(), status, file["name"], line, error, details))
        if file["status"] == "failed" and all(
            test["status"] != "failed" for test in file["assertionResults"]
        ):
            error = file["message"].replace("● Test suite failed to run", "").partition("\n      at ")[0]
            cases.append(Case(file["name"], "failed", file["name"], 0, error, file["message"], is_load=True))
    return cases
