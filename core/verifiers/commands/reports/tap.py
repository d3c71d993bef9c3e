"""The Test Anything Protocol, as tape and others print it. Each assertion is a test."""

import re

from ....workspace.languages.cases import Case, Status, Suite

_ENTRY = re.compile(r"^(?:# (?!Subtest)(.*)|(not )?ok \d+(?: -)? ?(.*)\n((?:  .*\n|\n)*))", re.MULTILINE)


def read_tap(output: str) -> list[Suite]:
    return [_suite(text) for text in re.split(r"(?m)^TAP version \d+$", output + "\n")[1:]]


def _suite(text: str) -> Suite:
    cases, heading, number = [], "", 0
    for entry in _ENTRY.finditer(text):
        if entry[1] is not None:
            heading, number = entry[1], 0
            continue
        number += 1
        is_skipped = re.search(r"# *(skip|todo)", entry[3], re.IGNORECASE)
        status: Status = "skipped" if is_skipped else "failed" if entry[2] else "passed"
        name, details = ": ".join(filter(None, (heading, entry[3]))), entry[4] if entry[2] else ""
        error = details.partition("    stack:")[0].replace("  ---\n", "")
        cases.append(Case(name, status, error=error, details=details, position=f"{heading} {number}"))
    return Suite("tap", cases, re.findall(r"(?m)^1\.\.(\d+)", text) == [str(len(cases))])
