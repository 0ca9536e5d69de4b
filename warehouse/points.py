"""The points table. Everything that needs points asks `points_in` for a box of them."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from duckdb import DuckDBPyConnection

Box = tuple[float, float, float, float]  # xmin, ymin, xmax, ymax
GROUND_CLASS = 2


def points_in(con: DuckDBPyConnection, box: Box) -> dict[str, np.ndarray]:
    """x, y, z, classification and last_return of the points in a box, less the withheld ones."""
    # Decimal literals let DuckDB skip row groups by their ranges; doubles would cast every row.
    # sql() scans on every core, where execute() would stream from one.
    xmin, ymin, xmax, ymax = (f"{edge:.3f}" for edge in box)
    points = con.sql(f"""
        SELECT x::DOUBLE AS x, y::DOUBLE AS y, z::DOUBLE AS z, classification, last_return
        FROM points
        WHERE x BETWEEN {xmin} AND {xmax} AND y BETWEEN {ymin} AND {ymax} AND NOT withheld
    """).fetchnumpy()
    return {name: np.asarray(values) for name, values in points.items()}


@contextmanager
def small_cache(con: DuckDBPyConnection) -> Iterator[None]:
    """Points pass through once. Left alone, DuckDB would cache them until memory is full."""
    con.execute("SET memory_limit = '768MB'")
    yield
    con.execute("RESET memory_limit")
