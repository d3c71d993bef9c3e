"""The Python verifier, for a program given as text."""

import subprocess
import sys

from benchmarks.checking import verify
from greenroom.core.sandbox.sandbox import Sandbox
from greenroom.core.verifiers.base import Check
from greenroom.core.verifiers.python.reading.test_files import file_checks
from greenroom.core.workspace.files import File
from greenroom.core.workspace.workspace import Workspace

BY_SET = "def unique(xs): return list(set(xs))"


class Checker(Sandbox):
    def check(self, code, checks, files=(), cancel=None):
        workspace = Workspace(files)
        return verify(self, workspace, {workspace.target: code}, checks, cancel)

    def probe(self, code, calls, files=(), cancel=None, setup=()):
        probes = [Check(call, "probe") for call in calls]
        return self.check(code, [*setup, *probes], files, cancel).outcomes[-len(calls) :]


def run_tests(checker, code, tests, *others):
    files = [File("test_it.py", tests), *others]
    return checker.check(code, file_checks(files), files)


def lucky_order(*words):
    """The order that these words have in a set under the first seed."""
    command = [sys.executable, "-Sc", f"print(list(set({words})))"]
    return subprocess.check_output(command, env={"PYTHONHASHSEED": "0"}, text=True).strip()
