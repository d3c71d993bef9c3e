import sys

import pytest

from greenroom.core.verifiers.python import verifier
from greenroom.core.verifiers.python.running import Limits
from tests.checker import Checker


@pytest.fixture(scope="session")
def checker():
    checker = Checker()
    if checker.status.mode == "off" and (sys.platform != "linux" or "Landlock" in checker.status.detail):
        pytest.skip(checker.status.detail)
    assert checker.status.mode == "sandboxed", checker.status.detail
    return checker


@pytest.fixture
def short_limits(checker, monkeypatch):
    for name in ("LIMITS", "PROBE_LIMITS"):
        monkeypatch.setattr(verifier, name, Limits(5, (0.5, 0.5), 60))
