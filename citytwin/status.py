"""What a warehouse holds, and what to do next."""

from dataclasses import dataclass
from pathlib import Path

from duckdb import DuckDBPyConnection

from citytwin.steps import STEPS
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
    stale: bool  # whether files were loaded after the last build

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
            lines.append(
                f"Built {self.built_at} UTC" + ", and stale: files were loaded since" * self.stale
            )
            lines += [f"  {table:<20}{rows:>14,}" for table, rows in self.built.items()]
        if "buildings" not in self.loaded:
            lines.append(f"Next: citytwin load {self.path.name} buildings FILE")
        elif self.stale or not self.built_at:
            lines.append(f"Next: citytwin build {self.path.name}")
        return "\n".join(lines)


def read_status(con: DuckDBPyConnection, path: Path) -> Status:
    loaded = con.execute(
        "SELECT kind, count(*), sum(row_count) FROM sources GROUP BY kind ORDER BY kind"
    ).fetchall()
    rejected = con.execute("SELECT cause, count(*) FROM rejects GROUP BY 1 ORDER BY 1").fetchall()
    built_at, stale = con.execute("""
        SELECT
            strftime(max(started_at), '%Y-%m-%d %H:%M'),
            max(last_source_id) < (SELECT max(source_id) FROM sources)
        FROM runs
    """).fetchall()[0]
    existing = existing_tables(con)
    tables = [step.writes[0] for step in STEPS if step.writes[0] in existing]
    return Status(
        path,
        crs=scalar(con, "SELECT crs FROM warehouse_info"),
        loaded={kind: (files, rows) for kind, files, rows in loaded},
        rejected=dict(rejected),
        ignored_values=scalar(con, "SELECT count(*) FROM ignored_values"),
        built={table: scalar(con, f"SELECT count(*) FROM {table}") for table in tables},
        built_at=built_at,
        stale=bool(stale),
    )
