"""One row a building: its floor area, volume, roof, and exposed and party walls."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
from duckdb import DuckDBPyConnection

from ml.geometry.party_walls import shared_walls
from ml.geometry.walls import Bodies
from transforms.step import Build
from transforms.tasks import run_tasks
from warehouse.schema import replace_table
from warehouse.sql import lent, sql_file, temporary_tables

FETCHED, BATCH = 10_000, 1000  # pairs whose shapes are read at once, and in a task
MOST_FETCHES = 16  # each goes through all buildings
SHARED = pa.schema({"a": "int64", "b": "int64", "shared": "double", "length": "double"})


def run(build: Build) -> None:
    con = build.con
    with temporary_tables(con, __package__, "wall_blocks"):
        found = con.execute(sql_file(__package__, "wall_pairs")).fetchnumpy()
        pairs = np.column_stack([found["a"], found["b"]])
        results = list(run_tasks(build, measure_pairs, _batches(con, pairs)))
        with lent(con, "shared_walls", pa.Table.from_batches(results, SHARED)):
            replace_table(con, "building_energy", sql_file(__package__, "building_energy"))


def _batches(
    con: DuckDBPyConnection, pairs: np.ndarray
) -> Iterator[tuple[np.ndarray, Bodies, np.ndarray]]:
    # Not one join of pairs and shapes, which would hold all of a city's solids twice.
    size = max(FETCHED, len(pairs) // MOST_FETCHES + 1)
    for start in range(0, len(pairs), size):
        fetched = pairs[start : start + size]
        wanted_bodies = pa.table({"n": np.unique(fetched)})  # DuckDB finds it by name
        rows = con.execute(sql_file(__package__, "wall_bodies")).to_arrow_table()
        order = np.argsort(rows["n"].to_numpy())
        columns = [rows[name].to_numpy()[order] for name in Bodies._fields]
        del rows
        for first in range(0, len(fetched), BATCH):
            numbers, places = np.unique(fetched[first : first + BATCH], return_inverse=True)
            among = np.searchsorted(wanted_bodies["n"].to_numpy(), numbers)
            yield numbers, Bodies(*(column[among] for column in columns)), places.reshape(-1, 2)


def measure_pairs(numbers: np.ndarray, bodies: Bodies, pairs: np.ndarray) -> pa.RecordBatch:
    """`pairs` are positions in `numbers` and `bodies`."""
    a, b = pairs.T
    area, length = shared_walls(bodies, a, b)
    columns = (numbers[a], numbers[b], area, length)
    return pa.record_batch([pa.array(c[length > 0], from_pandas=True) for c in columns], SHARED)
