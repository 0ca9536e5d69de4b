"""Store the faces of 3D models, for the buildings whose rows were accepted."""

import numpy as np
import pyarrow as pa
import shapely
from duckdb import DuckDBPyConnection

from warehouse.crs import Placement, horizontal_unit, vertical_unit
from warehouse.inserts import insert
from warehouse.loading.fields import VERTICAL_ROLES
from warehouse.loading.options import LoadOptions, Source
from warehouse.readers.rows import Rows
from warehouse.sql import lent


def store_solids(
    con: DuckDBPyConnection, source: Source, options: LoadOptions, rows: Rows, placement: Placement
) -> None:
    wkb = rows.solids
    # With a height column named by --map, --height-unit is that column's.
    given = None if set(options.mapping) & set(VERTICAL_ROLES) else options.height_unit
    z_unit = given or vertical_unit(rows.crs) or horizontal_unit(placement.source)
    if placement.transformer or z_unit != 1:

        def move(x: np.ndarray, y: np.ndarray, z: np.ndarray) -> tuple[np.ndarray, ...]:
            return (*placement.move(x, y), z * z_unit)

        moved = shapely.transform(shapely.from_wkb(wkb), move, include_z=True, interleaved=False)
        wkb = shapely.to_wkb(moved)
    faces = pa.table(
        {
            "row_number": rows.numbers,
            "wkb": pa.array(wkb, pa.large_binary()),
            "surfaces": pa.array(rows.surfaces, pa.string()),
        }
    )
    with lent(con, "faces", faces):
        insert(
            con,
            f"""
            INSERT INTO solids BY NAME
            SELECT source_id, id_key, ST_GeomFromWKB(wkb) AS geom, surfaces
            FROM faces JOIN building_rows USING (row_number)
            WHERE source_id = {source.source_id} AND wkb IS NOT NULL
        """,
        )
