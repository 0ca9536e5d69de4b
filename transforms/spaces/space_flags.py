"""Doubts about rooms: a name that does not fit, no way in, or a stored area that is not so."""

import pyarrow as pa
from duckdb import DuckDBPyConnection

from ml.components import components
from transforms.step import Build
from warehouse.schema import replace_table
from warehouse.sql import lent, sql_file


def run(build: Build) -> None:
    flags = " UNION ALL BY NAME ".join(
        f"({sql_file(__package__, f'flag_{kind}')})" for kind in ("mislabel", "unreachable", "area")
    )
    worst_first = f"FROM ({flags}) ORDER BY score DESC, space_id, kind"
    with lent(build.con, "walkable_parts", _walkable_parts(build.con)):
        replace_table(build.con, "space_flags", worst_first)


def _walkable_parts(con: DuckDBPyConnection) -> pa.Table:
    """Rooms between which one can walk share a `part`."""
    ids = con.sql("SELECT space_id FROM spaces ORDER BY space_id").to_arrow_table()["space_id"]
    ways = con.sql("""
        WITH rooms AS (SELECT space_id, row_number() OVER (ORDER BY space_id) - 1 AS i FROM spaces)
        SELECT a.i AS a, b.i AS b
        FROM space_edges
        JOIN rooms AS a ON a.space_id = space_a JOIN rooms AS b ON b.space_id = space_b
        WHERE accessible
    """).fetchnumpy()
    return pa.table({"space_id": ids, "part": components(ways["a"], ways["b"], len(ids))})
