"""Merge the sources' rows into `buildings` and `census`, and list those that match nothing."""

from duckdb import DuckDBPyConnection

from warehouse.messages import counted
from warehouse.schema import replace_table
from warehouse.sql import scalar, sql_file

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
        replace_table(con, "buildings", sql_file(__package__, "buildings"))
        con.execute(sql_file(__package__, "without_units"))
    con.execute(sql_file(__package__, "unmatched"))
    notes = []
    for kind, count, example in con.execute("""
        SELECT kind, count(*), min(id) FROM rejects JOIN sources USING (source_id)
        WHERE cause = 'unmatched' GROUP BY kind ORDER BY kind
    """).fetchall():
        noun, thing, table = UNMATCHED[kind]
        known = scalar(con, f"FROM {table} LIMIT 1")
        advice = f"the polygons have ids such as {known}" if known else "no polygons are loaded yet"
        notes.append(
            f"No {thing} matches {counted(count, noun)}, such as {example}: {advice}. "
            "They are listed in rejects until one does."
        )
    return notes
