"""One row a building with a 3D model: its LoD2 measures, from the latest file that has one."""

import pyarrow as pa

from ml.geometry.solids import measure_solids
from transforms.arrays import as_rows
from transforms.step import Build
from transforms.tasks import run_tasks
from warehouse.messages import counted
from warehouse.schema import replace_table
from warehouse.sql import scalar

BATCH = 2000  # buildings


def run(build: Build) -> None:
    batches = build.con.execute("""
        SELECT building_id, ST_AsWKB(solids.geom) AS wkb, surfaces
        FROM solids
        SEMI JOIN (SELECT id_key, max(source_id) AS source_id FROM solids GROUP BY id_key)
            USING (id_key, source_id)
        JOIN buildings USING (id_key)
    """).to_arrow_reader(BATCH)
    results = list(run_tasks(build, measure_batch, ((batch,) for batch in batches)))
    replace_table(build.con, "solid_measures", pa.concat_tables(results))
    if broken := scalar(build.con, "SELECT count(*) FROM solid_measures WHERE voxelised"):
        build.notes.append(f"Filled {counted(broken, 'broken solid')} with voxels.")


def measure_batch(batch: pa.RecordBatch) -> pa.Table:
    wkb, surfaces = (batch[name].to_numpy(zero_copy_only=False) for name in ("wkb", "surfaces"))
    return as_rows(batch["building_id"], measure_solids(wkb, surfaces))
