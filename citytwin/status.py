"""What a warehouse holds, and what to do next."""

from dataclasses import dataclass
from pathlib import Path

from duckdb import DuckDBPyConnection

from citytwin.freshness import Freshness
from citytwin.reviews import show_waiting
from citytwin.steps import STEPS, WRITER
from warehouse.inbox import inbox_of, left_behind
from warehouse.messages import counted
from warehouse.schema import existing_tables, stored_crs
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
    reviews: int = 0  # decisions, wherever they are kept
    waiting_reviews: int = 0  # of those, the ones that are only in the inbox so far
    unmatched_reviews: int = 0  # that fit no flag
    foreign_reviews: int = 0  # in the inbox, but made on another warehouse of this name
    stray_inboxes: tuple[Path, ...] = ()  # with decisions, but without their warehouse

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
            lines.append(f"  {kind:<24}{rows:>14,}  from {counted(files, 'file')}")
        if self.rejected:
            lines.append("Rejected (see the table rejects)")
            lines += [f"  {cause:<24}{rows:>14,}" for cause, rows in self.rejected.items()]
        if self.ignored_values:
            lines.append(
                f"Left unknown: {counted(self.ignored_values, 'value')} (see ignored_values)"
            )
        if self.built_at:
            lines.append(f"Built {self.built_at} UTC")
            for table, rows in self.built.items():
                if table not in self.unbuilt_tables:
                    stale = "  stale: its inputs changed" * (table in self.stale_tables)
                    lines.append(f"  {table:<24}{rows:>14,}{stale}")
        lines += self.review_lines
        if self.next_command:
            lines.append(f"Next: {self.next_command}")
        return "\n".join(lines)

    @property
    def review_lines(self) -> list[str]:
        inbox = inbox_of(self.path).name
        texts = (
            (self.reviews, "Reviewed: {} (see reviews)"),
            (self.waiting_reviews, "Waiting for the next load or build: {}, in " + inbox),
            (self.unmatched_reviews, "Set aside: {} that fit no flag (see unmatched_reviews)"),
            (self.foreign_reviews, "Not applied: {} on another warehouse, kept in " + inbox),
        )
        lines = [text.replace("{}", counted(n, "decision"), 1) for n, text in texts if n]
        # A build empties this warehouse's own inbox, which the other would replace.
        remedy = "build, and then " * bool(self.waiting_reviews) + f"rename it to {inbox}"
        return lines + [
            f"Decisions wait in {stray.name}. If they are this warehouse's, {remedy}."
            for stray in self.stray_inboxes
        ]


def read_status(con: DuckDBPyConnection, path: Path) -> Status:
    inbox = show_waiting(con, path)
    loaded = con.execute(
        "SELECT kind, count(*), sum(row_count) FROM sources GROUP BY kind ORDER BY kind"
    ).fetchall()
    rejected = con.execute("SELECT cause, count(*) FROM rejects GROUP BY 1 ORDER BY 1").fetchall()
    fresh, existing = Freshness(con), existing_tables(con)
    possible = [step for step in STEPS if step.target and not fresh.missing(step)]
    tables = [step.writes[0] for step in possible if step.writes[0] in existing]
    return Status(
        path,
        crs=stored_crs(con),
        loaded={kind: (files, rows) for kind, files, rows in loaded},
        rejected=dict(rejected),
        ignored_values=scalar(con, "SELECT count(*) FROM ignored_values"),
        built={table: scalar(con, f"SELECT count(*) FROM {table}") for table in tables},
        built_at=scalar(con, "SELECT strftime(max(started_at), '%Y-%m-%d %H:%M') FROM runs"),
        stale_tables=fresh.stale_among(tables),
        unbuilt_tables=[step.writes[0] for step in possible if not fresh.was_built(step)],
        reviews=scalar(con, "SELECT count(*) FROM reviews"),
        waiting_reviews=len(inbox.new.get("reviews", ())),
        unmatched_reviews=scalar(con, "SELECT count(*) FROM unmatched_reviews"),
        foreign_reviews=inbox.foreign,
        stray_inboxes=tuple(left_behind(path)),
    )
