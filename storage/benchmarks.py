"""Comparisons and benchmarks in SQLite. Their chats are stored like any other."""

import time
from collections.abc import Sequence
from typing import cast

import msgspec

from ..core.bench.plan import BenchmarkInfo, Cell, Kind, Plan
from ..core.engine.service import Service
from .database import Database, owned_by
from .event_format import decoded, encoded


class SqliteBenchmarks:
    def __init__(self, database: Database) -> None:
        self._database = database

    def create(self, info: BenchmarkInfo, plan: Plan) -> None:
        row = msgspec.structs.asdict(info) | {"plan": encoded(plan), "used": time.time()}
        with self._database.transaction() as db:
            db.table("benchmarks").insert(row)

    def info(self, benchmark_id: str) -> BenchmarkInfo | None:
        found = self._database.records(BenchmarkInfo, "benchmarks WHERE id = ?", benchmark_id)
        return next(iter(found), None)

    def recent(self, owners: Sequence[str], kind: Kind, limit: int | None = None) -> list[BenchmarkInfo]:
        source = f"benchmarks WHERE kind = ? AND {owned_by(owners)} ORDER BY created DESC LIMIT ?"
        return self._database.records(BenchmarkInfo, source, kind, *owners, limit or -1)

    def plan(self, benchmark_id: str) -> Plan:
        [(plan,)] = self._database.rows("SELECT plan FROM benchmarks WHERE id = ?", benchmark_id)
        return cast(Plan, decoded(plan.encode(), Plan))

    def progress(self, benchmark_id: str) -> tuple[int, int]:
        query = """SELECT
            (SELECT count(json_extract(body, '$.score')) FROM cells WHERE benchmark = id),
            json_array_length(plan, '$.tasks') * json_array_length(plan, '$.arms')
            FROM benchmarks WHERE id = ?"""
        return next(iter(self._database.rows(query, benchmark_id)), (0, 0))

    def save_cell(self, benchmark_id: str, cell: Cell) -> None:
        row = benchmark_id, cell.task, cell.arm, encoded(cell)
        self._database.write("REPLACE INTO cells (benchmark, task, arm, body) VALUES (?, ?, ?, ?)", *row)
        self._database.mark_used("benchmarks", "id = ?", benchmark_id)

    def cells(self, benchmark_id: str) -> list[Cell]:
        rows = self._database.rows("SELECT body FROM cells WHERE benchmark = ?", benchmark_id)
        return [decoded(body.encode(), Cell) for (body,) in rows]


def delete_benchmark(service: Service, database: Database, id: str) -> None:
    """Delete a benchmark with its chats and its arms' lessons. Raises InputError while it runs."""
    with service.store.hold(id):
        for cell in SqliteBenchmarks(database).cells(id):
            if service.store.info(cell.chat):
                service.delete(cell.chat)
        with database.transaction() as db:
            notebooks = "SELECT owner || '/' || id || '/*' FROM benchmarks WHERE id = ?"
            db.execute(f"DELETE FROM lessons WHERE owner GLOB ({notebooks})", [id])
            db.execute("DELETE FROM cells WHERE benchmark = ?", [id])
            db.execute("DELETE FROM benchmarks WHERE id = ?", [id])
    database.lock_file(id).unlink(missing_ok=True)
