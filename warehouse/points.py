"""The points table. Everything that needs points asks `points_in` for a box of them."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from duckdb import DuckDBPyConnection

from warehouse.schema import existing_tables
from warehouse.sql import scalar

Box = tuple[float, float, float, float]  # xmin, ymin, xmax, ymax
GROUND_CLASS = 2


def points_in(con: DuckDBPyConnection, box: Box) -> dict[str, np.ndarray]:
    """x, y, z, classification and last_return of the points in a box, less the withheld ones.

    A scan that came without a ground class has the filter's, once that has been built.
    """
    columns, filtered = "classification, last_return", _filtered_sources(con)
    if not filtered:
        return _fetch(con, _select("points", columns, box, "NOT withheld"))
    raw = _select("points", columns, box, f"NOT withheld AND source_id NOT IN ({filtered})")
    rest = _select("filtered_points", columns, box, f"source_id IN ({filtered})")
    return _fetch(con, f"{raw} UNION ALL {rest}")


def raw_points_in(con: DuckDBPyConnection, box: Box) -> dict[str, np.ndarray]:
    """As points_in, but with the files' own classes, and with source_id."""
    columns = "classification, last_return, source_id"
    return _fetch(con, _select("points", columns, box, "NOT withheld"))


def rows_in(con: DuckDBPyConnection, table: str, columns: str, box: Box) -> dict[str, np.ndarray]:
    """x, y, z and the other columns of any table of points."""
    return _fetch(con, _select(table, columns, box, "true"))


def _filtered_sources(con: DuckDBPyConnection) -> str | None:
    """Their ids, with commas. Scans may have been loaded or replaced since the filter ran."""
    if "filtered_points" not in existing_tables(con):
        return None
    return scalar(
        con,
        """SELECT string_agg(source_id, ',') FROM sources
        WHERE ground_count = 0 AND source_id <= (SELECT max(source_id) FROM filtered_points)""",
    )


def _select(table: str, columns: str, box: Box, condition: str) -> str:
    # Decimal literals let DuckDB skip row groups by their ranges; doubles would cast every row.
    xmin, ymin, xmax, ymax = (f"{edge:.3f}" for edge in box)
    return f"""
        SELECT x::DOUBLE AS x, y::DOUBLE AS y, z::DOUBLE AS z, {columns} FROM {table}
        WHERE x BETWEEN {xmin} AND {xmax} AND y BETWEEN {ymin} AND {ymax} AND {condition}
    """


def _fetch(con: DuckDBPyConnection, query: str) -> dict[str, np.ndarray]:
    # sql() scans on every core, where execute() would stream from one.
    return {name: np.asarray(values) for name, values in con.sql(query).fetchnumpy().items()}


@contextmanager
def small_cache(con: DuckDBPyConnection) -> Iterator[None]:
    """Points pass through once. Left alone, DuckDB would cache them until memory is full."""
    con.execute("SET memory_limit = '768MB'")
    yield
    con.execute("RESET memory_limit")
