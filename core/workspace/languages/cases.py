"""Tests as their runner reports them."""

from typing import Literal

from msgspec import Struct

Status = Literal["passed", "failed", "skipped"]
_NAMED_WITHIN_A_FILE = ("node", "jest", "vitest", "mocha")


class Case(Struct):
    name: str  # as the runner takes it
    status: Status
    file: str = ""
    line: int = 0
    error: str = ""
    details: str = ""  # text that holds its traceback
    is_load: bool = False  # it stands for a whole file or class, whose tests did not run one by one
    skipped_parts: int = 0  # subtests
    group: str = ""  # a cargo target or a Go package
    position: str = ""  # tells it from other tests, where the name changes with the result or is not printed
    runner: str = ""

    @property
    def key(self) -> tuple[str, str, str]:
        """What identifies the test in every run."""
        file = self.file if self.runner in _NAMED_WITHIN_A_FILE else ""
        return self.group, file, self.position or self.name

    @property
    def label(self) -> str:
        within = self.group or self.key[1]
        return f"{within}::{self.name}" if within and within != self.name else self.name


class Suite(Struct):
    """One run of one runner."""

    runner: str
    cases: list[Case] = []
    complete: bool = False
