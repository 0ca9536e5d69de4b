"""Decisions go to the inbox first. Queries see them there, and the next write folds them in."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from duckdb import DuckDBPyConnection

from citytwin.decisions import flags_named, match
from transforms.buildings.review_tables import REVIEW_TABLES, select
from warehouse import inbox
from warehouse.connection import Busy, connect_read_only, transaction
from warehouse.errors import CitytwinError
from warehouse.inbox import Decision
from warehouse.schema import declared_tables, replace_table
from warehouse.sql import literal, scalar


@dataclass(frozen=True, repr=False)
class Receipt:
    """A decision that is safely stored."""

    review_id: str
    flag_id: str
    decision: str
    checked: bool  # False if the warehouse was in use, so that the flag could not be looked up
    message: str

    def __repr__(self) -> str:
        return self.message


@dataclass
class Sorted:
    """The inbox, as one warehouse sees it."""

    new: dict[str, list[Decision]] = field(default_factory=dict)  # by the table that they are for
    ours: list[str] = field(default_factory=list)  # the ids of those, and of any folded before
    foreign: int = 0


def accept(path: Path, decision: Decision, wait: float) -> Receipt:
    """Store a decision, after checking it against the warehouse if that is free."""
    with suppress(Busy), connect_read_only(path, wait) as con:
        decision = match(decision, flags_named(con, [decision])) | {"warehouse": _first_built(con)}
    inbox.post(path, decision)
    checked = "subject" in decision
    floors = f" to {decision['corrected_floors']}" if decision["corrected_floors"] else ""
    what = f"{decision['decision']}{floors}, by {decision['reviewer']}"
    if checked:
        building = f", building {decision['building_id']}" if decision["building_id"] else ""
        message = f"Flag {decision['flag_id']}{building}: {what}."
    else:
        message = (
            f"Kept for {decision['flag_id']} in {inbox.inbox_of(path).name}: {what}. "
            f"{path.name} is in use, so the id is not checked yet. If it fits no flag, "
            "`citytwin status` will say so."
        )
    return Receipt(
        decision["review_id"], decision["flag_id"], decision["decision"], checked, message
    )


def show_waiting(con: DuckDBPyConnection, path: Path) -> Sorted:
    """Let a read-only connection see the tables as they will be once the inbox is folded in."""
    found = _sort(con, path, "known_flags")
    for table, decisions in found.new.items():
        rows = _rows(con, table, decisions)
        con.execute(f"CREATE OR REPLACE TEMP TABLE {table} AS FROM {table} UNION ALL {rows}")
    if "reviews" in found.new:
        for table in REVIEW_TABLES:  # as views, so that only a query that reads them pays
            con.execute(f"DROP TABLE IF EXISTS temp.main.{table}")  # an older format's stand-in
            con.execute(f"CREATE TEMP VIEW {table} AS {select(table)}")
    return found


@contextmanager
def writing(path: Path, wait: float | None = None) -> Iterator[DuckDBPyConnection]:
    """A transaction that folds in the decisions made before it, and those made during it."""
    with transaction(path, wait) as con:
        _fold(con, path, "known_flags")
        # Whoever decides meanwhile has seen these flags, not those of a build in progress.
        con.execute("CREATE TEMP TABLE flags_before AS SELECT * EXCLUDE geom FROM known_flags")
        yield con
        folded = _fold(con, path, "flags_before")
    if folded:
        # Only after the commit. Rows that stay behind are known by their ids, and do no harm.
        with suppress(CitytwinError):
            inbox.remove(path, folded)


def renew_review_tables(con: DuckDBPyConnection) -> None:
    for table in REVIEW_TABLES:
        replace_table(con, table, select(table))


def _fold(con: DuckDBPyConnection, path: Path, flags: str) -> list[str]:
    found = _sort(con, path, flags)
    for table, decisions in found.new.items():
        con.execute(f"INSERT INTO {table} {_rows(con, table, decisions)}")
    if "reviews" in found.new:
        renew_review_tables(con)
    return found.ours


def _sort(con: DuckDBPyConnection, path: Path, flags: str) -> Sorted:
    found, decisions = Sorted(), inbox.waiting(path)
    if not decisions:
        return found
    first_built = _first_built(con)
    ids = literal(",".join(decision["review_id"] for decision in decisions))
    stored = con.execute(f"""
        FROM (SELECT review_id FROM reviews UNION ALL SELECT review_id FROM unmatched_reviews)
        WHERE review_id IN (SELECT unnest(string_split({ids}, ',')))
    """).fetchall()
    folded = {review_id for (review_id,) in stored}
    unchecked = [decision for decision in decisions if "subject" not in decision]
    named = flags_named(con, unchecked, flags) if unchecked else {}
    for decision in decisions:
        if not _belongs(decision, first_built):
            found.foreign += 1
            continue
        found.ours.append(decision["review_id"])
        if decision["review_id"] in folded:
            continue
        try:
            table, row = "reviews", decision
            if "subject" not in decision:
                row = match(decision, named)
        except CitytwinError as error:
            table, row = "unmatched_reviews", decision | {"reason": str(error)}
        found.new.setdefault(table, []).append(row)
    return found


def _first_built(con: DuckDBPyConnection) -> str | None:
    """This tells one warehouse from another of its name, in every format."""
    first: str | None = scalar(
        con, "SELECT strftime(started_at, '%Y-%m-%d %H:%M:%S.%f') FROM runs WHERE run_id = 1"
    )
    return first


def _belongs(decision: Decision, first_built: str | None) -> bool:
    if "warehouse" in decision:
        return bool(decision["warehouse"] == first_built)
    return first_built is not None and decision["decided_at"] > first_built


def _rows(con: DuckDBPyConnection, table: str, decisions: list[Decision]) -> str:
    last = scalar(con, "SELECT coalesce(max(review_number), 0) FROM reviews")
    rows = [each | {"review_number": last + n} for n, each in enumerate(decisions, 1)]
    types = {name: kind for name, (kind, _) in declared_tables()[table].columns.items()}
    # As JSON, because binding a parameter makes DuckDB import pandas.
    values, structure = literal(json.dumps(rows)), literal(json.dumps([types]))
    return f"SELECT unnest(from_json({values}, {structure}), recursive := true)"
