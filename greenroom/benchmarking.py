"""A benchmark as the command line and the Python API name it."""

from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from .core.bench.benchmark import Benchmark
from .core.bench.benchmarks import DEFAULT_ARMS, Benchmarks
from .core.bench.report import describe_pair, grade_table, report, summary_table, to_csv
from .core.bench.suites import everyday, read_suite
from .core.engine.service import Service
from .core.engine.store import LOCAL
from .core.errors import InputError
from .core.log.team import Team
from .files import load_team, read_bytes
from .printing import say, table, warn
from .settings import Settings
from .storage.benchmarks import SqliteBenchmarks
from .storage.database import Database
from .storage.json_text import indented
from .terminal import follow_benchmark
from .wiring import opened

EVERYDAY = "everyday"


@contextmanager
def started_benchmark(
    service: Service,
    database: Database,
    suite: str | Path,
    arms: Sequence[Team | str | Path],
    tasks: slice,
    answers: int,
) -> Iterator[Benchmark]:
    """Leaving pauses it."""
    path = Path(suite)
    listed = everyday() if suite == EVERYDAY else read_suite(path.name, read_bytes(path), path.parent)
    teams = [arm if isinstance(arm, Team) else load_team(arm) for arm in arms]
    with closing(Benchmarks(SqliteBenchmarks(database), service)) as benchmarks:
        benchmark = benchmarks.prepare(LOCAL, path.name, listed[tasks], teams, answers)
        benchmark.start()
        yield benchmark


def bench(options: Namespace, settings: Settings) -> int:
    arms = [name.strip() for name in options.arms.split(",")] if options.arms else DEFAULT_ARMS
    tasks = slice(options.skip, None if options.limit is None else options.skip + options.limit)
    if options.csv:
        Path(options.csv).touch()  # a bad path should fail before the work, not after it
    with opened(settings) as (service, database):
        with started_benchmark(service, database, options.suite, arms, tasks, options.answers) as benchmark:
            follow_benchmark(benchmark, service.resources.model(None))
        return _show_report(benchmark, options)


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
