"""Runs a test file with pytest, and reports each test as it ends."""

from __future__ import annotations

import ast
import builtins
import os
import sys
from collections.abc import Callable, Generator, Sequence
from functools import partial
from importlib.machinery import PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any
from unittest import SkipTest

import pytest

from ....sandbox.inside.describe import brief
from .calling import Calling
from .program import Program
from .steps import Result, stopped
from .watch import Watch

_OPTIONS = [
    *("--assert=plain", "--capture=no", "--rootdir=.", "--confcutdir=.", "--basetemp=.pytest"),
    *("-p", "no:faulthandler", "-o", "addopts=", "-o", "required_plugins="),
    *("-W", "ignore::pytest.PytestConfigWarning", "-W", "ignore::pytest.PytestUnknownMarkWarning"),
]
# Where plugins are loaded, many need pytest's terminal. `Calling` does the work of the first two here, and a
# replaced process relies on the tests' order.
_WITH_PLUGINS = ["-p", "no:asyncio", "-p", "no:anyio", "-p", "no:randomly", "-qq", "--tb=no", "--no-summary"]
_BEST_TO_WORST = ["passed", "skipped", "failed"]


class TestFile:
    """A pytest plugin, and an import hook. It sends the tests' names, then each result after `done`."""

    def __init__(
        self, path: str, program: Program, watch: Watch, done: int, send: Callable[..., None]
    ) -> None:
        self.path, self.program, self.watch, self.done, self.send = path, program, watch, done, send
        self.result: Result | None = None  # of the test so far
        self.latest: Result | None = None  # of the report that is about to be logged

    def run(self, settings: str) -> None:
        sys.meta_path.insert(0, self)
        # The harness may have imported a namesake of the file.
        sys.modules.pop(Path(self.path).stem, None)
        plugins = ["-p", "no:terminal"] if "PYTEST_DISABLE_PLUGIN_AUTOLOAD" in os.environ else _WITH_PLUGINS
        options = [f"./{self.path}", *_OPTIONS, *plugins, "-c", settings or os.devnull]
        status = pytest.main(options, plugins=[self, Calling(self.program.wait_for)])
        # Heard only if some test is still unreported.
        if self.result and self.result[0] == "skipped":
            self.send("ready", self.path)
            self.send(*self.result)
        self.send("broken", self.result[3] if self.result else f"pytest stopped with status {int(status)}")

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> Any:
        """Have the test file and its conftest files imported through `execute`, which rewrites them."""
        if name.rpartition(".")[2] not in (Path(self.path).stem, "conftest"):
            return None
        spec: Any = PathFinder.find_spec(name, path)
        if spec and spec.origin and spec.origin.startswith(self.program.folder):
            spec.loader.exec_module = partial(self.execute, filename=spec.origin)
        return spec

    def execute(self, module: ModuleType, filename: str) -> None:
        try:
            tree = ast.parse(Path(filename).read_bytes(), filename)
            if self.program.flat:
                self._supply_imports(module, tree)
            vars(module)["__watch__"] = self.watch
            exec(compile(self.watch.rewritten(tree), filename, "exec", dont_inherit=True), vars(module))
        except BaseException as error:
            verdict, expected, got, why, *_ = stopped(error, self.program)
            self.result = verdict, expected, got, why or self.program.explain(error)
            raise

    def _supply_imports(self, module: ModuleType, tree: ast.Module) -> None:
        if not module.__package__:
            _AbsoluteImports().visit(tree)
        self.program.answer_imports(tree)
        # A test file may call the function without importing it.
        used = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)} - {*dir(builtins)}
        vars(module).update({name: self.program.names[name] for name in used & self.program.names.keys()})

    def pytest_exception_interact(self, node: object, call: pytest.CallInfo[object]) -> None:
        if isinstance(node, pytest.Collector) and call.excinfo and not self.result:
            self.result = "failed", "", "", self.program.explain(call.excinfo.value)

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        if self.result:
            raise pytest.UsageError(self.result[3])
        items[:] = [item for item in items if not self._is_the_models(item)]
        self.send("ready", *(item.nodeid for item in items))
        del items[: self.done]

    def _is_the_models(self, item: pytest.Item) -> bool:
        """Whether the test is the model's own, which `from solution import *` has brought in."""
        test = getattr(item, "cls", None) or getattr(item, "obj", None)
        home = getattr(sys.modules.get(getattr(test, "__module__", "")), "__file__", None) or ""
        name = getattr(test, "__name__", "")
        return self.program.path(home) in self.program.written and name in item.nodeid

    def pytest_runtest_logstart(self) -> None:
        self.result = None

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, call: pytest.CallInfo[None]) -> Generator[None, Any, None]:
        raised = call.excinfo  # before pytest puts a skip of its own in the place of unittest's
        report = (yield).get_result()
        raised = raised or call.excinfo
        self.latest = self._result(report, raised.value if raised else None)

    def _result(self, report: pytest.TestReport, error: BaseException | None) -> Result | None:
        if report.passed:
            return ("passed", "", "", "") if report.when == "call" else None
        if error is None:
            return "failed", "", "", brief(str(report.longrepr))
        if isinstance(error, pytest.skip.Exception) and isinstance(error.__context__, SkipTest):
            error = error.__context__
        if report.skipped and hasattr(report, "wasxfail") and not isinstance(error, pytest.xfail.Exception):
            return "skipped", "", "", brief(report.wasxfail) or "It is expected to fail"
        return stopped(error, self.program)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        """Keep the worst of a test's reports. That of a subtest counts only when it fails."""
        result, self.latest = self.latest, None
        if not result or (hasattr(report, "context") and result[0] != "failed"):
            return
        if report.failed and result[0] != "failed":
            result = "failed", *result[1:]
        if not self.result or _BEST_TO_WORST.index(result[0]) > _BEST_TO_WORST.index(self.result[0]):
            self.result = result

    def pytest_runtest_logfinish(self) -> None:
        self.send(*self.result or ("failed", "", "", "The test did not run"))
        self.result = None


class _AbsoluteImports(ast.NodeTransformer):
    """Makes relative imports absolute, since attachments lie in one folder that is no package."""

    def visit_ImportFrom(self, node: ast.ImportFrom) -> ast.AST:
        absolute = ast.ImportFrom(node.module, node.names, 0) if node.module else ast.Import(node.names)
        return ast.copy_location(absolute, node)
