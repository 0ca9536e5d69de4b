"""One row a building: its floor area, volume, roof, and exposed and party walls."""

import numpy as np
import pyarrow as pa

from ml.geometry.party_walls import shared_walls
from ml.geometry.walls import Bodies
from transforms.step import Build
from transforms.tasks import run_tasks
from warehouse.schema import replace_table
from warehouse.sql import sql_file

BATCH = 2048  # pairs
SHARED = pa.schema({"a": "int64", "b": "int64", "shared": "double", "length": "double"})


def run(build: Build) -> None:
    con = build.con
    con.execute(f"CREATE TEMP TABLE wall_blocks AS {sql_file(__package__, 'wall_blocks')}")
    batches = con.execute(sql_file(__package__, "wall_pairs")).to_arrow_reader(BATCH)
    results = list(run_tasks(build, measure_pairs, ((batch,) for batch in batches)))
    con.register("shared_walls", pa.Table.from_batches(results, SHARED))
    replace_table(con, "building_energy", sql_file(__package__, "building_energy"))
    con.unregister("shared_walls")
    con.execute("DROP TABLE temp.wall_blocks")


def measure_pairs(batch: pa.RecordBatch) -> pa.RecordBatch:
    both = pa.concat_arrays(batch.columns)
    numbers, first, places = np.unique(both.field("n"), return_index=True, return_inverse=True)
    distinct = both.take(first)
    bodies = Bodies(*(distinct.field(f).to_numpy(zero_copy_only=False) for f in Bodies._fields))
    a, b = places.reshape(2, -1)
    area, length = shared_walls(bodies, a, b)
    columns = (numbers[a], numbers[b], area, length)
    return pa.record_batch([pa.array(c[length > 0], from_pandas=True) for c in columns], SHARED)
