"""What a warehouse holds, and what to do next."""

from dataclasses import dataclass
from pathlib import Path

from duckdb import DuckDBPyConnection

from citytwin.freshness import Freshness
from citytwin.steps import STEPS, WRITER
from warehouse.messages import counted
from warehouse.schema import existing_tables
from warehouse.sql import scalar


@dataclass(frozen=True, repr=False)
class Status:
    path: Path
    crs: str | None
    loaded: dict[str, tuple[int, int]]  # kind: files, rows
    rejected: dict[str, int]  # cause: rows
    ignored_values: int
    built: dict[str, int]  # table: rows
    built_at: str | None
    stale_tables: list[str]  # whose inputs changed after they were built
    unbuilt_tables: list[str]  # that have their inputs, and were never built

    @property
    def stale(self) -> bool:
        return bool(self.stale_tables)

    @property
    def next_command(self) -> str | None:
        if not any(kind in self.loaded for kind in ("buildings", "points", "ifc")):
            return f"citytwin load {self.path.name} buildings FILE"
        targets = {WRITER[table].target for table in self.stale_tables + self.unbuilt_tables}
        only = f" {next(iter(targets))}" if len(targets) == 1 and self.built_at else ""
        return f"citytwin build {self.path.name}{only}" if targets else None

    def __repr__(self) -> str:
        crs = (self.crs or "no coordinate system yet").partition(",")[0]  # of WKT, just the name
        lines = [f"{self.path.name} ({crs})", "Loaded"]
        for kind, (files, rows) in self.loaded.items():
            lines.append(f"  {kind:<20}{rows:>14,}  from {counted(files, 'file')}")
        if self.rejected:
            lines.append("Rejected (see the table rejects)")
            lines += [f"  {cause:<20}{rows:>14,}" for cause, rows in self.rejected.items()]
        if self.ignored_values:
            lines.append(
                f"Left unknown: {counted(self.ignored_values, 'value')} (see ignored_values)"
            )
        if self.built_at:
            lines.append(f"Built {self.built_at} UTC")
            for table, rows in self.built.items():
                if table not in self.unbuilt_tables:
                    stale = "  stale: its inputs changed" * (table in self.stale_tables)
                    lines.append(f"  {table:<20}{rows:>14,}{stale}")
        if self.next_command:
            lines.append(f"Next: {self.next_command}")
        return "\n".join(lines)


def read_status(con: DuckDBPyConnection, path: Path) -> Status:
    loaded = con.execute(
        "SELECT kind, count(*), sum(row_count) FROM sources GROUP BY kind ORDER BY kind"
    ).fetchall()
    rejected = con.execute("SELECT cause, count(*) FROM rejects GROUP BY 1 ORDER BY 1").fetchall()
    fresh, existing = Freshness(con), existing_tables(con)
    possible = [step for step in STEPS if step.target and not fresh.missing(step)]
    tables = [step.writes[0] for step in possible if step.writes[0] in existing]
    return Status(
        path,
        crs=scalar(con, "SELECT crs FROM warehouse_info"),
        loaded={kind: (files, rows) for kind, files, rows in loaded},
        rejected=dict(rejected),
        ignored_values=scalar(con, "SELECT count(*) FROM ignored_values"),
        built={table: scalar(con, f"SELECT count(*) FROM {table}") for table in tables},
        built_at=scalar(con, "SELECT strftime(max(started_at), '%Y-%m-%d %H:%M') FROM runs"),
        stale_tables=[s.writes[0] for s in possible if fresh.was_built(s) and fresh.is_stale(s)],
        unbuilt_tables=[step.writes[0] for step in possible if not fresh.was_built(step)],
    )
