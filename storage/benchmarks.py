"""Comparisons and benchmarks in SQLite. Their chats are stored like any other."""

import time
from collections.abc import Sequence
from typing import cast

import msgspec

from ..core.bench.plan import BenchmarkInfo, Cell, Kind, Plan
from ..core.engine.service import Service
from .database import Database
from .event_format import decoded, encoded


class SqliteBenchmarks:
    def __init__(self, database: Database) -> None:
        self._database = database

    def create(self, info: BenchmarkInfo, plan: Plan) -> None:
        row = msgspec.structs.asdict(info) | {"plan": encoded(plan), "used": time.time()}
        with self._database.transaction() as db:
            db.table("benchmarks").insert(row)

    def info(self, benchmark_id: str) -> BenchmarkInfo | None:
        return next(iter(self._select("id = ?", [benchmark_id], 1)), None)

    def recent(self, owners: Sequence[str], kind: Kind, limit: int | None = None) -> list[BenchmarkInfo]:
        return self._select(f"kind = ? AND owner IN ({', '.join('?' * len(owners))})", [kind, *owners], limit)

    def find(self, owners: Sequence[str], kind: Kind, created: float) -> str:
        """Return the id of the one that was made at that moment, which an import keeps, if there is one."""
        same = self._select("kind = ? AND created = ?", [kind, created], None)
        return next((info.id for info in same if info.owner in owners), "")

    def plan(self, benchmark_id: str) -> Plan:
        with self._database.reading() as db:
            return cast(Plan, decoded(db.table("benchmarks").get(benchmark_id)["plan"].encode(), Plan))

    def progress(self, benchmark_id: str) -> tuple[int, int]:
        query = """SELECT
            (SELECT count(json_extract(body, '$.score')) FROM cells WHERE benchmark = id),
            json_array_length(plan, '$.tasks') * json_array_length(plan, '$.arms')
            FROM benchmarks WHERE id = ?"""
        with self._database.reading() as db:
            scored, total = db.execute(query, [benchmark_id]).fetchone() or (0, 0)
        return scored, total

    def save_cell(self, benchmark_id: str, cell: Cell) -> None:
        row = {"benchmark": benchmark_id, "task": cell.task, "arm": cell.arm}
        with self._database.transaction() as db:
            db.table("cells").insert(row | {"body": encoded(cell)}, replace=True)
        self._database.mark_used("benchmarks", "id = ?", benchmark_id)

    def cells(self, benchmark_id: str) -> list[Cell]:
        with self._database.reading() as db:
            rows = list(db.table("cells").rows_where("benchmark = ?", [benchmark_id]))
        return [decoded(row["body"].encode(), Cell) for row in rows]

    def _select(self, where: str, values: Sequence[object], limit: int | None) -> list[BenchmarkInfo]:
        columns = ", ".join(BenchmarkInfo.__struct_fields__)
        with self._database.reading() as db:
            table = db.table("benchmarks")
            rows = list(table.rows_where(where, values, order_by="created DESC", select=columns, limit=limit))
        return msgspec.convert(rows, list[BenchmarkInfo])


def delete_benchmark(service: Service, database: Database, id: str) -> None:
    """For good, with its chats and its arms' lessons. Raises InputError while it runs."""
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
