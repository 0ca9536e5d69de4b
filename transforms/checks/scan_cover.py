"""Set the scan against the footprints, a map cell at a time: bare plots, and roofs without one."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import shapely

from ml.geometry.cover import footprint_counts, ground_levels, scan_cover
from ml.geometry.loose_roofs import roof_pieces
from ml.geometry.outlines import outlines
from ml.geometry.structures import WIDEST_DISC, whole_structures
from transforms.cells import Cell, scan_cells
from transforms.step import Build
from transforms.tasks import run_tasks
from warehouse.points import points_in, small_cache
from warehouse.schema import create_table
from warehouse.sql import sql_file

MARGIN = 16.0  # m around a cell, in which the ground beside its roofs is sought


def run(build: Build) -> None:
    con = build.con
    create_table(con, "footprint_cover")
    create_table(con, "loose_roofs")
    rows = con.sql("SELECT building_id, ST_AsWKB(geom) AS wkb FROM buildings").to_arrow_table()
    footprints = shapely.STRtree(shapely.from_wkb(rows["wkb"].to_numpy()))
    with small_cache(con):
        tasks = run_tasks(build, cover_cell, _cells(build, rows.combine_chunks(), footprints))
        results = [result for result in tasks if result]
    if not results:
        return
    cell_counts, pieces = (pa.concat_tables(tables) for tables in zip(*results, strict=True))
    con.register("cell_counts", cell_counts)
    con.execute(
        f"INSERT INTO footprint_cover BY NAME {sql_file('transforms.checks', 'cover_shares')}"
    )
    con.unregister("cell_counts")
    if len(pieces):
        columns = {name: pieces[name].to_numpy() for name in pieces.column_names}
        columns["shape"] = shapely.from_wkb(columns["wkb"])
        structures = _as_table(whole_structures(columns, footprints))  # noqa: F841
        con.execute("""
            INSERT INTO loose_roofs BY NAME
            SELECT * EXCLUDE wkb, ST_GeomFromWKB(wkb) AS geom FROM structures
            ORDER BY ST_XMin(geom), ST_YMin(geom)
        """)


def cover_cell(
    cell: Cell, points: dict[str, np.ndarray], footprints: pa.Table
) -> tuple[pa.Table, pa.Table] | None:
    """A pure task: what the cell holds of each footprint, and of each roof outside them."""
    if not len(points["x"]):
        return None
    cover = scan_cover(points)
    levels = ground_levels(cover)
    shapes = outlines(shapely.from_wkb(footprints["wkb"].to_numpy()))
    counts, built = footprint_counts(cover, levels, shapes, cell.box())
    pieces = roof_pieces(points, cover, levels, built, cell.box())
    return pa.table({"building_id": footprints["building_id"]} | counts), _as_table(pieces)


def _cells(
    build: Build, rows: pa.Table, footprints: shapely.STRtree
) -> Iterator[tuple[object, ...]]:
    cells = scan_cells(build.con)
    for done, cell in enumerate(cells):
        build.progress("Comparing the scan with the footprints", done / len(cells))
        if len(footprints.query(shapely.box(*cell.box(WIDEST_DISC)))):
            box = cell.box(MARGIN)
            yield cell, points_in(build.con, box), rows.take(footprints.query(shapely.box(*box)))


def _as_table(columns: dict[str, np.ndarray]) -> pa.Table:
    wkb = pa.array(shapely.to_wkb(columns.pop("shape")), pa.binary())
    return pa.table({n: pa.array(v, from_pandas=True) for n, v in columns.items()} | {"wkb": wkb})
