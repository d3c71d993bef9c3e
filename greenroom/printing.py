"""Prints plain text safely."""

import re
import sys

# A model's text must not be able to move the cursor or retitle the window.
CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def say(text: str) -> None:
    print(CONTROL.sub("", text), flush=True)


def warn(text: str) -> None:
    print(f"greenroom: {CONTROL.sub('', text)}", file=sys.stderr, flush=True)


def table(rows: list[list[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
