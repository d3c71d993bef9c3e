"""Files that are held in memory, such as attachments, to be run with Greenroom's own Python."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import PurePosixPath
from threading import Event as Flag

from ...sandbox.child import Child
from ...sandbox.sandbox import Sandbox
from ...workspace.files import File
from ...workspace.python.modules import is_test_file
from ...workspace.python.program import defined_functions
from ...workspace.python.syntax import split_lines
from ...workspace.workspace import Version, Workspace
from ..base import Check
from .layout import HarnessJob, Layout

HARNESS = "verifiers.python.harness.main"


class AttachedFiles(Layout):
    def __init__(self, workspace: Workspace, version: Version, sandbox: Sandbox) -> None:
        self._workspace, self._sandbox = workspace, sandbox
        self._before = {path: file.text for path, file in workspace.files.items()}
        changes = workspace.placed(version)
        self._after = {
            path: "\n".join(split_lines(text)) if path.endswith(".py") else text
            for path, text in (self._before | changes).items()
            if text is not None
        }
        super().__init__(self._before, changes)
        self.flat = not any("/" in path and path.endswith(".py") for path in self._before)
        self.modules = {path: self._after[path] for path in self._places}
        keeps_target = workspace.target in (self.modules if self.flat else self.written)
        self.target = workspace.target if keeps_target else next(iter(self.written), "")

    def text(self, path: str, original: bool = False) -> str:
        return (self._before if original else self._after).get(path, "")

    def is_module(self, path: str) -> bool:
        """Whether it is code and no test. The user's text decides that, whatever the version puts there."""
        file = File(PurePosixPath(path).name, self.text(path, original=path in self._before))
        is_code = path.endswith(".py") and file.name != "conftest.py" and not is_test_file(file)
        return is_code or (path == self._workspace.target and path not in self._before)

    def job(self, steps: Sequence[Check], test_files: Sequence[str], calls: Sequence[str] = ()) -> HarnessJob:
        job = super().job(steps, test_files, calls)
        if any(step.kind == "probe" for step in steps):
            job["wanted"] = defined_functions(self.text(self.target))
        return job

    def start(
        self, job: HarnessJob, hash_seed: int, cancel: Flag, harness: str = HARNESS
    ) -> AbstractContextManager[Child]:
        kept, added, settings = self.for_tests(str(job["tests"]))
        texts = {path: text for path, text in self._after.items() if path not in kept}
        texts |= {path: self._before[path] for path in kept if path in self._before} | added
        # Python reads a module in the encoding that it declares.
        files = {path: self._workspace.data(path, text) for path, text in texts.items()}
        return self._sandbox.start(harness, job | {"settings": settings}, files, cancel, hash_seed)
