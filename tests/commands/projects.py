"""Small projects for the tests of test commands."""

import functools
import shutil
import subprocess
import sys
import sysconfig
from dataclasses import dataclass
from pathlib import Path

import pytest

from greenroom.core.sandbox.commands.sandbox import CommandSandbox
from greenroom.core.sandbox.inside.family import stat_fields

RIGHT = "def add(a, b):\n    return a + b\n"
WRONG = "def add(a, b):\n    return a - b\n"
UNITTESTS = """\
import unittest
from calc import add

class Adding(unittest.TestCase):
    def test_zero(self):
        self.assertEqual(add(1, 0), 1)

    def test_two(self):
        self.assertEqual(add(1, 2), 3)

    @unittest.skip("later")
    def test_later(self):
        self.fail()
"""
CALC = {"calc.py": WRONG, "test_calc.py": UNITTESTS}
UNITTEST, PYTEST = "python -m unittest", "python -m pytest"


@dataclass
class Tree:
    root: Path
    folder: Path
    digest: str
    paths: list[str]


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())


def encoded(texts):
    return {path: None if text is None else text.encode() for path, text in dict(texts).items()}


def proposed(report):
    return [(test.name, test.before, test.after, test.changes_yours) for test in report.proposed]


def add_venv(root, with_pytest=True):
    """Returns its site-packages. pytest is copied from ours, without our plugins, which are slow to load."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", root / ".venv"], check=True)
    (packages,) = root.glob(".venv/lib/*/site-packages")
    ours = Path(sysconfig.get_path("purelib"))
    if with_pytest:
        for name in ("pytest", "_pytest", "pluggy", "iniconfig", "packaging", "pygments"):
            for folder in [ours / name, *ours.glob(f"{name}-*.dist-info")]:
                shutil.copytree(folder, packages / folder.name)
        shutil.copy(ours / "py.py", packages)
    return packages


def is_verified(report):
    return report.executed and not report.failing and report.passed > 0


def is_running(pid):
    """A zombie has ended too."""
    return stat_fields(f"/proc/{pid}")[:1] not in ([], [b"Z"])


def counts(report):
    return report.passed, report.failed, report.skipped


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")


@functools.cache
def sandbox_of(*means):
    sandbox = CommandSandbox(means=means)
    if sandbox.status.mode == "off":
        assert "was not refused" not in sandbox.status.detail
        pytest.skip(sandbox.status.detail)
    return sandbox
