import sys

import pytest

from greenroom.core.checks import run
from greenroom.core.checks.run import Checker


@pytest.fixture(scope="session")
def checker():
    checker = Checker()
    if checker.status.mode == "off" and (sys.platform != "linux" or "Landlock" in checker.status.detail):
        pytest.skip(checker.status.detail)
    assert checker.status.mode == "sandboxed", checker.status.detail
    return checker


@pytest.fixture
def short_limits(checker, monkeypatch):
    monkeypatch.setattr(run, "CHECK_SECONDS", (0.5, 0.5))
    monkeypatch.setattr(run, "PROBE_SECONDS", (0.5, 0.5))
