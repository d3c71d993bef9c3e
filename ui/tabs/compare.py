"""The Compare tab: one task side by side, or a benchmark. A comparison is a benchmark of one task."""

from collections import deque
from typing import Annotated, Literal

from msgspec import Meta

from ...core.bench.benchmark import Benchmark
from ...core.bench.benchmarks import Benchmarks
from ...core.bench.comparison import winner
from ...core.bench.plan import Kind
from ...core.bench.report import report, to_csv
from ...core.bench.suites import everyday, read_suite
from ...core.bench.task import written_task
from ...core.errors import InputError
from ...core.phrases import phrase
from ...storage.benchmarks import delete_benchmark
from ...storage.database import Database
from ...storage.json_text import indented
from ...storage.teams import MAX_TEAMS
from ..hosting.visitor import Visitor
from ..languages.language import _
from ..render.markup import render
from ..render.scores import (
    comparison_html,
    comparison_json,
    failed_hidden,
    render_report,
    render_scores,
)
from ..server.actions import Position, Reply, Upload, download
from .open_chats import Chats
from .projects import attachments
from .team_menu import Teams

LISTED = 50
KEPT_OPEN = 16
MAX_ARMS = 2 * MAX_TEAMS  # more than a menu holds


class CompareTab:
    def __init__(self, benchmarks: Benchmarks, teams: Teams, chats: Chats, database: Database) -> None:
        self._teams = teams
        self._benchmarks = benchmarks
        self._service, self._projects, self._database = chats.service, chats.projects, database
        self._started: deque[Benchmark] = deque(maxlen=KEPT_OPEN)  # why one failed is not stored

    def recent(self, visitor: Visitor, kind: Kind) -> Reply:
        stored = self._benchmarks.store.recent(visitor.owners, kind, LISTED)
        progress = [self._benchmarks.store.progress(info.id) for info in stored]
        return {"html": render("compare.listing", stored, progress)}

    def compare(
        self,
        visitor: Visitor,
        text: str,
        arms: tuple[str, str],
        checks: str = "",
        hidden: str = "",
        files: tuple[Upload, ...] = (),
        project: str = "",
        test: str = "",
    ) -> Reply:
        teams = [self._teams.find(visitor, name) for name in arms]
        folder = self._projects.require(visitor, project)
        task = written_task("task", text, checks, hidden, attachments(files), folder, test.strip())
        return self._start(self._benchmarks.compare(visitor.owner, task, teams))

    def benchmark(
        self,
        visitor: Visitor,
        arms: Annotated[tuple[str, ...], Meta(max_length=MAX_ARMS)],
        file: Upload | None = None,
        limit: Annotated[int, Meta(ge=1)] | None = None,
    ) -> Reply:
        """On the uploaded suite, or else on the built-in one."""
        title, tasks = (
            (file.name, read_suite(file.name, file.data)) if file else (_("Everyday tasks"), everyday())
        )
        teams = [self._teams.find(visitor, name) for name in arms]
        return self._start(self._benchmarks.prepare(visitor.owner, title, tasks[:limit], teams))

    def watch(self, visitor: Visitor, id: str, task: Position | None = None, first: Position = 0) -> Reply:
        """One task's chats and scores; with no task, a benchmark's report and its grid from row `first`."""
        benchmark = self._benchmarks.open(id, visitor.owners)
        self._database.mark_used("benchmarks", "id = ?", id)
        plan, running = benchmark.plan, benchmark.running
        if benchmark.info.kind == "comparison":
            task = 0
        if task is not None and task >= len(plan.tasks):
            raise InputError(phrase("bench.no_such_task", count=len(plan.tasks), number=task + 1))
        lead = winner(benchmark) if benchmark.info.kind == "comparison" else ""
        cells = [] if task is None else [benchmark.cells.get((task, arm)) for arm in range(len(plan.arms))]
        return {
            "running": running,
            "head": render("compare.head", benchmark, task, running) + render("compare.lead", lead),
            "wrong": [] if task is None else failed_hidden(benchmark, task),
            "sides": "" if task is None else render("compare.sides", plan.arms),
            "chats": [cell and cell.chat for cell in cells],
            "scores": render_report(benchmark, first) if task is None else render_scores(benchmark, task),
        }

    def stop(self, visitor: Visitor, id: str) -> None:
        self._benchmarks.open(id, visitor.owners).pause()

    def resume(self, visitor: Visitor, id: str) -> Reply:
        return self._start(self._benchmarks.open(id, visitor.owners))

    def delete(self, visitor: Visitor, id: str) -> None:
        benchmark = self._benchmarks.open(id, visitor.owners)
        benchmark.pause()
        benchmark.wait()
        delete_benchmark(self._service, self._database, id)
        self._database.scrub()

    def export(self, visitor: Visitor, id: str, format: Literal["csv", "json", "html"]) -> Reply:
        benchmark = self._benchmarks.open(id, visitor.owners)
        kind = benchmark.info.kind
        match kind, format:
            case _, "csv":
                text = "\ufeff" + to_csv(benchmark)  # the mark tells a spreadsheet that it is UTF-8
            case "benchmark", "json":
                text = indented(report(benchmark))
            case "comparison", "json":
                text = comparison_json(benchmark)
            case "comparison", "html":
                text = comparison_html(benchmark)
            case _:
                raise InputError(phrase("bench.download_formats"))
        return download(f"greenroom-{kind}-{id}.{format}", text)

    def _start(self, benchmark: Benchmark) -> Reply:
        self._benchmarks.start(benchmark)
        self._started.append(benchmark)
        return {"id": benchmark.info.id}
