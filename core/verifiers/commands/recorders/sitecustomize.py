"""Records pytest's and unittest's results, and leads imports of the project into its copy.

Every Python of a test command loads this at its start, and may be as old as 3.7.
"""

# ruff: noqa: PTH110, PTH118, PTH120, PTH123, PTH208  (pathlib is slow to import)
from __future__ import annotations

import os
import sys
import time
from importlib.machinery import PathFinder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

HERE = os.path.dirname(__file__)
PROJECT = os.environ.get("GREENROOM_PROJECT", "")


class Recording:
    def __init__(self, runner: str) -> None:
        self.folder = os.environ.pop("GREENROOM_REPORTS")
        self.file = open(f"{self.folder}/{time.time():.6f}-{os.getpid()}.jsonl", "w")  # noqa: SIM115
        self.write(runner=runner)

    def write(self, **fields: object) -> None:
        import json

        print(json.dumps(fields), file=self.file, flush=True)

    def end(self, complete: bool) -> None:
        self.write(complete=complete)
        self.file.close()
        os.environ["GREENROOM_REPORTS"] = self.folder


class PytestPlugin:
    def __init__(self) -> None:
        self.recording = Recording("pytest")
        self.running: dict[str, dict[str, Any]] = {}
        self.finished = 0
        self.complete = True  # as for `pytest --version`, which has no session

    def pytest_configure(self, config: Any) -> None:
        """Make every test run, so that an old failure hides no new one."""
        config.option.continue_on_collection_errors, config.option.maxfail = True, 0

    def pytest_sessionstart(self, session: Any) -> None:
        self.root, self.complete = str(session.config.rootdir), False

    def pytest_collectreport(self, report: Any) -> None:
        if not report.passed:
            self.recording.write(**{**self.case(report), **self.result(report), "is_load": True})

    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.when == "setup":  # each attempt at a test begins afresh
            self.running.pop(report.nodeid, None)
        case = self.running.setdefault(report.nodeid, self.case(report))
        if report.outcome not in ("passed", "failed", "skipped"):  # a plugin will try the test again
            case["status"] = "retried"
        elif report.when == "call" and case["status"] == "retried":
            case["status"] = "passed"
        if hasattr(report, "context") and report.skipped:  # a subtest
            case["skipped_parts"] = case.get("skipped_parts", 0) + 1
        elif case["status"] not in ("failed", "retried") and (report.failed or report.skipped):
            case.update(self.result(report))
        if report.when == "teardown" and case["status"] != "retried":
            self.recording.write(**self.running.pop(report.nodeid))
            self.finished += 1

    def pytest_sessionfinish(self, session: Any, exitstatus: int) -> None:
        self.complete = bool(session.testsfailed) or self.finished >= session.testscollected

    def pytest_unconfigure(self) -> None:
        self.recording.end(self.complete)

    def case(self, report: Any) -> dict[str, Any]:
        file, line = os.path.join(self.root, report.nodeid.partition("::")[0]), report.location[1] or 0
        return {"name": report.nodeid, "status": "passed", "file": file, "line": line + 1}

    def result(self, report: Any) -> dict[str, Any]:
        if report.skipped:
            return {"status": "skipped"}
        details, crash = str(report.longrepr), getattr(report.longrepr, "reprcrash", None)
        marked = "\n".join(line[1:].strip() for line in details.splitlines() if line.startswith("E  "))
        return {
            "status": "failed",
            "error": crash.message if crash else marked or details,
            "details": details,
        }


class Selection:
    """Has pytest load and run only some tests. A label is a test's id, or a file's for all its tests."""

    def __init__(self, labels: list[str]) -> None:
        self.labels, self.files = set(labels), {label.partition("::")[0] for label in labels}

    def pytest_make_collect_report(self, collector: Any) -> Any:
        from _pytest.reports import CollectReport

        name = collector.nodeid
        is_other_file = name.endswith(".py") and not name.endswith("__init__.py") and name not in self.files
        return CollectReport(name, "passed", None, []) if is_other_file else None

    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        items[:] = [item for item in items if self.labels & {item.nodeid, item.nodeid.partition("::")[0]}]


class WithoutSockets:
    """Stops pytest-rerunfailures from opening a socket, which it needs only to retry after a crash."""

    def pytest_plugin_registered(self, plugin: Any) -> None:
        if getattr(plugin, "__name__", "") == "pytest_rerunfailures":
            plugin.HAS_PYTEST_HANDLECRASHITEM = False


class LineTracer:
    """Notes which lines of the `only` files, or of all, each test runs. That slows the tests down."""

    def __init__(self, folder: str, only: list[str]) -> None:
        self.folder, self.only = folder, {f"{PROJECT}/{path}" for path in only}
        self.lines: dict[str, set[int]] = {}
        self.has_started = False

    def start(self) -> None:
        import threading

        self.has_started = True
        threading.settrace(self.enter)
        sys.settrace(self.enter)

    def start_when_loaded(self, event: str, arguments: Any) -> None:
        """An audit hook. Tracing the runner's own start would take half as long again as that start."""
        if event == "exec" and not self.has_started and getattr(arguments[0], "co_filename", "") in self.only:
            self.start()

    def note(self, name: str) -> None:
        import json

        found, self.lines = self.lines, {}
        if sys.gettrace() == self.enter or not self.has_started:  # or else a coverage tool has taken over
            lines = {path[len(PROJECT) + 1 :]: sorted(rows) for path, rows in found.copy().items()}
            with open(f"{self.folder}/{os.getpid()}.lines", "a") as file:
                print(json.dumps([name, lines]), file=file)

    def pytest_runtest_logstart(self) -> None:
        self.start()

    def pytest_runtest_logfinish(self, nodeid: str) -> None:
        self.note(nodeid)

    def enter(self, frame: Any, event: str, value: object) -> Any:
        path = frame.f_code.co_filename
        if self.only:
            return self.step if path in self.only else None
        return self.step if path.startswith(f"{PROJECT}/") and "-packages/" not in path else None

    def step(self, frame: Any, event: str, value: object) -> Any:
        self.lines.setdefault(frame.f_code.co_filename, set()).add(frame.f_lineno or 0)
        return self.step


def line_tracer() -> LineTracer | None:
    """Return a tracer, if one is asked for. Named files are traced whatever runs the tests."""
    if "GREENROOM_TRACING" not in os.environ:
        return None
    import atexit

    folder, *only = os.environ["GREENROOM_TRACING"].splitlines()
    tracer = LineTracer(folder, only)
    if only:
        if hasattr(sys, "addaudithook"):  # Python 3.8
            sys.addaudithook(tracer.start_when_loaded)
        else:
            tracer.start()
        atexit.register(lambda: tracer.note(f"process {os.getpid()}"))
    return tracer


def watch_pytest(module: Any) -> None:
    get_config = module.get_config

    def get_watched_config(*arguments: Any, **options: Any) -> Any:
        config = get_config(*arguments, **options)
        if "GREENROOM_NO_SOCKETS" in os.environ:
            config.pluginmanager.register(WithoutSockets(), "greenroom-sockets")
        if "GREENROOM_REPORTS" in os.environ:
            if "GREENROOM_ONLY" in os.environ:
                labels = os.environ["GREENROOM_ONLY"].split("\n")
                config.pluginmanager.register(Selection(labels), "greenroom-only")
            if TRACER:
                config.pluginmanager.register(TRACER, "greenroom-lines")
            config.pluginmanager.register(PytestPlugin(), "greenroom")
        return config

    module.get_config = get_watched_config


def watch_unittest(module: Any) -> None:
    run = module.TextTestRunner.run

    def run_watched(runner: Any, suite: Any) -> Any:
        if "GREENROOM_REPORTS" not in os.environ:
            return run(runner, suite)
        recording = Recording("unittest")
        started: list[Any] = []
        make_result = runner._makeResult

        def make_watched_result() -> Any:
            result = make_result()
            start = result.startTest
            result.startTest = lambda test: started.append(test) or start(test)  # type: ignore[func-returns-value]
            return result

        runner._makeResult = make_watched_result
        result = run(runner, suite)
        for case in unittest_cases(started, result):
            recording.write(**case)
        recording.end(not (result.shouldStop and result.wasSuccessful()))
        return result

    module.TextTestRunner.run = run_watched


def unittest_cases(started: list[Any], result: Any) -> list[dict[str, Any]]:
    cases: dict[int, dict[str, Any]] = {}

    def case(test: Any) -> dict[str, Any]:
        test = getattr(test, "test_case", test)  # a subtest's own
        doctest, kind = getattr(test, "_dt_test", None), type(test).__module__
        file = doctest.filename if doctest else getattr(sys.modules.get(kind), "__file__", "")
        is_load = kind in ("unittest.loader", "unittest.suite")  # an import or a class's set-up
        return cases.setdefault(
            id(test), {"name": test.id(), "status": "passed", "file": file or "", "is_load": is_load}
        )

    for test in started:
        case(test)
    for test, _ in [*result.skipped, *result.expectedFailures]:
        if hasattr(test, "test_case"):
            case(test)["skipped_parts"] = case(test).get("skipped_parts", 0) + 1
        else:
            case(test)["status"] = "skipped"
    surprises = [(test, "It was expected to fail, and passed.") for test in result.unexpectedSuccesses]
    for test, details in [*result.failures, *result.errors, *surprises]:
        lines = details.rpartition('\n  File "')[2].splitlines()
        start = next((n for n, line in enumerate(lines) if n and not line.startswith(" ")), 0)
        case(test).update(status="failed", error="\n".join(lines[start:]), details=details)
    return list(cases.values())


class Watcher:
    """Hands a runner's module to its function once it is imported. Importing it here would be slow."""

    def __init__(self) -> None:
        self.watched = {"_pytest.config": watch_pytest, "unittest.runner": watch_unittest}

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        spec: Any = PathFinder.find_spec(name, path) if name in self.watched else None
        if spec:
            load, watch = spec.loader.exec_module, self.watched[name]
            spec.loader.exec_module = lambda module: load(module) or watch(module)
        return spec


def lead_into_the_copy() -> None:
    """Make imports find the copy, and not the user's folder or an older install of the project."""
    original, venv = os.environ["GREENROOM_ORIGINAL"], os.environ.get("VIRTUAL_ENV", sys.prefix)
    copy = os.environ["GREENROOM_COPY"]  # both are the top of the project's workspace

    def moved(path: str) -> str:
        is_source = f"{path}/".startswith(f"{original}/") and not path.startswith((f"{venv}/", HERE))
        return copy + path[len(original) :] if is_source and not path.startswith(copy) else path

    sys.path[:] = map(moved, sys.path)
    for name, finder in list(sys.modules.items()):
        if name.startswith("__editable__") and hasattr(finder, "MAPPING"):
            finder.MAPPING.update({package: moved(path) for package, path in finder.MAPPING.items()})
    installed = [folder for folder in sys.path if folder.endswith("-packages")]
    for parent in filter(os.path.isdir, (PROJECT, f"{PROJECT}/src", f"{PROJECT}/lib", f"{PROJECT}/python")):
        own = [
            n for n in os.listdir(parent) if n.endswith(".py") or os.path.exists(f"{parent}/{n}/__init__.py")
        ]
        if any(os.path.exists(f"{folder}/{name}") for folder in installed for name in own):
            sys.path.insert(sys.path.index(installed[0]), parent)


def load_the_hidden_sitecustomize() -> None:
    spec = PathFinder.find_spec("sitecustomize", [folder for folder in sys.path if folder != HERE])
    if spec and spec.origin:
        with open(spec.origin, "rb") as file:
            exec(compile(file.read(), spec.origin, "exec"), {"__name__": __name__, "__file__": spec.origin})


if PROJECT and __name__ == "sitecustomize":
    TRACER = line_tracer()
    sys.meta_path.insert(0, Watcher())
    lead_into_the_copy()
    load_the_hidden_sitecustomize()
