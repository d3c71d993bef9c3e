"""A benchmark as the command line and the Python API name it."""

import sys
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from .core.bench.benchmark import Benchmark
from .core.bench.benchmarks import DEFAULT_ARMS, Benchmarks
from .core.bench.report import describe_pair, grade_table, report, summary_table, to_csv
from .core.bench.suites import everyday, read_suite
from .core.bench.task import Task, written_task
from .core.engine.service import Service
from .core.engine.store import LOCAL
from .core.errors import InputError
from .core.json_files import indented
from .core.log.team import Team
from .core.models.base import Model
from .core.phrases import phrase
from .files import load_team, read_bytes
from .printing import say, table, warn
from .settings import Settings
from .storage.benchmarks import SqliteBenchmarks
from .storage.database import Database
from .terminal import describe_model, status_line
from .wiring import opened

EVERYDAY = "everyday"


def chosen_tasks(
    suite: str | Path,
    task: str | None,
    checks: Sequence[str],
    hidden: Sequence[str],
    project: str | Path | None,
    test: str | None,
) -> tuple[str, list[Task]]:
    """Return a title and the tasks: the one that is given in words, or else the suite's."""
    if (task is not None and suite != EVERYDAY) or (task is None and (checks or hidden or project or test)):
        raise InputError(phrase("bench.task_or_suite"))
    if task is not None:
        visible, secret = (each if isinstance(each, str) else "\n".join(each) for each in (checks, hidden))
        return task, [written_task("task", task, visible, secret, project=project, test=test)]
    path = Path(suite)
    return path.name, everyday() if suite == EVERYDAY else read_suite(path.name, read_bytes(path), path)


@contextmanager
def started_benchmark(
    service: Service,
    database: Database,
    title: str,
    tasks: Sequence[Task],
    arms: Sequence[Team | str | Path],
    answers: int,
) -> Iterator[Benchmark]:
    """Start or resume a benchmark, and pause it on leaving."""
    teams = [arm if isinstance(arm, Team) else load_team(arm) for arm in arms]
    with closing(Benchmarks(SqliteBenchmarks(database), service)) as benchmarks:
        benchmark = benchmarks.prepare(LOCAL, title, tasks, teams, answers)
        benchmark.start()
        yield benchmark


def bench(options: Namespace, settings: Settings) -> int:
    arms = [name.strip() for name in options.arms.split(",")] if options.arms else DEFAULT_ARMS
    title, tasks = chosen_tasks(
        options.suite, options.task, options.check, options.hidden, options.project, options.test
    )
    tasks = tasks[options.skip :][: options.limit]
    if options.csv:
        Path(options.csv).touch()  # a bad path should fail before the work, not after it
    with opened(settings) as (service, database):
        with started_benchmark(service, database, title, tasks, arms, options.answers) as benchmark:
            _follow(benchmark, service.resources.model(None))
        return _show_report(benchmark, options)


def _follow(benchmark: Benchmark, model: Model) -> None:
    notice, shown = "", None
    with status_line() as (show, hide):
        while not benchmark.wait(0.5):
            if model.status.notice != notice:
                hide()
                warn(notice := model.status.notice)
            scored = "{} of {} runs are scored".format(*benchmark.progress)
            show(describe_model(model.status) if model.status.state in ("downloading", "loading") else scored)
            if scored != shown and not sys.stderr.isatty():
                warn(shown := scored)


def _show_report(benchmark: Benchmark, options: Namespace) -> int:
    found = report(benchmark)
    if options.json:
        print(indented(found))
    else:
        for rows in filter(None, (summary_table(found), grade_table(found))):
            say("\n".join([*table(rows), ""]))
        say("\n".join([*found.notes, *map(describe_pair, found.pairs), found.conclusion]))
    if options.csv:
        Path(options.csv).write_text(to_csv(benchmark), encoding="utf-8-sig", newline="")
    if benchmark.error:
        if isinstance(benchmark.error, InputError):
            raise benchmark.error
        warn(f"{benchmark.error} The same command goes on from here.")
    return 0 if benchmark.finished else 1
