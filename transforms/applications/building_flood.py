"""One row a building: its dry floors in the loaded flood. Also the macros, which need no map."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import shapely

from ml.geometry.depths import deepest_cells, deepest_polygons
from transforms.arrays import as_rows
from transforms.step import Build
from transforms.tasks import run_tasks
from warehouse.flood_grid import unpack
from warehouse.messages import counted
from warehouse.schema import create_table, replace_table
from warehouse.sql import lent, literal, scalar, sql_file

BATCH = 20_000  # buildings
BLOCKS = 64  # of a raster, read at once
MACROS = {  # name: parameter, the water above the ground, comment
    "dry_floors": ("level", "level - ground_z", "with water up to this altitude, m"),
    "dry_floors_at_depth": ("metres", "metres", "with water this deep at every building"),
}
NO_MAP = "No flood map is loaded. Without one, query dry_floors(LEVEL) or dry_floors_at_depth(M)."


def run(build: Build) -> None:
    con = build.con
    for name, (parameter, depth, comment) in MACROS.items():
        water = f"SELECT building_id, ({depth})::DOUBLE AS above_ground FROM building_features"
        con.execute(f"""
            CREATE OR REPLACE MACRO {name}({parameter}) AS TABLE {_dry_floors(water)};
            COMMENT ON MACRO TABLE {name} IS {literal(f"As building_flood, {comment}.")}
        """)
    if not scalar(con, "SELECT count(*) FROM sources WHERE kind = 'flood'"):
        create_table(con, "building_flood")
        build.notes.append(NO_MAP)
        return
    nothing = _rows(pa.array([], pa.string()), 0, np.empty(0), np.empty(0))
    with lent(con, "sampled", pa.concat_tables([nothing, *_in_polygons(build), *_in_grids(build)])):
        replace_table(con, "building_flood", _dry_floors(sql_file(__package__, "deepest_water")))
    build.notes.append(_summary(build))


def _dry_floors(water: str) -> str:
    return f"WITH water AS ({water}) FROM ({sql_file(__package__, 'dry_floors')})"


def _rows(ids: pa.Array, source_id: int, under: np.ndarray, beside: np.ndarray) -> pa.Table:
    return as_rows(
        ids, {"source_id": np.full(len(ids), source_id), "under": under, "beside": beside}
    )


def _in_polygons(build: Build) -> Iterator[pa.Table]:
    # Not a join in SQL, which would go through all of a river's corners for each building.
    zones = build.con.execute("SELECT ST_AsWKB(geom), depth FROM flood_depths").to_arrow_table()
    if not len(zones):
        return
    tree, depths = shapely.STRtree(shapely.from_wkb(zones[0].to_numpy())), zones[1].to_numpy()
    buildings = build.con.execute("SELECT building_id, ST_AsWKB(geom) FROM buildings")
    for batch in buildings.to_arrow_reader(BATCH):
        footprints = shapely.from_wkb(batch[1].to_numpy(zero_copy_only=False))
        deepest = deepest_polygons(footprints, tree, depths)
        yield _rows(batch[0], 0, deepest, deepest)


def _in_grids(build: Build) -> Iterator[pa.Table]:
    blocks = build.con.execute("""
        SELECT source_id, placement, width, cells, ids, footprints
        FROM flood_grids
        JOIN (
            SELECT block, list(building_id) AS ids, list(ST_AsWKB(geom)) AS footprints
            FROM buildings
            JOIN (SELECT rowid AS block, geom AS outline FROM flood_grids)
                ON ST_Intersects_Extent(geom, outline)
            GROUP BY block
        ) ON block = flood_grids.rowid
    """).to_arrow_reader(BLOCKS)
    tasks = (tuple(block.values()) for batch in blocks for block in batch.to_pylist())
    return run_tasks(build, sample_block, tasks)


def sample_block(
    source_id: int,
    placement: list[float],
    width: int,
    cells: bytes,
    ids: list[str],
    footprints: list[bytes],
) -> pa.Table:
    shapes, grid = shapely.from_wkb(footprints), unpack(cells, width)
    depths = deepest_cells(shapes, grid, np.reshape(placement, (3, 2)))
    return _rows(pa.array(ids), source_id, *depths)


def _summary(build: Build) -> str:
    wet, trapped, unknown = build.con.execute("""
        SELECT
            count(*) FILTER (depth > 0), count(*) FILTER (no_dry_floor), count(*) - count(depth)
        FROM building_flood
    """).fetchall()[0]
    text = f"{counted(wet, 'building')} in the water, {trapped:,} with no dry floor."
    return text + f" The flood map says nothing of {unknown:,}." * bool(unknown)
