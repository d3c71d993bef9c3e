"""The Compare tab: one task side by side, or a benchmark. A comparison is a benchmark of one task."""

from typing import Annotated, Literal

from msgspec import Meta

from ...core.bench.benchmark import Benchmark
from ...core.bench.comparison import winner
from ...core.bench.plan import Kind
from ...core.bench.report import report, to_csv
from ...core.bench.suites import everyday, read_suite
from ...core.bench.task import written_task
from ...core.errors import InputError
from ...core.json_files import indented
from ...core.phrases import phrase
from ...storage.benchmarks import delete_benchmark
from ...storage.teams import MAX_TEAMS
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
from .tab import Tab, attachments

LISTED = 50
MAX_ARMS = 2 * MAX_TEAMS  # more than a menu holds


class CompareTab(Tab):
    def recent(self, kind: Kind) -> Reply:
        store = self._site.benchmarks.store
        stored = store.recent(self._visitor.owners, kind, LISTED)
        return {"html": render("compare.listing", stored, [store.progress(info.id) for info in stored])}

    def compare(
        self,
        text: str,
        arms: tuple[str, str],
        checks: str = "",
        hidden: str = "",
        files: tuple[Upload, ...] = (),
        project: str = "",
        test: str = "",
    ) -> Reply:
        teams, folder = list(map(self._teams.find, arms)), self._folder(project)
        task = written_task("task", text, checks, hidden, attachments(files), folder, test.strip())
        return self._start(self._site.benchmarks.compare(self._visitor.owner, task, teams))

    def benchmark(
        self,
        arms: Annotated[tuple[str, ...], Meta(max_length=MAX_ARMS)],
        file: Upload | None = None,
        limit: Annotated[int, Meta(ge=1)] | None = None,
    ) -> Reply:
        """On the uploaded suite, or else on the built-in one."""
        title, tasks = (
            (file.name, read_suite(file.name, file.data)) if file else (_("Everyday tasks"), everyday())
        )
        teams = [self._teams.find(name) for name in arms]
        return self._start(self._site.benchmarks.prepare(self._visitor.owner, title, tasks[:limit], teams))

    def watch(self, id: str, task: Position | None = None, first: Position = 0) -> Reply:
        """One task's chats and scores; with no task, a benchmark's report and its grid from row `first`."""
        benchmark = self._open(id)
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

    def stop(self, id: str) -> None:
        self._open(id).pause()

    def resume(self, id: str) -> Reply:
        return self._start(self._open(id))

    def delete(self, id: str) -> None:
        benchmark = self._open(id)
        benchmark.pause()
        benchmark.wait()
        delete_benchmark(self._service, self._database, id)
        self._database.scrub()

    def export(self, id: str, format: Literal["csv", "json", "html"]) -> Reply:
        benchmark = self._open(id)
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

    def _open(self, id: str) -> Benchmark:
        return self._site.benchmarks.open(id, self._visitor.owners)

    def _start(self, benchmark: Benchmark) -> Reply:
        self._site.benchmarks.start(benchmark)
        self._site.started.append(benchmark)
        return {"id": benchmark.info.id}
