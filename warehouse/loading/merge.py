"""Merge the sources' rows into `buildings` and `census`, and list those that match nothing."""

from itertools import pairwise

import pyarrow as pa
from duckdb import DuckDBPyConnection

from warehouse.connection import load_spatial
from warehouse.inserts import insert
from warehouse.messages import counted
from warehouse.schema import create_table, replace_table
from warehouse.sql import literal, scalar, sql_file
from warehouse.units import with_current_units

BYTES_A_PART = 600_000_000
UNMATCHED = {  # kind: what a row is called, and what it has to match in which table
    "records": ("register row", "building", "buildings"),
    "units": ("unit", "building", "buildings"),
    "census": ("census row", "neighbourhood", "census"),
}


def merge_sources(con: DuckDBPyConnection, loaded: str) -> list[str]:
    """Merge the table that this kind feeds. Returns notes on the rows that match nothing."""
    if loaded == "census":
        replace_table(con, "census", sql_file(__package__, "census"))
    else:
        _merge_buildings(con)
        if scalar(con, "SELECT 1 FROM units LIMIT 1"):
            load_spatial(con)
            con.execute(sql_file(__package__, "without_units"))
    insert(con, sql_file(__package__, "unmatched"))
    notes = []
    for kind, count, example in con.execute("""
        SELECT kind, count(*), min(id) FROM rejects JOIN sources USING (source_id)
        WHERE cause = 'unmatched' AND kind <> 'functions' GROUP BY kind ORDER BY kind
    """).fetchall():
        noun, thing, table = UNMATCHED[kind]
        known = scalar(con, f"FROM {table} LIMIT 1")
        advice = f"the polygons have ids such as {known}" if known else "no polygons are loaded yet"
        notes.append(
            f"No {thing} matches {counted(count, noun)}, such as {example}: {advice}. "
            "They are listed in rejects until one does."
        )
    return notes


def _merge_buildings(con: DuckDBPyConnection) -> None:
    """A country is merged in parts, because aggregates of shapes, text and lists cannot spill."""
    pa.default_memory_pool().release_unused()  # what held the files' rows
    con.execute(f"SET VARIABLE bytes_a_part = {BYTES_A_PART}")
    borders = [
        literal(key) for (key,) in con.execute(sql_file(__package__, "merge_parts")).fetchall()
    ]
    create_table(con, "buildings")
    for first_key, next_key in pairwise(["''", *borders, "NULL::VARCHAR"]):
        insert(
            con,
            f"""
            SET VARIABLE first_key = {first_key};
            SET VARIABLE next_key = {next_key};
            INSERT INTO buildings BY NAME ({with_current_units(sql_file(__package__, "buildings"))})
        """,
        )
